//! Boxes in SaC, with the real `sac2c`.

use std::fs;
use std::sync::LazyLock;

use snet_tests::harness::{Job, Program, Project, Target, scratch};
use snet_tests::{example, path, read};

/// The module that another one needs comes last.
static ARRAYS: LazyLock<Program> = LazyLock::new(|| {
    let files = ["arrays.snet", "arrays.sac", "helper.sac"].map(|it| path("tests/sac").join(it));
    Project::of_files(files).build(Target::Native, &["-DSTEP=1000"])
});

fn on_every_machine(input: &str, output: &str) {
    for job in [ARRAYS.on(1), ARRAYS.on(8), ARRAYS.on(2).under_valgrind()] {
        job.run(input).succeeded().wrote_in_any_order(output);
    }
}

#[test]
fn the_example_draws_what_a_plain_loop_does() {
    let files =
        ["mandelbrot.snet", "fractal.sac", "ends.c"].map(|it| example("mandelbrot").join(it));
    let program = Project::of_files(files).build(Target::Native, &[]);
    let picture = |width: u32, height: u32, depth: usize| {
        let cell = |row: u32, column: u32| {
            let cx = -2.1 + 2.8 * (f64::from(column) + 0.5) / f64::from(width);
            let cy = -1.2 + 2.4 * (f64::from(row) + 0.5) / f64::from(height);
            let orbit = std::iter::successors(Some((0.0, 0.0)), |&(x, y): &(f64, f64)| {
                Some((x * x - y * y + cx, 2.0 * x * y + cy))
            });
            let steps = orbit.take(depth).position(|(x, y)| x * x + y * y > 4.0).unwrap_or(0);
            char::from(b"@....::--==++*"[steps.min(13)])
        };
        String::from_iter(
            (0..height)
                .flat_map(|row| (0..width).map(move |column| cell(row, column)).chain(['\n'])),
        )
    };
    for job in [program.on(1), program.on(8), program.on(8).under_valgrind()] {
        job.args(["--to", "lines"])
            .run("{<width=301>, <height=202>, <depth=100>}")
            .succeeded()
            .wrote(&picture(301, 202, 100));
    }
    assert!(read(&example("mandelbrot").join("README.md")).contains(&picture(64, 15, 200)));
}

#[test]
fn an_array_stays_where_it_is_through_an_update_and_a_reshape() {
    ARRAYS
        .on(1)
        .run(&"{<#moves>, <n=5>}\n{<#moves>, <n=500>}\n".repeat(20))
        .succeeded()
        .wrote(&"{<copies=0>}\n".repeat(40));
    assert!(ARRAYS.diagnostics.contains("`SACdefaultmap` is ignored for `kinds`"));
}

#[test]
fn a_write_is_not_seen_by_the_records_that_share_the_field() {
    on_every_machine(&"{<#shared>, <n=10>}\n".repeat(300), &"{<x=5950>, <y=4950>}\n".repeat(900));
    on_every_machine("{<#twice>, <n=10>}", "{<x=4950>, <y=4950>}");
}

#[test]
fn a_write_is_not_seen_by_earlier_outputs_or_by_a_fold() {
    let counted = String::from_iter((1..=3000).map(|x| format!("{{<x={x}>}}\n")));
    on_every_machine("{<#count>, <n=3000>, <length=100>}", &counted);
    let input = "{<#fold>, start=(int[1])5, <x=1>}\n{<#fold>, start=(int[1])0, <x=2>}";
    on_every_machine(input, "{a=(int[1])6}\n{a=(int[1])7}\n{s=(int[1])5}");
}

#[test]
fn a_long_call_does_not_keep_its_outputs() {
    let (run, usage) = ARRAYS.on(2).measure("{<#count>, <n=2000>, <length=250000>}");
    assert_eq!(run.succeeded().stdout.lines().count(), 2000);
    assert!(usage.peak_megabytes < 200.0, "{} MB", usage.peak_megabytes);
}

#[test]
fn every_element_type_shape_and_kind_of_tag_passes() {
    let shapes = |ty: &str, one: &str| {
        ["".to_owned(), "[1]".to_owned(), "[1][1][1]".to_owned()]
            .map(|it| format!("({ty}{it}){one}"))
    };
    let same = ["short", "unsigned short", "unsigned int", "unsigned long", "long", "int"]
        .map(|ty| shapes(ty, "7"))
        .concat();
    let same = [
        same,
        [
            shapes("float", "0.5"),
            shapes("double", "0.5"),
            shapes("char", "\"a\""),
            shapes("unsigned char", "\"\\x01\""),
        ]
        .concat(),
    ];
    let same = same
        .concat()
        .into_iter()
        .chain(["(int[3][0])".to_owned(), "(double[0])".to_owned()])
        .map(|it| ("same", it));
    let other = [
        shapes("unsigned char", "\"\\xff\""),
        shapes("char", "\"\\x80\""),
        shapes("long", "-1"),
        shapes("unsigned long", "1"),
    ];
    let (input, plain): (String, String) = same
        .chain(other.concat().into_iter().map(|it| ("other", it)))
        .map(|(test, value)| (format!("{{<#{test}>, a={value}}}\n"), format!("{{a={value}}}\n")))
        .unzip();
    let identity = Project::new("net top connect [];").build(Target::Native, &[]);
    on_every_machine(&input, &identity.on(1).run(&plain).succeeded().stdout);
    on_every_machine(
        "{<#tags>, <i=-3>, <l=5000000000>, <d=0.25>}",
        "{<d=0.5>, <e=-3.0>, <i=-6>, <l=10000000000>, <x=0>}",
    );
}

