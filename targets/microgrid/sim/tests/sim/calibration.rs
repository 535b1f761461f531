//! The kernels that were measured on MGSim, the reference simulator.
//!
//! Each figure must be near the reference's, and must be the one that the manual gives.

use crate::support::{MANUAL, build, result, run};
use microgrid_sim::{Program, Stop};
use std::sync::LazyLock;

static KERNELS: LazyLock<Program> = LazyLock::new(|| build("calibration.c"));

const DDR: u64 = 64 << 20;

fn measure(case: &str, cores: u64, a: u64, b: u64) -> f64 {
    result(&KERNELS, case, &format!("cores={cores} program.a={a} program.b={b}")) as f64 / 100.0
}

/// Rows of the manual's table. Dropping it reports all that are wrong.
#[derive(Default)]
struct Table {
    complaints: Vec<String>,
}

impl Table {
    /// A row whose figures are within `tolerance` of the reference's, as a fraction of those.
    fn near<const N: usize>(
        &mut self,
        what: &str,
        reference: [f64; N],
        ours: [f64; N],
        tolerance: f64,
    ) {
        if reference.iter().zip(ours).any(|(r, ours)| (ours - r).abs() > tolerance * r) {
            self.complaints.push(format!("{what}: {ours:?} is too far from {reference:?}"));
        }
        self.row(what, reference, ours);
    }

    fn row<const N: usize>(&mut self, what: &str, reference: [f64; N], ours: [f64; N]) {
        let show = |figures: [f64; N]| {
            let scale = |figure| if figure < 1.0 { 100.0 } else { 10.0 };
            figures
                .map(|figure| ((figure * scale(figure)).round() / scale(figure)).to_string())
                .join(", ")
        };
        let row = format!("| {what} | {} | {} |", show(reference), show(ours));
        if !std::fs::read_to_string(MANUAL).unwrap().contains(&row) {
            self.complaints.push(format!("the manual lacks {row}"));
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.complaints.is_empty(),
            "\n{}",
            self.complaints.join("\n")
        );
    }
}

#[test]
fn family_round_trip() {
    let mut table = Table::default();
    let trips = [0, 1, 63].map(|core| measure("round_trip", 64, core, 1));
    table.near(
        "Cycles for allocate, create, sync and detach on core 0, 1, 63",
        [48., 52., 52.],
        trips,
        0.2,
    );
    assert!(trips[0] < trips[1] && trips[1] == trips[2]);
    table.near("The same, exclusive", [52.], [measure("exclusive_trip", 64, 63, 1)], 0.2);
    let wide = [2, 4, 16, 64].map(|size| measure("round_trip", 64, 0, size));
    table.near("The same on 2, 4, 16, 64 cores", [57., 71., 155., 491.], wide, 0.2);
    let balanced = [16, 64].map(|size| measure("balanced_trip", 64, 0, size));
    table.near("The same, balanced over 16, 64 cores", [89., 185.], balanced, 0.2);
    table.near("Remote spawn without sync", [40.], [measure("spawn", 64, 63, 1)], 0.2);
}

#[test]
fn thread_creation() {
    let mut table = Table::default();
    let each = [1, 2, 4, 8].map(|block| measure("trivial_threads", 1, block, 0));
    table.near("Cycles per trivial thread at block 1, 2, 4, 8", [8., 4., 2., 1.], each, 0.05);
    let chain = [1, 16].map(|cores| measure("shared_chain", cores, 0, 0));
    table.near("Cycles per thread of a shared chain on 1, 16 cores", [7., 7.], chain, 0.05);
}

#[test]
fn load_latency() {
    let mut table = Table::default();
    let hit = measure("warm_loads", 1, 1024, 0);
    table.near("Cycles per turn of the load loop on L1 hits", [15.], [hit], 0.05);
    let extra = |case, a| move |cores| measure(case, cores, a, 0) - hit;
    let own = [1, 16, 64].map(extra("warm_loads", 65536));
    table.near("Further cycles from the own L2, on 1, 16, 64 cores", [8., 8., 8.], own, 0.25);
    let remote = [16, 64].map(extra("remote_loads", 0));
    table.near("From the farthest L2, on 16, 64 cores", [27., 55.], remote, 0.25);
    let sequential = [1, 16, 64].map(extra("cold_loads", 1));
    table.near("From DDR, sequential, on 1, 16, 64 cores", [40., 46., 56.], sequential, 0.25);
    let scattered = [1, 16, 64].map(extra("cold_loads", 7919));
    table.near("From DDR, scattered", [66., 72., 82.], scattered, 0.25);
    assert!(sequential.is_sorted_by(|a, b| a < b) && scattered.is_sorted_by(|a, b| a < b));
    let fence = |cores, shared| measure("store_and_fence", cores, shared, 0);
    let update = [16, 64].map(|cores| fence(cores, 1) - fence(cores, 0));
    table.near(
        "Store and fence, extra if the line is shared, on 16, 64 cores",
        [20., 48.],
        update,
        0.25,
    );
}

