//! The speed targets of the benchmarks that are quick to simulate, and the bottlenecks that the
//! profile names.

use snet_tests::chip_targets::Row;
use snet_tests::harness::{Program, Project, Target};
use snet_tests::workload::Workload;

use super::{cycles, measure};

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
fn coarse_jobs_fill_a_large_chip_soon() {
    meets_its_targets("coarse", &[256]);
}

#[test]
fn a_state_meets_its_input_quickly() {
    meets_its_targets("running-state", &[1, 64]);
}

#[test]
fn a_lone_record_passes_the_stages_of_a_star_quickly() {
    meets_its_targets("box-star", &[1, 64]);
}

#[test]
fn keyed_state_is_updated_in_parallel() {
    meets_its_targets("keyed-state", &[1, 64]);
}

#[test]
fn a_lone_record_forks_and_joins_quickly() {
    meets_its_targets("lone-loop", &[1, 64]);
}

#[test]
fn a_pipeline_of_tiny_boxes_runs_in_parallel() {
    meets_its_targets("box-pipeline", &[1, 64]);
}

#[test]
fn a_network_that_allocates_fields_runs_in_parallel() {
    let boxes = r#"
        #include "C4SNet.h"
        void *count(void *hnd, int n) { while (n--) C4SNetOut(hnd, 1, n); return hnd; }
        void *make(void *hnd, int i) {
          double *all;
          c4snet_data_t *field = C4SNetAlloc(CTYPE_double, 500, (void **)&all);
          for (int n = 0; n < 500; n++) all[n] = i + n;
          C4SNetOut(hnd, 1, field);
          return hnd;
        }
        void *sum(void *hnd, c4snet_data_t *field) {
          double *all = C4SNetGetData(field), total = 0;
          for (int n = 0; n < 500; n++) total += all[n];
          C4SNetFree(field);
          if (total == 499 * 250) C4SNetOut(hnd, 1, (int)total);
          return hnd;
        }"#;
    let network = "box count((<n>) -> (<i>)); box make((<i>) -> (v)); box sum((v) -> (<sum>));
        net top connect count .. make .. [{v} -> {v}; {v}] .. sum;";
    let project = Project::new(network).with_source("fields.c", boxes);
    let program = project.build(Target::MicroGrid, &["-v0"]);
    let [one, some, many] = [1, 16, 64].map(|cores| {
        let (run, stats) = measure(program.on(cores), "{<n=1000>}");
        run.wrote("{<sum=124750>}\n{<sum=124750>}");
        cycles(&stats)
    });
    assert!(one > 5.0 * some && one > 5.0 * many, "{one}, {some} and {many} cycles");
}

/// A state for each key, whose box emits the next state and an output.
fn keyed_sums() -> Program {
    let boxes = r#"
        #include "C4SNet.h"
        void *spread(void *hnd, int count, int keys) {
          for (int k = 0; k < keys; k++) C4SNetOut(hnd, 1, k, 0);
          for (int n = 0; n < count; n++) C4SNetOut(hnd, 2, n % keys, n / keys);
          return hnd;
        }
        void *add(void *hnd, int s, int i) {
          C4SNetOut(hnd, 1, s + i);
          C4SNetOut(hnd, 2, s + i);
          return hnd;
        }"#;
    let network = "box spread((<count>, <keys>) -> (<k>, <s>) | (<k>, <i>));
        box add((<s>, <i>) -> (<s>) | (<o>));
        net top connect spread .. (([| {<s>}, {<i>} |] .. ([] | add)) * {<o>}) ! <k>;";
    Project::new(network).with_source("sums.c", boxes).build(Target::MicroGrid, &["-v0"])
}

#[test]
fn a_few_states_with_two_outputs_meet_their_input_quickly() {
    let program = keyed_sums();
    for (cores, most) in [(1, 1500.0), (16, 800.0)] {
        let [few, many] = [60, 180].map(|each| {
            let input = format!("{{<count={}>, <keys=17>}}", 17 * each);
            let (run, stats) = measure(program.on(cores), &input);
            for key in 0..17 {
                let own = run.stdout.lines().filter(|line| line.contains(&format!("<k={key}>")));
                let own = Vec::from_iter(own);
                let is_sum =
                    |(n, line): (usize, &&str)| line.contains(&format!("<o={}>", n * (n + 1) / 2));
                assert!(own.len() == each && own.iter().enumerate().all(is_sum), "{own:?}");
            }
            cycles(&stats)
        });
        let pace = (many - few) / (17.0 * 120.0);
        assert!(pace < most, "{pace:.0} cycles an input on {cores} cores");
    }
}

fn last_line_of_profile(program: &Program, cores: usize, input: &str) -> String {
    let job = program.on(cores).args(["--profile", "--set", "sim.check_fences=false"]);
    job.run(input).succeeded().stderr.lines().last().unwrap().to_owned()
}

/// The profile's last line for chip-farm.
fn bottleneck(cores: usize, jobs: u32, turns: u32) -> String {
    let program = Workload::named("chip-farm").project().build(Target::MicroGrid, &[]);
    let input = format!("{{<jobs={jobs}>, <turns={turns}>, <skew=1>}}");
    last_line_of_profile(&program, cores, &input)
}

#[test]
fn the_producer_limits_a_farm_of_tiny_jobs() {
    let line = bottleneck(64, 120_000, 11);
    assert!(
        line.starts_with("bottleneck: box spread ") && line.contains("a serial stage"),
        "{line}"
    );
}

#[test]
fn the_workers_limit_a_farm_of_coarse_jobs() {
    let line = bottleneck(64, 512, 11_111);
    assert!(line.starts_with("bottleneck: box crunch ") && !line.contains("serial"), "{line}");
    assert!(!line.contains("own code"), "{line}");
}

#[test]
fn a_busy_exclusive_place_is_the_limit_only_while_cores_idle() {
    let source = r#"
        #include <microgrid.h>
        #include "C4SNet.h"
        MG_SECTION(hold, end, unused) { while ((long)mg_cycles() < end); return 0; }
        static void spin(long index) { if (index >= 16) hold_body(mg_global(0), 0); }
        void *work(void *hnd, int threads) {
          long end = mg_cycles() + 1000000;
          mg_family f = mg_allocate(MG_PLACE(0, 4), MG_SUSPEND);
          mg_set_limit(f, threads);
          mg_put_global(f, 0, end);
          f = mg_create(f, spin);
          mg_exclusive_void(2, hold, end, 0);
          mg_join(f);
          return hnd;
        }"#;
    let project = Project::new("box work((<threads>) -> (<n>)); net top connect work;");
    let program = project.with_source("work.c", source).build(Target::MicroGrid, &["-v0"]);
    for (threads, idles) in [(1, true), (64, false)] {
        let input = format!("{{<threads={threads}>}}");
        let (run, stats) = measure(program.on(4).arg("--profile"), &input);
        let held = stats["exclusive_places"][0]["held_cycles"].as_f64().unwrap() / cycles(&stats);
        let utilisation = stats["utilisation"].as_f64().unwrap();
        assert!(held > 0.8 && utilisation < 0.9 && (utilisation < 0.6) == idles, "{run}");
        assert_eq!(run.stderr.contains("bottleneck: core 2's exclusive place"), idles, "{run}");
    }
}

#[test]
fn the_profile_says_when_a_box_spends_its_cycles_on_moving_records() {
    let line = last_line_of_profile(&keyed_sums(), 16, "{<count=2000>, <keys=1>}");
    assert!(line.starts_with("bottleneck: box add ") && line.contains("its own code"), "{line}");
}
