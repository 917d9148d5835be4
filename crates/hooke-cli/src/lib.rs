//! The `hooke` command, for its binary and for the Python package.

mod checkpoints;
mod commands;
mod data_options;
mod figure_options;
mod members;
#[cfg(feature = "lab")]
mod movie;
mod outputs;
mod print;
mod problem;
mod progress;
mod scene_options;
mod signals;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    compare, find, fit, list, lyapunov, modes, orbit, render, run, section, sound, spectrum, sweep,
    view,
};
use problem::{Outcome, Problem};

/// A real-time mechanics lab. Without a command, it opens the window.
#[derive(Parser)]
#[command(name = "hooke", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many threads to use. Results are the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

const EXAMPLES: &str = "Examples:
  hooke view double-pendulum
  hooke run pluck --set model.tension=2 -o out.csv
  hooke show pluck > mine.toml";

#[derive(Subcommand)]
enum Command {
    /// Open the lab; several scenes stand side by side
    View(view::Options),
    /// Simulate a scene without a window
    Run(run::Options),
    /// Run one scene under several methods: error, energy drift and cost
    Compare(compare::Options),
    /// Run every member of an ensemble, one row each
    Sweep(sweep::Options),
    /// Draw a scene as the lab does, into a picture or a clip. It needs no display
    Render(render::Options),
    /// Find the frequencies in one quantity of a run
    Spectrum(spectrum::Options),
    /// Write one quantity of a run as sound
    Sound(sound::Options),
    /// Measure Lyapunov exponents: how quickly neighbouring motions part
    Lyapunov(lyapunov::Options),
    /// Find the points of a Poincaré section or a bifurcation diagram
    Section(section::Options),
    /// Find the equilibrium nearest the start, and its normal modes
    Modes(modes::Options),
    /// Find the values of keys that fit measured data, with their errors
    Fit(fit::Options),
    /// Find the values of keys at which a condition holds, or a quantity is greatest or least
    Find(find::Options),
    /// Find the periodic orbit nearest the start, stable or not, and its Floquet multipliers
    Orbit(orbit::Options),
    /// List the built-in scenes
    Scenes(list::Options),
    /// Print a built-in scene as TOML, to start from
    Show {
        /// A name from `hooke scenes`; or a link, a file that holds one, or - for standard input
        name: String,
    },
    /// List the methods
    Methods(list::Options),
    /// Print a JSON Schema for scenes, with which editors complete and check them
    Schema,
    /// Print a script with which a shell completes hooke's commands and options
    Completions { shell: clap_complete::Shell },
}

fn execute(arguments: Arguments) -> Outcome {
    hooke::internal::allowed_levels().map_err(Problem::Refused)?;
    if let Some(threads) = arguments.threads {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.into())
            .build_global();
        pool.map_err(|error| {
            Problem::Device(format!(
                "cannot start {threads} threads: {error}; lower --threads"
            ))
        })?;
    }
    match arguments
        .command
        .unwrap_or_else(|| Command::View(view::Options::default()))
    {
        Command::View(options) => view::execute(&options),
        Command::Run(options) => run::execute(&options),
        Command::Compare(options) => compare::execute(&options),
        Command::Sweep(options) => sweep::execute(&options),
        Command::Render(options) => render::execute(&options),
        Command::Spectrum(options) => spectrum::execute(&options),
        Command::Sound(options) => sound::execute(&options),
        Command::Lyapunov(options) => lyapunov::execute(&options),
        Command::Section(options) => section::execute(&options),
        Command::Modes(options) => modes::execute(&options),
        Command::Fit(options) => fit::execute(&options),
        Command::Find(options) => find::execute(&options),
        Command::Orbit(options) => orbit::execute(&options),
        Command::Scenes(options) => list::scenes(&options),
        Command::Show { name } => list::show(&name),
        Command::Methods(options) => list::methods(&options),
        Command::Schema => print::lines(hooke::schema::json_schema().lines()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "hooke", &mut script);
            print::bytes(&script)
        }
    }
}

/// Does what the arguments say, of which the first is the program's name. Returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = execute(Arguments::parse_from(arguments));
    let Some((status, message)) = outcome.err().and_then(Problem::exit_status) else {
        return 0;
    };
    print::remark("error", message);
    status
}