#[test]
fn threads_hide_latency() {
    let mut table = Table::default();
    let arithmetic = [1, 2, 4, 8].map(|threads| measure("arithmetic_ipc", 1, threads, 0));
    table.near("IPC of arithmetic with 1, 2, 4, 8 threads", [0.54, 0.99, 1., 1.], arithmetic, 0.05);
    let ipc = |bytes| [1, 2, 4, 8, 64].map(|threads| measure("load_ipc", 1, threads, bytes));
    let l1 = [0.47, 0.78, 0.78, 0.78, 0.77];
    table.near("IPC of the load loop in L1 with 1, 2, 4, 8, 64 threads", l1, ipc(1024), 0.2);
    table.near("In L2", [0.30, 0.54, 0.70, 0.70, 0.69], ipc(65536), 0.2);
    let ddr = ipc(DDR);
    table.near("In DDR, sequential", [0.13, 0.25, 0.48, 0.68, 0.68], ddr, 0.2);
    assert!(ddr[1] > 1.8 * ddr[0] && ddr[2] > 1.8 * ddr[1] && ddr[4] < 1.05 * ddr[3], "{ddr:?}");
    let spills = [1, 4].map(|cores| measure("spill_ipc", cores, 0, 0));
    table.near("IPC per core of stack-like code on 1, 4 cores", [0.99, 0.87], spills, 0.05);
}

#[test]
fn slower_memory_needs_more_threads() {
    let settings = |threads| format!("cores=1 ddr.cl=100 program.a={threads} program.b={DDR}");
    let [eight, sixteen] = [8, 16].map(|threads| result(&KERNELS, "load_ipc", &settings(threads)));
    assert!(2 * sixteen > 3 * eight, "{eight} and {sixteen}");
}

#[test]
fn scaling() {
    let mut table = Table::default();
    let speed_up = |case, a| {
        let one = measure(case, 1, a, 0);
        [4, 16, 64].map(|cores| one / measure(case, cores, a, 0))
    };
    let arithmetic = speed_up("arithmetic_cycles", 0);
    table.near("Speed-up of arithmetic on 4, 16, 64 cores", [4., 15.9, 62.6], arithmetic, 0.07);
    let (cold, warm) = (speed_up("livermore_cycles", 0), speed_up("livermore_cycles", 1));
    table.row("Of Livermore loop 1 over 1.5 MiB, cold", [2.7, 3., 4.], cold);
    table.row("Of its second pass, which fits the L2s only at 64", [2.7, 2.8, 71.], warm);
    assert!(cold.iter().all(|&speed_up| speed_up < 8.0), "{cold:?}");
    assert!(warm[1] < 8.0 && warm[2] > 48.0, "{warm:?}");
}

#[test]
fn exclusive_increments() {
    let mut table = Table::default();
    let each = |sync| [1, 16, 64].map(|clients| measure("exclusive_increments", 64, clients, sync));
    table.near("Cycles per exclusive increment from 1, 16, 64 cores", [45.; 3], each(0), 0.2);
    table.near("The same with sync", [47.; 3], each(1), 0.2);
    let survivors = measure("careless_increments", 16, 0, 0);
    table.row("Unprotected increments that survive, of 4096 from 16 cores", [289.], [survivors]);
    assert!(survivors < 1024.0, "{survivors}");
}

#[test]
fn exhaustion() {
    let granted = measure("plain_allocations", 1, 0, 0);
    Table::default().near("Plain allocates that the main thread gets", [30.], [granted], 0.0);
    assert_eq!(result(&KERNELS, "plain_allocations", "core.families=4"), 200);
    assert_eq!(result(&KERNELS, "plain_allocations", "core.threads=9"), 700);
    assert_eq!(result(&KERNELS, "plain_allocations", "core.registers=256"), 600);

    assert!(measure("nested_allocations", 1, 8, 0) > 0.0);
    let outcome = run(&KERNELS, "nested_allocations", "cores=1").0.outcome;
    let Err(Stop::Deadlock { threads, .. }) = outcome else { panic!("{outcome:?}") };
    // The main thread's block leaves 30, which hold 33 windows.
    assert_eq!(threads.len(), 1 + 33);
}

#[test]
fn statistics_repeat_with_idle_skipping_on_or_off() {
    let stats = |skip| {
        let settings = format!("cores=16 program.a=16 io.latency=5000 sim.skip_idle={skip}");
        let mut stats = run(&KERNELS, "exclusive_increments", &settings).0.stats;
        stats.config.clear();
        stats.to_json()
    };
    let first = stats(true);
    assert!(first == stats(true) && first == stats(false));
}
