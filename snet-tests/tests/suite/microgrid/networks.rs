//! Results, order and growth. Simulated time is exact, so these tests may look at it.

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::path;

use super::{build, connect, cycles, measure};
use crate::support::{lines, numbers};

#[test]
fn equal_jobs_run_48_times_faster_on_64_cores() {
    let project =
        Project::of_files(["jobs.snet", "jobs.c"].map(|name| path("c/microgrid").join(name)));
    let program = project.build(Target::MicroGrid, &[]);
    let [(alone, one), (together, many)] = [1, 64].map(|cores| {
        measure(program.on(cores).args(["--set", "sim.check_fences=false"]), "{<jobs=2048>}")
    });
    assert_eq!(alone.stdout.lines().count(), 2048);
    assert_eq!(alone.stdout, together.stdout);
    let crunch = &many["watched"][0];
    assert_eq!((crunch["name"].as_str(), crunch["calls"].as_u64()), (Some("crunch"), Some(2048)));
    assert!((95_000..105_000).contains(&(crunch["instructions"].as_u64().unwrap() / 2048)));
    assert!(cycles(&one) > 48.0 * cycles(&many), "{} and {}", cycles(&one), cycles(&many));
}

#[test]
fn a_synchrocell_loop_is_linear() {
    for (when, first, step) in [("0", 1, "add"), ("last", 0, "[{<s>,<i>} -> {<s=s+i>}; {<o=s+i>}]")]
    {
        let program = build(&format!(
            "[{{<last>}} -> {{<last>, <count=last+1>}}] .. count
             .. [{{<n>, <last>}} -> if <n == {when}> then {{<s=0>}} else {{<i=n>}}]
             .. ([| {{<s>}}, {{<i>}} |] .. ([] | {step})) * {{<o>}}"
        ));
        let [short, long] = [500, 2000].map(|inputs| {
            let (run, stats) = measure(program.on(4), &format!("{{<last={inputs}>}}"));
            run.wrote(&lines(first..first + inputs, |i| format!("{{<o={}>}}", i * (i + 1) / 2)));
            cycles(&stats)
        });
        assert!(long < 4.6 * short, "{short} and then {long} cycles");
    }
}

fn check_on_each_width(topology: &str, input: &str, expected: &str) {
    for job in build(topology).on_each_width() {
        job.run(input).succeeded().wrote(expected);
    }
}

#[test]
fn a_star_ten_thousand_deep() {
    let topology = "([{<n>} -> {<n=n+1>}] .. copy) ** {<n>} if <n >= 10000>";
    check_on_each_width(
        topology,
        "{<n=0>, <k=1>}\n{<n=9990>, <k=2>}",
        "{<k=1>, <n=10000>}\n{<k=2>, <n=10000>}",
    );
}

#[test]
fn a_split_a_thousand_wide() {
    let topology = "count .. [{<n>} -> if <n < 1000> then {<n>, <k=n>} else {<m=n>, <k=n-1000>}]
        .. (([| {<n>}, {<m>} |] * {<n>, <m>} .. uneven) !! <k>)";
    let expected = lines(0..1000, |n| format!("{{<k={n}>, <m={}>, <n={n}>}}", n + 1000));
    check_on_each_width(topology, "{<count=2000>}", &expected);
}

#[test]
fn synchrocells_behind_boxes_of_uneven_cost() {
    let topology = "count .. [{<n>} -> {<n>}; {<m=n>}]
        .. ((uneven .. [{<n>} -> {<a=n>}]) | ([{<m>} -> {<n=3*m>}] .. uneven .. [{<n>} -> {<b=n>}]))
        .. [| {<a>}, {<b>} |] * {<a>, <b>}";
    let expected = lines(0..400, |n| format!("{{<a={n}>, <b={}>}}", 3 * n));
    check_on_each_width(topology, "{<count=400>}", &expected);
}

