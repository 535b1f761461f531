//! The table that `--profile` prints. `snetc graph --profile` reads its rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use microgrid_sim::Stats;
use snet_abi::{Kind, Plan};
use snet_host::words;

use crate::activity::Totals;
use crate::bottleneck;
use crate::cells::Holding;

/// One place in the source, of which the optimiser may have made several stations.
#[derive(Default)]
pub struct Row {
    what: String,
    site: String,
    pub totals: Totals,
    pub box_name: Option<String>,
    /// The number of waiting records at the peak and at the end.
    occupancy: Option<(u64, u64)>,
}

impl Row {
    pub fn cycles(&self) -> u64 {
        self.totals.working + self.totals.asleep
    }

    pub fn place(&self) -> String {
        format!("{} at {}", self.what, self.site)
    }

    /// The number of its inputs or of its outputs, whichever is larger.
    pub fn records(&self) -> f64 {
        self.totals.records.max(self.totals.emitted).max(1) as f64
    }

    /// The mean number of threads over the time in which it had any.
    pub fn threads(&self) -> f64 {
        self.totals.thread_cycles as f64 / self.totals.occupied.max(1) as f64
    }

    fn add(&mut self, more: Totals) {
        let totals = &mut self.totals;
        totals.records += more.records;
        totals.emitted += more.emitted;
        totals.working += more.working;
        totals.asleep += more.asleep;
        totals.thread_cycles += more.thread_cycles;
        totals.occupied = totals.occupied.max(more.occupied);
    }
}

/// The rows of the profile, with the most expensive first.
fn rows(plan: &Plan, totals: &[Totals], cells: &[Holding]) -> Vec<Row> {
    let mut rows = BTreeMap::<_, Row>::new();
    for ((station, &totals), holding) in plan.stations.iter().zip(totals).zip(cells) {
        let box_name = match &station.kind {
            Kind::Box(call) => Some(call.name.clone()),
            _ => None,
        };
        let is_cell = words::cell_of(station).is_some();
        if box_name.is_some() || is_cell || totals.records > 0 && station.site.is_some() {
            let (what, site) = words::station(plan, station);
            let fresh =
                Row { what: what.clone(), site: site.to_owned(), box_name, ..Row::default() };
            let row = rows.entry((what, site)).or_insert(fresh);
            row.add(totals);
            let (peak, held) = row.occupancy.unwrap_or_default();
            row.occupancy = is_cell.then_some((peak + holding.peak, held + holding.records));
        }
    }
    let mut rows = Vec::from_iter(rows.into_values());
    rows.sort_by_key(|row| Reverse(row.cycles()));
    rows
}

pub fn table(plan: &Plan, stats: &Stats, totals: &[Totals], cells: &[Holding]) -> String {
    let rows = rows(plan, totals, cells);
    let working: u64 = stats.functions.iter().map(|function| function.cycles).sum();
    let runtime = working.saturating_sub(rows.iter().map(|row| row.totals.working).sum());
    let all = runtime + rows.iter().map(Row::cycles).sum::<u64>();
    let share = |cycles: u64| 100.0 * cycles as f64 / all.max(1) as f64;

    let cores = stats.cores.len();
    let mut text =
        format!("profile of `{}`: {} cycles, --cores {cores}\n", plan.name, stats.cycles);
    let width = rows.iter().map(|row| row.what.len()).max().unwrap_or(0);
    for row in &rows {
        let (Totals { records, emitted, occupied, .. }, cycles) = (row.totals, row.cycles());
        let counts = match row.occupancy {
            Some((peak, held)) => format!("{peak:>10} peak  {held:>10} left"),
            None if row.box_name.is_some() => format!("{records:>10} calls {emitted:>10} out "),
            None => format!("{records:>10} records{:14}", ""),
        };
        let (share, Row { what, site, .. }) = (share(cycles), row);
        _ = writeln!(text, "{share:6.1}% {cycles:>12} cycles {counts}  {what:width$}  {site}");
        _ = writeln!(
            text,
            "{:8}{:>12.1} cycles a record, in {:.1} threads for {:.0}% of the time",
            "",
            cycles as f64 / row.records(),
            row.threads(),
            100.0 * occupied as f64 / stats.cycles.max(1) as f64
        );
    }
    _ = writeln!(text, "runtime: {runtime} cycles ({:.1}%) to move records", share(runtime));
    let used = stats.cores.iter().enumerate().filter(|(_, core)| core.instructions > 0);
    for (number, core) in used.clone() {
        let (busy, idle) = (stats.cycles - core.idle, core.idle);
        _ = writeln!(text, "core {number}: {busy} cycles busy, {idle} idle");
    }
    match cores - used.count() {
        0 => {}
        unused => _ = writeln!(text, "unused cores: {unused}"),
    }
    _ = writeln!(text, "bottleneck: {}", bottleneck::describe(stats, &rows, runtime));
    text
}
