//! A quick run of random networks, and the regression cases in `found`.

use std::ops::Range;
use std::time::Duration;

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::random::{
    self, Campaign, Census, Complaint, Event, Failure, Oracle, Repertoire, Report, Setup, Trial,
    Unfit,
};
use snet_tests::{Dialect, analyse, path};

use crate::support::lines;

/// Each must occur in a tenth of the networks.
const COMMON: [&str; 13] = [
    "fixed sequence",
    "partial order",
    "box",
    "initialiser",
    "binding tag",
    "synchrocell",
    "choice",
    "star",
    "feedback",
    "split",
    "deterministic combinator",
    "hidden label",
    "parameters",
];

/// So many different constructs must occur whose names begin like this.
const GROUPS: [(&str, usize); 16] = [
    ("fault: ", 6),
    ("box: ", 5),
    ("boxes in a row", 1),
    ("observer", 1),
    ("fold: ", 8),
    ("fold body: ", 3),
    ("split on a field", 1),
    ("array field", 1),
    ("record: ", 2),
    ("input: 100 ", 1),
    ("long loop: ", 4),
    ("nested deterministic", 1),
    ("state along a star", 2),
    ("state around a feedback", 1),
    ("state step: ", 8),
    ("state: ", 12),
];

#[test]
fn random_networks_agree_with_the_interpreter() {
    let census = cover(Dialect::Standard, 140, &[]);
    for (group, size) in GROUPS {
        let found = census.keys().filter(|what| what.starts_with(group)).count();
        assert_eq!(found, size, "too narrow in `{group}`: {census:#?}");
    }
}

#[test]
fn classic_networks_agree_with_the_interpreter() {
    cover(Dialect::Classic, 50, &["merging synchrocell", "box with mappings"]);
}

/// The common constructs, and some more, must each occur in a tenth of the networks.
fn cover(dialect: Dialect, networks: usize, more: &[&str]) -> Census {
    let census = check(Target::Native, dialect, 0..networks as u64);
    for &what in COMMON.iter().chain(more) {
        assert!(census.get(what) >= Some(&(networks / 10)), "too few of `{what}`: {census:#?}");
    }
    census
}

fn check(target: Target, dialect: Dialect, seeds: Range<u64>) -> Census {
    // The runtime may be a debug build, and shares the machine with the other tests.
    let timeout = Duration::from_secs(120);
    let (mut census, mut failed) = (Census::new(), Vec::new());
    Campaign { timeout, ..Campaign::new(target, dialect, seeds) }.run(|event| match event {
        Event::Failed(failure) => failed.push(failure.seed),
        Event::Shrunk(failure) => panic!("the seeds {failed:?} failed\n{failure}"),
        Event::Checked(_, counts) => {
            counts.into_iter().for_each(|(what, n)| *census.entry(what).or_default() += n);
        }
    });
    census
}

/// The interpreter shares the front end, so it would not notice a wrong reading of a spelling.
#[test]
fn a_network_without_synchrocells_means_the_same_in_both_dialects() {
    let samples = (0..).map(|seed| random::draw(seed, Dialect::Standard));
    for standard in samples.filter(|sample| !sample.source("top").contains("[|")).take(40) {
        let classic = random::Sample { dialect: Dialect::Classic, ..standard.clone() };
        let [expected, found] = [&standard, &classic].map(|sample| {
            let module = analyse(Project::new(&sample.source("top")).network()).unwrap();
            Oracle::new(&module, &sample.input.concat())
        });
        assert_eq!(found, expected, "{}", classic.source("top"));
    }
}