#[test]
fn what_leaves_a_star_is_not_overtaken() {
    let deeper = "count .. [{<n>} -> {<n>, <left=n/50>}]
        .. (uneven .. [{<left>} -> if <left > 0> then {<left=left-1>} else {<out>}]) * {<out>}
        .. [{<out>} -> {}]";
    check_on_each_width(deeper, "{<count=300>}", &numbers(0..300));

    let sieve = r"count .. [{<n>} -> if <n < 2> then else {<n>}]
        .. (((zero | [{<n>} -> {<n>}]) .. ([| {<s>}, {<n>} |] * {<s>, <n>}
                 .. [{<s>, <n>} -> if <s == 0> then {<prime=n>}; {<s=n>}
                     else if <n % s == 0> then {<s>} else {<n>}; {<s>}]) \ {<s>}) * {<prime>})";
    let primes = (2..100).filter(|n| (2..*n).all(|d| n % d != 0));
    check_on_each_width(sieve, "{<count=100>}", &lines(primes, |p| format!("{{<prime={p}>}}")));
}

#[test]
fn statistics_repeat_with_idle_skipping_on_or_off() {
    let program = build("count .. (uneven !! <n>)");
    let [first, second, unskipped] = [true, true, false].map(|skip| {
        let job = program.on(16).arg("--set").arg(format!("sim.skip_idle={skip}"));
        let (_, mut stats) = measure(job, "{<count=100>}");
        stats["config"].take();
        stats
    });
    assert!(first == second && first == unskipped);
}

#[test]
fn slow_calls_overlap_up_to_their_limit() {
    let program = build("nap");
    for (flags, rounds) in [
        (&["-w", "1"][..], 1.0),
        (&["-c", "2"], 6.0),
        (&["-c", "1 3:nap"], 4.0),
        (&["--set", "program.concurrency=6"], 2.0),
        (&["--set", "program.walkers=1"], 3.0),
    ] {
        let (run, stats) = measure(program.on(4).args(flags), &numbers([10; 12]));
        run.wrote(&numbers([10; 12]));
        assert_eq!((cycles(&stats) / 1e7).floor(), rounds, "{flags:?}");
    }
}

#[test]
fn a_slow_replica_holds_back_no_other() {
    let input = "{<k=1>, <n=9>}\n{<k=2>, <n=1>}\n{<k=1>, <n=0>}";
    for job in build("nap ! <k>").on_each_width() {
        job.run(input).succeeded().wrote("{<k=2>, <n=1>}\n{<k=1>, <n=9>}\n{<k=1>, <n=0>}");
    }
}

#[test]
fn a_fast_producer_is_held_back() {
    for job in build("flood .. drain").on_each_width().take(2) {
        let job = job.args(["--set", "memory.heap_mib=48", "--set", "program.walkers=1"]);
        job.run("{<count=3000>}").succeeded().wrote(&numbers([0, 1000, 2000]));
    }
}

#[test]
fn memory_does_not_grow_with_the_input() {
    let program = build(
        "[{<s>} -> {<s>}; {<i=1>}]
         .. ([| {<s>}, {<i>} |] .. ([] | [{<s>, <i>} ->
               if <s < 20000> then {<k=s>}; {<s=s+i>}; {<i>} else {<k=s>}])) * {<k>}
         .. [{<k>} -> {<k>, <a>}; {<k>, <b>}]
         .. ([| {<a>}, {<b>} |] * {<a>, <b>}) !! <k>
         .. [{<a>, <b>, <k>} -> if <k % 10000 == 0> then {<k>} else ]",
    );
    let job = program.on(1).args(["--set", "memory.heap_mib=1"]);
    job.run("{<s=1>}").succeeded().wrote("{<k=10000>}\n{<k=20000>}");
}

#[test]
fn an_endless_loop_starves_no_input() {
    let program = build("([{<n>} -> {<n>}] .. copy) * {<n>} if <n == 1> .. copy");
    let job = program.on(1).args(["--set", "program.walkers=1", "--max-cycles", "2000000"]);
    let input = numbers([0; 40]) + "{<n=1>}";
    job.run(&input)
        .exited(1)
        .wrote("{<n=1>}")
        .said("still running after the limit of 2000000 cycles");
}