#[test]
fn user_defined_types_pass_as_their_elements_or_as_pointers() {
    on_every_machine(
        "{<#pairs>, a=(double[2][2])1,2,3,4}",
        "{a=(double[2][2])1.0,2.0,3.0,4.0, b=(double[2][2])3.0,4.0,1.0,2.0}",
    );
    on_every_machine("{<#cell>, <n=7>}", "{<n=7>}");
    ARRAYS
        .on(1)
        .run("{<#pairs>, a=(int[1][2])1,2}")
        .exited(1)
        .said("the SaC function takes helper::pair");
}

#[test]
fn an_external_function_may_free_an_array_and_a_box_may_be_called_free() {
    on_every_machine("{<#consume>, <n=50>}", "{<x=1>}");
}

#[test]
fn a_mistake_costs_only_its_record() {
    let mistakes = [
        ("<how=1>, a=(int[2])1,2", "SNet::out names variant 2, but the box has 1"),
        ("<how=2>, a=(int[2])1,2", "variant 1 needs 2 values, but SNet::out gives 1"),
        ("<how=3>, a=(int[2])1,2", "SNet::out needs wrap(array) for `a`"),
        ("<how=-5>, a=(int[2])1,2", "without a negative extent"),
        ("<how=4>, a=(int[2])1,2", "SNet::out needs an int for `<x>`"),
        ("<how=0>, a=(int[3])1,2,3", "No appropriate instance"),
        ("<how=0>, a=0.5", "has elements of type double, but the SaC function takes int"),
        ("<how=0>, a=null", "`a` is NULL"),
    ];
    let input = String::from_iter(mistakes.map(|(labels, _)| format!("{{<#wrong>, {labels}}}\n")));
    let input = input + "{<#same>, a=(unsigned char)\"\\x02\"}\n{<#wrong>, <how=9>, a=(int[2])1,2}";
    ARRAYS.on(1).run("{<#wrong>, <how=5>, a=(int[2])1,2}").exited(1).said("needs wrap(array)");
    let folder = scratch();
    let errors = folder.path().join("errors");
    ARRAYS.on(2).arg("--errors").arg(&errors).run(&input).exited(1).wrote("{a=(int[2])1,2, <x=9>}");
    let errors = fs::read_to_string(errors).unwrap();
    for cause in mistakes.map(|(_, cause)| cause).into_iter().chain(["holds 2, which is no bool"]) {
        assert_eq!(errors.matches(cause).count(), 1, "{cause} in {errors}");
    }
}

const INCREMENT: &str = "module m; export all;\nvoid f(SNet::SNet &hnd, int n) { SNet::out(hnd, 1, _add_SxS_(n, 1)); }\n";

fn small(module: &str) -> Project {
    Project::new("net top { box f((<n>) -> (<n>)); } connect f;").with_source("m.sac", module)
}

#[test]
fn what_cannot_be_called_is_refused_with_its_cause() {
    for (module, cause) in [
        (INCREMENT.replace("void f", "void g"), "void f(SNet::SNet &hnd, int n)"),
        (INCREMENT.replace("_add_SxS_", "missing"), "m.sac:2:"),
        (INCREMENT.replace("int n", "double n").replace("1)", "1d)"), "takes `<n>` as `double`"),
        (INCREMENT.replace("{ ", "{ StdIO::printf(\"x\"); "), "may export no function that prints"),
    ] {
        small(&module)
            .compiler(Target::Native, &["--interface", "SAC4SNet", "-o", "/dev/null"])
            .run("")
            .exited(1)
            .said(cause);
    }
}

#[test]
fn a_source_as_another_system_saves_it_works_also_with_checks_and_ranks() {
    let saved = format!("\u{feff}{}", INCREMENT.replace('\n', "\r\n"));
    let project = Project::new("net top { box f((<n>) -> (<n>)); } connect f;")
        .with_source("it's $(a) name.sac", &saved);
    for flags in [&["--check-boxes"][..], &["-distrib", "mpi"]] {
        let program =
            project.build(Target::Native, &[&["--interface", "SAC4SNet"], flags].concat());
        program.on(2).run("{<n=1>}").succeeded().wrote("{<n=2>}");
    }
}

#[test]
fn a_saved_module_replaces_the_running_one() {
    let project = small(INCREMENT);
    let watch = Job::new(snet_tests::harness::snetc_path()).args([
        "run",
        "--watch",
        "--interface",
        "SAC4SNet",
    ]);
    let mut run = watch.arg(project.network()).args(project.boxes()).start();
    for step in ["1", "10", "100"] {
        fs::write(&project.boxes()[0], INCREMENT.replace("1))", &format!("{step}))"))).unwrap();
        while {
            run.send("{<n=0>}");
            run.receive()
        } != format!("{{<n={step}>}}")
        {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }
    run.finish().succeeded();
}