/// The interpreter shares the front end, so it would not notice a wrong substitution of arguments.
#[test]
fn a_network_means_the_same_through_generic_nets() {
    let mut kinds = ["part0", "<any_tag>", "{any_field}", "int any_number"].map(|kind| (kind, 0));
    for (seed, dialect) in (0..60).zip([Dialect::Standard, Dialect::Classic].into_iter().cycle()) {
        let sample = random::draw(seed, dialect);
        let sources = [None, Some(seed)]
            .map(|generic| random::Sample { generic, ..sample.clone() }.source("top"));
        let [expected, found] = sources.each_ref().map(|source| {
            let module = analyse(Project::new(source).network());
            Oracle::new(&module.unwrap_or_else(|it| panic!("{it}{source}")), &sample.input.concat())
        });
        assert_eq!(found, expected, "{}", sources[1]);
        kinds
            .iter_mut()
            .for_each(|(kind, count)| *count += usize::from(sources[1].contains(*kind)));
    }
    assert!(kinds.iter().all(|&(_, count)| count >= 10), "{kinds:?}");
}

#[test]
fn random_networks_agree_with_the_interpreter_on_the_microgrid() {
    check(Target::MicroGrid, Dialect::Standard, 0..30);
}

#[test]
fn classic_networks_agree_with_the_interpreter_on_the_microgrid() {
    check(Target::MicroGrid, Dialect::Classic, 0..10);
}

/// The input's records are separated by spaces.
fn trial(source: &str, input: &str) -> Result<Trial, Unfit> {
    Trial::of_text(source, input.replace("} ", "}\n") + "\n", Repertoire::Native)
}

#[test]
fn several_states_race_only_behind_a_free_choice() {
    let step = "[{<s>, <x>} -> {<s=s*31+x>}; {<o=s>}]";
    let idiom = |choice| {
        format!("net top connect ([| {{<s>}}, {{<x>}} |] .. ([] {choice} {step})) * {{<o>}};")
    };
    let late = "{<x=1>} {<x=2>} {<s=1>} {<x=3>}";
    let several = "{<s=1>} {<x=1>} {<s=2>} {<x=2>} {<x=3>}";
    let outputs = |trial: Trial| trial.expected.oracle.outputs().concat();
    assert_eq!(trial(&idiom("|"), late).map(outputs).unwrap(), "{<o=1>}{<o=32>}{<o=994>}");
    assert_eq!(trial(&idiom("||"), several).map(outputs).unwrap(), "{<o=1>}{<o=32>}{<o=2>}");
    assert_eq!(trial(&idiom("|"), several).err(), Some(Unfit::Racy));
}

#[test]
fn a_faulty_run_must_name_its_fault_and_finish_the_input_that_it_accepted() {
    let source = "box stumble0((<t>) -> (<t>));\nnet top connect\nstumble0;";
    let mut trial = trial(source, "{<t=1>} {<t=0>} {<t=2>} {<t=3>}").unwrap();
    let mut allows = |accepted, values: &[i32], fault| {
        let output = lines(values, |t| format!("{{<t={t}>}}"));
        trial
            .judge(&Report { output: &output, accepted, fault, errors: None, observed: "" })
            .is_ok()
    };
    let fault = Some("net.snet:3:1: box `stumble0` emitted variant 2 for the record {<t=0>}");
    assert!(allows(4, &[1, 2, 3], fault));
    assert!(allows(2, &[1], fault));
    assert!(!allows(3, &[1], fault), "an accepted record is lost");
    assert!(!allows(2, &[1, 2], fault), "a refused record is processed");
    assert!(!allows(1, &[1], fault), "the faulty record was never accepted");
    assert!(!allows(1, &[1], None), "the input closes without a fault");
    assert!(!allows(4, &[1, 2, 3], None));
    assert!(!allows(4, &[1, 2, 3], Some("net.snet:3:1: division by zero for the record {<t=0>}")));
    assert!(!allows(4, &[1, 2, 3], Some("net.snet:2:1: wrong variant for the record {<t=0>}")));
}

