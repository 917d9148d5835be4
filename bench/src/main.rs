//! Times Hooke beside its peers, on the same work: `cargo run --release -p hooke-bench [WORD]`.
//!
//! The two sides take turns and each keeps its best time. A row counts only if they agree on the
//! answer. The word `growth` gives the table of time and memory against size, and `pace` that of
//! the built-in scenes in the lab.

mod growth;
mod lab;
mod peer;
mod problems;
mod rows;
mod studies;
mod typed;
mod waves;

use std::error::Error;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const ROUNDS: usize = 5;

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["growth", row, size] => growth::run_one(row.parse()?, size.parse()?),
        ["growth"] => growth::print_table(),
        ["pace", ref words @ ..] => lab::print_paces(&words.concat()),
        ref words => print_ratios(&words.join(" ")),
    }
}

fn print_ratios(word: &str) -> Outcome<()> {
    println!(
        "| work | peer | peer's time | Hooke's time | ratio |\n| --- | --- | --- | --- | --- |"
    );
    for (work, peer, measure) in rows::ALL
        .iter()
        .chain(waves::ALL)
        .chain(typed::ALL)
        .chain(studies::ALL)
        .filter(|row| row.0.contains(word) || row.1.contains(word))
    {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            let times = rows::on_threads(1, measure)?;
            best = [best[0].min(times[0]), best[1].min(times[1])];
        }
        let [theirs, ours] = best.map(|seconds| hooke::internal::figure(1e3 * seconds, 3));
        println!(
            "| {work} | {peer} | {theirs} ms | {ours} ms | {}× |",
            hooke::internal::figure(best[0] / best[1], 3)
        );
    }
    Ok(())
}
