//! The targets that are met and quick to simulate, and what the profile says limits a farm.

use snet_tests::chip_targets::Row;
use snet_tests::harness::Target;
use snet_tests::workload::Workload;

fn meets_its_targets(name: &str, counts: &[usize]) {
    let row = Row::named(name);
    let trial = row.build();
    for &cores in counts {
        let &(_, target) = row.targets.iter().find(|target| target.0 == cores).unwrap();
        let measured = trial.measure(cores);
        let met = row.figure.meets(target, measured);
        assert!(met, "{name} has {measured:.1} on {cores} cores, and its target is {target}");
    }
}

#[test]
fn a_tiny_job_takes_few_cycles() {
    meets_its_targets("tiny", &[64]);
}

#[test]
fn a_producer_keeps_small_jobs_coming() {
    meets_its_targets("fine", &[64]);
}

#[test]
fn a_state_meets_its_input_quickly() {
    meets_its_targets("running-state", &[1, 64]);
}

#[test]
fn a_lone_record_turns_quickly_in_a_star() {
    meets_its_targets("box-star", &[1, 64]);
}

#[test]
fn keyed_state_is_updated_in_parallel() {
    meets_its_targets("keyed-state", &[64]);
}

#[test]
fn a_lone_record_forks_and_joins_quickly() {
    meets_its_targets("lone-loop", &[1, 64]);
}

#[test]
fn a_pipeline_of_tiny_boxes_runs_in_parallel() {
    meets_its_targets("box-pipeline", &[64]);
}

/// The profile's last line for chip-farm on 64 cores.
fn bottleneck(jobs: u32, turns: u32) -> String {
    let program = Workload::named("chip-farm").project().build(Target::MicroGrid, &[]);
    let job = program.on(64).args(["--profile", "--set", "sim.check_fences=false"]);
    let run = job.run(&format!("{{<jobs={jobs}>, <turns={turns}>, <skew=1>}}")).succeeded();
    run.stderr.lines().last().unwrap().to_owned()
}

#[test]
fn the_producer_limits_a_farm_of_tiny_jobs() {
    let line = bottleneck(120_000, 11);
    assert!(
        line.starts_with("bottleneck: box spread ") && line.contains("a serial stage"),
        "{line}"
    );
}

#[test]
fn the_workers_limit_a_farm_of_coarse_jobs() {
    let line = bottleneck(512, 11_111);
    assert!(line.starts_with("bottleneck: box crunch ") && !line.contains("serial"), "{line}");
}
