//! The results of a sweep, as a table and as a chart.

use std::fmt::{self, Display, Formatter};

use microgrid_sim::Stats;
use serde::Serialize;

use crate::bench::chart::{self, Bar};
use crate::bench::curves::{Curve, Plot};

#[derive(Serialize)]
pub struct Report {
    pub net: String,
    /// The first input.
    pub input: String,
    /// One for each input.
    pub baselines: Vec<Baseline>,
    /// The same settings for each input in turn.
    pub results: Vec<Row>,
}

/// The run on one core, with the first value of every other list.
#[derive(Serialize)]
pub struct Baseline {
    pub input: String,
    pub setting: String,
    pub cycles: u64,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct Row {
    pub input: String,
    /// The `KEY=V`s that differ between rows.
    pub setting: String,
    pub cores: usize,
    pub cycles: u64,
    pub instructions: u64,
    /// Over the baseline of its input.
    pub speedup: f64,
    pub stats: Stats,
}

impl Report {
    fn by_input(&self) -> impl Iterator<Item = (&Baseline, &[Row])> {
        self.baselines.iter().zip(self.results.chunks(self.results.len() / self.baselines.len()))
    }

    pub fn svg(&self) -> String {
        if self.baselines.len() > 1 {
            return self.plot().svg();
        }
        let bar = |row: &Row| Bar {
            label: row.setting.clone(),
            perfect: row.cores as f64,
            speedup: row.speedup,
            range: None,
            time: format!("{} cycles", row.cycles),
        };
        let title = format!("Speed-up of {} on {}", self.net, self.input);
        let legend = "On the simulated MicroGrid, over one core. Pale bar: perfect scaling.";
        chart::bars(&title, legend, &Vec::from_iter(self.results.iter().map(bar)))
    }

    /// The axis has the cores if they vary, with a curve for each input and each other setting.
    /// Otherwise it has the settings.
    fn plot(&self) -> Plot {
        let by_cores = self.results.iter().any(|row| row.cores != self.results[0].cores);
        let (mut ticks, mut perfect, mut curves) = (Vec::new(), Vec::new(), Vec::<Curve>::new());
        for (index, row) in self.by_input().flat_map(|(_, rows)| rows.iter().enumerate()) {
            let (at, tick, label) = if by_cores {
                let others = row.setting.split(' ').filter(|one| !one.starts_with("cores="));
                let label = Vec::from_iter([row.input.as_str()].into_iter().chain(others));
                let at = (row.cores as f64).log2();
                perfect.push((at, row.cores as f64));
                (at, row.cores.to_string(), label.join(" "))
            } else {
                (index as f64, row.setting.clone(), row.input.clone())
            };
            ticks.push((at, tick));
            match curves.iter_mut().find(|curve| curve.label == label) {
                Some(curve) => curve.points.push((at, row.speedup)),
                None => curves.push(Curve { label, points: vec![(at, row.speedup)] }),
            }
        }
        put_in_order(&mut ticks);
        put_in_order(&mut perfect);
        curves.iter_mut().for_each(|curve| put_in_order(&mut curve.points));
        let (axis, pale) =
            if by_cores { ("cores", " Pale line: perfect scaling.") } else { ("", "") };
        Plot {
            title: format!("Speed-up of {}", self.net),
            legend: format!("On the simulated MicroGrid, over one core.{pale}"),
            axis: axis.to_owned(),
            ticks,
            perfect,
            curves,
        }
    }
}

fn put_in_order<T>(points: &mut Vec<(f64, T)>) {
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup_by_key(|point| point.0);
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let width = self.results.iter().map(|row| row.setting.len()).max().unwrap_or(0);
        for (index, (baseline, rows)) in self.by_input().enumerate() {
            let gap = if index > 0 { "\n" } else { "" };
            writeln!(f, "{gap}{} on {}, on the simulated MicroGrid\n", self.net, baseline.input)?;
            writeln!(
                f,
                "{:width$}        cycles  instructions      IPC  utilisation  speed-up",
                ""
            )?;
            for Row { setting, cycles, instructions, speedup, stats, .. } in rows {
                let (ipc, busy) = (stats.ipc, 100.0 * stats.utilisation);
                writeln!(
                    f,
                    "{setting:width$}{cycles:>14}{instructions:>14}{ipc:>9.2}{busy:>12.1}%{speedup:>10.2}"
                )?;
            }
            if rows[0].cores != 1 {
                writeln!(
                    f,
                    "\nSpeed-ups are over {}, which took {} cycles.",
                    baseline.setting, baseline.cycles
                )?;
            }
            if rows.iter().any(|row| row.stats.region.is_some()) {
                writeln!(f, "\nAll figures are of the region of interest.")?;
            }
        }
        Ok(())
    }
}
