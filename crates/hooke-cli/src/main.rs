//! The `hooke` binary.

fn main() -> std::process::ExitCode {
    hooke_cli::main(std::env::args_os()).into()
}
