//! Statistics of the runs, and their table.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::measure::Sample;

#[derive(Serialize)]
pub struct Report {
    pub net: String,
    pub input: String,
    pub records_in: u64,
    pub records_out: u64,
    pub warmup: u32,
    pub runs: u32,
    /// By rising worker count, and never empty.
    pub results: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub workers: u32,
    pub median_seconds: f64,
    pub min_seconds: f64,
    pub max_seconds: f64,
    /// The range of the times, as a share of their median.
    pub spread: f64,
    pub cpu_seconds: f64,
    pub records_in_per_second: f64,
    pub records_out_per_second: f64,
    pub peak_memory_bytes: u64,
    /// The speed-up relative to the first row.
    pub speedup: f64,
    pub seconds: Vec<f64>,
}

/// There is at least one sample for each worker count.
pub fn rows(workers: &[u32], samples: &[Vec<Sample>], read: u64, written: u64) -> Vec<Row> {
    let base = median(samples[0].iter().map(|sample| sample.seconds));
    let row = |(&workers, samples): (&u32, &Vec<Sample>)| {
        let times = samples.iter().map(|sample| sample.seconds);
        let median_seconds = median(times.clone());
        let min_seconds = times.clone().fold(f64::INFINITY, f64::min);
        let max_seconds = times.clone().fold(0.0, f64::max);
        Row {
            workers,
            median_seconds,
            min_seconds,
            max_seconds,
            spread: (max_seconds - min_seconds) / median_seconds,
            cpu_seconds: median(samples.iter().map(|sample| sample.cpu_seconds)),
            records_in_per_second: read as f64 / median_seconds,
            records_out_per_second: written as f64 / median_seconds,
            peak_memory_bytes: samples.iter().map(|sample| sample.peak_bytes).max().unwrap_or(0),
            speedup: base / median_seconds,
            seconds: times.collect(),
        }
    };
    workers.iter().zip(samples).map(row).collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Report { net, input, records_in, records_out, warmup, runs, .. } = self;
        writeln!(f, "{net} on {input}; records: {records_in} in, {records_out} out")?;
        writeln!(f, "runs for each row: {runs} timed, {warmup} to warm up\n")?;
        let mut line = |cells: [&str; 8]| {
            writeln!(
                f,
                "{:>7}{}",
                cells[0],
                String::from_iter(cells[1..].iter().map(|c| format!("{c:>13}")))
            )
        };
        line([
            "workers",
            "median",
            "spread",
            "CPU time",
            "records in/s",
            "out/s",
            "peak memory",
            "speed-up",
        ])?;
        self.results.iter().try_for_each(|row| {
            line([
                &row.workers.to_string(),
                &duration(row.median_seconds),
                &format!("{:.1}%", row.spread * 100.0),
                &duration(row.cpu_seconds),
                &rate(row.records_in_per_second),
                &rate(row.records_out_per_second),
                &format!("{:.1} MB", row.peak_memory_bytes as f64 / 1e6),
                &format!("{:.2}", row.speedup),
            ])
        })
    }
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.3} s") }
}

fn rate(per_second: f64) -> String {
    match per_second {
        1e6.. => format!("{:.2} M", per_second / 1e6),
        1e3.. => format!("{:.2} k", per_second / 1e3),
        _ => format!("{per_second:.2}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_hold_medians_rates_and_speedups() {
        let sample = |&seconds: &f64| Sample {
            seconds,
            cpu_seconds: 2.0 * seconds,
            peak_bytes: seconds as u64,
        };
        let samples = [&[9.0, 3.0, 6.0][..], &[4.0, 1.0, 1.5, 2.5]]
            .map(|times| times.iter().map(sample).collect::<Vec<_>>());
        let figures: Vec<_> = (rows(&[1, 4], &samples, 12, 6).iter())
            .map(|r| {
                let rates = (r.records_in_per_second, r.records_out_per_second);
                (r.median_seconds, r.spread, r.cpu_seconds, rates, r.peak_memory_bytes, r.speedup)
            })
            .collect();
        assert_eq!(
            figures,
            [(6.0, 1.0, 12.0, (2.0, 1.0), 9, 1.0), (2.0, 1.5, 4.0, (6.0, 3.0), 4, 3.0)]
        );
    }
}