#[test]
fn a_run_that_keeps_going_must_list_each_fault_once() {
    let source = "box balk0((<t>) -> (<t>));\nnet top connect\nbalk0;";
    let mut trial = trial(source, "{<t=0>} {<t=1>} {<t=0>}").unwrap();
    let mut allows = |errors: String, fault| {
        let errors = Some(&*errors);
        trial.judge(&Report { output: "{<t=1>}", accepted: 3, fault, errors, observed: "" }).is_ok()
    };
    let line = r#"{"error":"box `balk0` failed for the record","at":"n.snet:3:1","record":{}}"#;
    let times = |count| lines(0..count, |_| line.into());
    assert!(allows(times(2), None));
    assert!(!allows(times(1), None) && !allows(times(3), None));
    assert!(!allows(times(2).replace("3:1", "2:1"), None));
    assert!(!allows(times(2), Some("n.snet:3:1: box `balk0` failed for the record {<t=0>}")));
}

#[test]
fn a_division_by_zero_is_due_only_if_a_box_takes_the_quotient() {
    let source = |rest| {
        format!("box change0((<t>) -> (<t>)); net top connect [{{<t>}} -> {{<t=1/t>}}] .. {rest};")
    };
    assert!(trial(&source("change0"), "{<t=0>}").is_ok());
    let overwritten = source("[{<t>} -> {<t=1>}] .. change0");
    assert_eq!(trial(&overwritten, "{<t=0>}").err(), Some(Unfit::Faulty));
}

#[test]
fn an_observer_must_report_each_record_once() {
    let source = r#"<metadata><box name="change0"><observer/><observer_file value="observed.xml"/>
        <observer_type value="before"/><observer_data value="tagvalues"/></box></metadata>
        box change0((<t>) -> (<t>)); net top connect change0;"#;
    let mut trial = trial(source, "{<t=1>} {<t=2>}").unwrap();
    let output = trial.expected.oracle.outputs().join("\n");
    let mut allows = |side: &str, values: &[i32]| {
        let observed = lines(values, |t| {
            let record = format!(r#"<record type="data" ><tag label="t" >{t}</tag></record>"#);
            format!(r#"<observer position="change0" type="{side}" >{record}</observer>"#)
        });
        let report =
            Report { output: &output, accepted: 2, fault: None, errors: None, observed: &observed };
        trial.judge(&report).is_ok()
    };
    assert!(allows("before", &[2, 1]));
    assert!(!allows("after", &[1, 2]));
    for wrong in [&[1][..], &[1, 2, 2], &[1, 3]] {
        assert!(!allows("before", wrong), "{wrong:?}");
    }
}

/// Each box aborts if its calls overlap. A cap of 5 makes them overlap, which shows that this check
/// works.
#[test]
fn capped_and_exclusive_boxes_notice_calls_that_overlap() {
    for (name, input) in [("single0", "<t>, <k>"), ("alone0", "<t>")] {
        let source = format!(
            r#"<metadata><box name="{name}"><concurrency value="5"/></box></metadata>
            box {name}(({input}) -> (<t>)); net top connect {name} ! <t>;"#
        );
        let folder = scratch();
        let input = lines(0..200, |t| format!("{{<k=0>, <t={t}>}}"));
        std::fs::write(folder.path().join("net.snet"), source).unwrap();
        std::fs::write(folder.path().join("input.txt"), input).unwrap();
        let complaint = random::rerun(folder.path()).unwrap_err();
        assert!(complaint.text.contains(&format!("box {name} has more calls")), "{complaint}");
    }
}

#[test]
fn a_kept_case_runs_with_the_setup_that_failed() {
    let (folder, sample) = (scratch(), random::draw(0, Dialect::Standard));
    // No run starts with so many workers, so only this setup fails.
    let setup = Some(Setup { level: 1, workers: 5000, stress: Some(77) });
    let complaint = Complaint { setup, text: String::new() };
    Failure { seed: 0, sample, complaint }.keep(folder.path()).unwrap();
    assert_eq!(random::rerun(folder.path()).unwrap_err().setup, setup);
}

macro_rules! case {
    ($test:ident, $folder:literal) => {
        #[test]
        fn $test() {
            rerun($folder);
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/found.rs"));

fn rerun(name: &str) {
    random::rerun(&path("found").join(name)).unwrap_or_else(|complaint| panic!("{complaint}"));
}
