//! Repeated measurements.

use std::fmt;

use snet_tests::harness::Usage;

/// The runs of one program, one for each round.
#[derive(Clone, Default)]
pub struct Series(Vec<Usage>);

/// Runs each program once in every round, so that a change in the machine's speed hits all alike.
/// The first round only warms up.
pub fn interleave<T>(
    programs: &mut [T],
    repeats: u32,
    mut run: impl FnMut(&mut T) -> Usage,
) -> Vec<Series> {
    let mut all = vec![Series::default(); programs.len()];
    for round in 0..=repeats {
        for (program, series) in programs.iter_mut().zip(&mut all) {
            let usage = run(program);
            series.0.extend((round > 0).then_some(usage));
        }
    }
    all
}

impl Series {
    pub fn milliseconds(&self) -> Spread {
        Spread::of(self.0.iter().map(|usage| usage.time.as_secs_f64() * 1e3))
    }

    /// How much is done in a second, if each run does this much.
    pub fn rate(&self, work: f64) -> Spread {
        Spread::of(self.0.iter().map(|usage| work / usage.time.as_secs_f64()))
    }

    /// The ratios of the times, round by round.
    pub fn over(&self, base: &Series) -> Spread {
        Spread::of(self.0.iter().zip(&base.0).map(|(a, b)| a.time.div_duration_f64(b.time)))
    }

    /// The differences of the times, round by round.
    pub fn less(&self, other: &Series) -> Series {
        let less = |(a, b): (&Usage, &Usage)| Usage { time: a.time.saturating_sub(b.time), ..*a };
        Series(self.0.iter().zip(&other.0).map(less).collect())
    }

    pub fn peak_megabytes(&self) -> f64 {
        self.0.iter().map(|usage| usage.peak_megabytes).fold(0.0, f64::max)
    }
}

/// Prints as the median and the range, with as many decimals as the format asks for.
pub struct Spread {
    least: f64,
    median: f64,
    most: f64,
}

impl Spread {
    pub fn median(&self) -> f64 {
        self.median
    }

    fn of(values: impl Iterator<Item = f64>) -> Spread {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let median = f64::midpoint(values[last / 2], values[last.div_ceil(2)]);
        Spread { least: values[0], median, most: values[last] }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Spread { least, median, most }, decimals) = (self, f.precision().unwrap_or(2));
        write!(f, "{median:.decimals$} ({least:.decimals$}–{most:.decimals$})")
    }
}

/// Prints the head of a Markdown table.
pub fn print_heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(Spread::of([9.0, 1.0, 2.0].into_iter()).to_string(), "2.00 (1.00–9.00)");
        assert_eq!(format!("{:.1}", Spread::of([9.0, 1.0, 2.0, 3.0].into_iter())), "2.5 (1.0–9.0)");
    }
}
