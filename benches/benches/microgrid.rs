//! Networks on the simulated MicroGrid, against their targets. Simulated time is exact, so each
//! runs once.

use clap::Parser;
use clap::builder::PossibleValuesParser;
use snet_benches::series::print_heading;
use snet_tests::chip_targets::{Figure, ROWS, Row};

#[derive(Parser)]
struct Arguments {
    /// The rows to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(ROWS.iter().map(|row| row.name)))]
    names: Vec<String>,
    /// Multiply every size by this
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    scale: f64,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    number.ok_or("expected a positive number")
}

fn main() {
    let Arguments { names, scale, .. } = Arguments::parse();
    let chosen = |row: &&Row| names.is_empty() || names.iter().any(|name| name == row.name);
    print_heading(&["Name", "Work", "Size", "Figure", "Cores", "Target", "Measured"]);
    for row in ROWS.iter().filter(chosen).map(|row| row.scaled(scale)) {
        let (Row { name, work, sizes, figure, targets }, trial) = (row, row.build());
        let (unit, bound) = match figure {
            Figure::Cycles => ("cycles", '≤'),
            Figure::SpeedUp => ("speed-up", '≥'),
        };
        for &(cores, target) in targets {
            let measured = trial.measure(cores);
            let verdict = if figure.meets(target, measured) { "" } else { ", missed" };
            println!(
                "| {name} | {work} | {sizes} | {unit} | {cores} | {bound} {target} | {measured:.1}{verdict} |"
            );
        }
    }
}