#[test]
fn results_come_while_the_input_is_open() {
    let built = build("copy");
    let mut program = built.on(4).start();
    for record in ["{<n=1>}", "{<n=2>}"] {
        program.send(record);
        assert_eq!(program.receive().trim_end(), record);
    }
    program.finish().succeeded().said("input paused");
}

#[test]
fn boxes_use_the_c_library() {
    let folder = scratch();
    let run = build("library").on(16).in_folder(folder.path()).run("{<n=2>}").succeeded();
    run.wrote(r#"{root=(double)1.4142135623730951, text="number 2"}"#).said("read number 2\n");
}

#[test]
fn inline_boxes_and_external_nets() {
    let external = "box twice((<n>) -> (<n>)) { <<< C |
          void *twice(void *hnd, int n) { C4SNetOut(hnd, 1, 2 * n); return hnd; }
        >>> }
        net outside connect twice;";
    let project = Project::new("net top connect outside .. outside;");
    std::fs::write(project.network().with_file_name("outside.snet"), external).unwrap();
    let program = project.build(Target::MicroGrid, &[]);
    program.on(4).run("{<n=3>}").succeeded().wrote("{<n=12>}");
}

#[test]
fn fields_of_every_kind_pass_between_host_and_chip() {
    let unseen = r#"a=(short[3])1,-2,3, b=(int[1])7, c="", d=(long double)1.00000000000000000001355252715607e-01, <t=-5>"#;
    let run = build("third").on(4).run(&format!("{{{unseen}, x=(long double)0.75}}")).succeeded();
    run.wrote(&format!("{{{unseen}, x=(long double)2.50000000000000000000000000000000e-01}}"));
}

#[test]
fn a_box_with_state_runs_one_call_at_a_time_in_all_its_places() {
    let boxes = "#include <unistd.h>\n#include \"C4SNet.h\"\nstatic int inside;
        void *free(void *hnd, int n) {
            n += inside++; usleep(2); C4SNetOut(hnd, 1, n); C4SNetOut(hnd, 1, n); inside--;
            return hnd;
        }";
    let network = "box free((<n>) -> (<n>)); net top connect free .. (free !! <n>) .. free;";
    let program = Project::new(network).with_source("free.c", boxes).build(Target::MicroGrid, &[]);
    for job in program.on_each_width() {
        job.run(&numbers(0..200)).succeeded().wrote(&numbers((0..1600).map(|n| n / 8)));
    }
}

#[test]
fn the_same_fields_are_shared_by_many_threads() {
    let project = connect("count .. uneven .. [{<n>, f} -> {<n>, g=f}; {<n>, f}]");
    let expected = lines(0..200, |n| {
        format!("{{f=(int)5, <n={n}>, r=(int)6}}\n{{g=(int)5, <n={n}>, r=(int)6}}")
    });
    for job in project.build(Target::MicroGrid, &[]).on_each_width() {
        job.run("{<count=200>, f=5, r=6}").succeeded().wrote_in_any_order(&expected);
    }
}

/// One thread may run a loop that holds few records, but not while its cell is still busy with many.
#[test]
fn a_few_records_do_not_overtake_a_burst_in_a_loop_with_a_cell() {
    let program = build(
        r"gusts .. (copy .. [{<n>} -> if <n % 2 == 0> then {<a=n>} else {<b=n>}] .. [| {<a>}, {<b>} |] * {<a>, <b>}
          .. [{<a>, <b>} -> if <a < 0> then {<n=a>} else {<a>, <d=b-a>}]) \ {<n>}",
    );
    for (size, us) in [(200, 5), (2000, 30)] {
        let expected = lines(0..10 * (size + 20), |pair| format!("{{<a={}>, <d=1>}}", 2 * pair));
        for cores in [1, 4, 16] {
            let input = format!("{{<gusts=20>, <size={size}>, <us={us}>}}");
            program.on(cores).run(&input).succeeded().wrote(&expected);
        }
    }
}
