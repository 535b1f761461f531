//! Says what limits a run: the cores, a serial stage, the scheduler, or the memory system.

use microgrid_sim::Stats;

use crate::profile::Row;

/// The cores are the limit if they issue in this share of their cycles.
const SATURATED: f64 = 0.9;
/// Failing any other cause, the cores, a place or a unit are the limit at this share. Cores idle
/// below it.
const MOSTLY_BUSY: f64 = 0.6;
/// A stage or a unit is the limit if it is busy for this share of the time.
const LIMITING: f64 = 0.8;
/// A stage is serial if it has fewer threads than this while it has any.
const SERIAL_THREADS: f64 = 1.5;
/// Making a box faster gains little if its own code has less than this share of its cycles.
const SMALL_PART: f64 = 1.0 / 3.0;

/// A remark on a row whose box spends most cycles on moving records, or else nothing. The
/// statistics have one entry for all uses of a box, so the share is of all its rows.
fn own_code_remark(stats: &Stats, rows: &[Row], row: &Row) -> String {
    let Some(own) = stats.watched.iter().find(|it| Some(&it.name) == row.box_name.as_ref()) else {
        return String::new();
    };
    let uses = rows.iter().filter(|it| it.box_name == row.box_name);
    let asleep: u64 = uses.clone().map(|it| it.totals.asleep).sum();
    let share = (own.cycles + asleep) as f64 / uses.map(Row::cycles).sum::<u64>().max(1) as f64;
    if share >= SMALL_PART {
        return String::new();
    }
    format!(
        " (only {:.0}% of its cycles are its own code, and the rest move records)",
        100.0 * share
    )
}

/// The rows are the hottest first. `runtime` is the cycles that are in none of them.
pub fn describe(stats: &Stats, rows: &[Row], runtime: u64) -> String {
    let share_of_time = |cycles: u64| cycles as f64 / stats.cycles.max(1) as f64;
    let all = runtime + rows.iter().map(Row::cycles).sum::<u64>();
    let most_work = || match rows.first() {
        Some(row) if row.cycles() >= runtime => {
            let (share, remark) =
                (100 * row.cycles() / all.max(1), own_code_remark(stats, rows, row));
            format!("{}, with {share}% of the work{remark}", row.place())
        }
        hottest => {
            let within = hottest.map(|row| format!(" (in the network, {})", row.place()));
            format!(
                "moving records, with {}% of the work{}",
                100 * runtime / all.max(1),
                within.unwrap_or_default()
            )
        }
    };
    let issuing = format!("the cores issued in {:.0}% of their cycles", 100.0 * stats.utilisation);
    if stats.utilisation >= SATURATED {
        return format!("{}; {issuing}", most_work());
    }

    let serial = rows.iter().filter(|row| row.threads() < SERIAL_THREADS).map(|row| {
        let (share, pace) = (share_of_time(row.totals.occupied), row.totals.occupied as f64 / row.records());
        let text = format!(
            "{}, a serial stage: one thread was there for {:.0}% of the time, {pace:.1} cycles a record{}",
            row.place(),
            100.0 * share,
            own_code_remark(stats, rows, row)
        );
        (share, text)
    });
    // A section shares its core with other threads, so busy cores make a place look busy too.
    let idles = stats.utilisation < MOSTLY_BUSY;
    let places = stats.exclusive_places.iter().filter(|_| idles).map(|place| {
        let share = share_of_time(place.held_cycles);
        let what = match place.core {
            0 => {
                "moving records: the scheduler and the port, at core 0's exclusive place".to_owned()
            }
            core => format!(
                "core {core}'s exclusive place, mostly in `{}`",
                place.function.as_deref().unwrap_or("?")
            ),
        };
        (share, format!("{what}, which was held for {:.0}% of the time", 100.0 * share))
    });
    let units = [
        ("bus", &stats.l2_buses),
        ("ring link", &stats.ring_links),
        ("DDR channel", &stats.ddr_channels),
    ];
    let units = units.map(|(kind, usage)| {
        let (name, share) = (&usage.busiest.name, usage.busiest.busy);
        (
            share,
            format!("memory: the {kind} `{name}` was busy for {:.0}% of the time", 100.0 * share),
        )
    });
    // A thread that waits for a saturated unit or place looks busy too, so those come first.
    let (shared, serial) = (Vec::from_iter(places.chain(units)), Vec::from_iter(serial));
    let busiest = |all: &[(f64, String)], least: f64| {
        all.iter().filter(|it| it.0 >= least).max_by(|a, b| a.0.total_cmp(&b.0)).cloned()
    };
    let cause = busiest(&shared, LIMITING).or_else(|| busiest(&serial, LIMITING));
    match cause.or_else(|| busiest(&shared, MOSTLY_BUSY).filter(|_| idles)) {
        Some((_, text)) => format!("{text}; {issuing}"),
        None if !idles => format!("{}; {issuing}", most_work()),
        None => {
            let threads = share_of_time(rows.iter().map(|row| row.totals.thread_cycles).sum());
            format!(
                "{}; only {threads:.1} threads had records on average, and {issuing}",
                most_work()
            )
        }
    }
}
