//! The plasma simulation, against its sequential twin and against theory.

use std::f64::consts::PI;

use snet_tests::harness::{Job, Target};
use snet_tests::plasma::{Plasma, Results, Setup};

/// So crowded that windows open, move and close within these steps.
pub const CROWDED: Setup = Setup {
    particles: 1000,
    nodes: 64,
    cells: 8,
    crowd: 60,
    steps: 24,
    every: 3,
    dump: true,
    length: 10.26,
    drift: 1.0,
};

fn check(plasma: &Plasma, setup: Setup, job: Job) -> Results {
    let expected = Results::parse(&plasma.sequential(&setup).run("").succeeded().stdout);
    let found = Results::parse(&job.run(&setup.record()).succeeded().stdout);
    assert_eq!(found.judge(&setup, &expected), Ok(()), "{setup:?} with {job}");
    found
}

fn it_agrees_with_the_sequential_program(target: Target) {
    let plasma = Plasma::build(target, &[]);
    for &width in &target.widths()[1..] {
        let balanced = check(&plasma, CROWDED, plasma.network.on(width));
        assert!(balanced.windows.iter().all(|&count| count > 0), "{:?}", balanced.windows);
    }
    let unbalanced = check(&plasma, Setup { every: 0, ..CROWDED }, plasma.network.on(4));
    assert_eq!(unbalanced.windows, [0; 3]);
}
on_both_targets!(it_agrees_with_the_sequential_program);

#[test]
fn any_number_of_cells_will_do_and_no_field_leaks() {
    let plasma = Plasma::build(Target::Native, &["-O0"]);
    for (cells, particles) in [(1, 100), (2, 100), (16, 2), (16, 5000)] {
        let setup = Setup { cells, particles, every: 1, crowd: 100, length: 40.0, ..CROWDED };
        check(&plasma, setup, plasma.network.on(1));
    }
    check(&plasma, CROWDED, plasma.network.on(2).under_valgrind());
    let fast = Setup { drift: 30.0, ..CROWDED };
    let run = plasma.network.on(1).run(&fast.record()).exited(1);
    run.said("a particle jumped over a cell");
}

#[test]
fn it_follows_the_theory() {
    let plasma = Plasma::build(Target::Native, &[]);
    let energies = |setup: Setup| {
        let results = check(&plasma, setup, plasma.network.on(2));
        Vec::from_iter(results.steps.iter().map(|step| step.energy))
    };
    let even = Setup { particles: 4096, crowd: 0, dump: false, ..CROWDED };

    // The field's energy peaks twice in a period, and a step lasts 0.1.
    let cold = energies(Setup { drift: 0.0, steps: 400, ..even });
    let peaks = (1..cold.len() - 1).filter(|&t| cold[t] > cold[t - 1].max(cold[t + 1]));
    let peaks = Vec::from_iter(peaks);
    let time = 0.1 * (peaks[peaks.len() - 1] - peaks[0]) as f64;
    let frequency = PI * (peaks.len() - 1) as f64 / time;
    assert!((frequency - 1.0).abs() < 0.02, "{frequency}");

    // At this length, the field between two beams grows fastest, at a rate of 1 / sqrt(8).
    let beams = energies(Setup { steps: 200, ..even });
    let rate = (beams[199] / beams[139]).ln() / 2.0 / 6.0;
    assert!((rate * 8f64.sqrt() - 1.0).abs() < 0.05, "{rate}");
}
