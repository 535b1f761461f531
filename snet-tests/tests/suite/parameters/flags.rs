//! `-p`, `-h`, and records that carry a parameter.

use snet_tests::harness::{Project, Target, scratch, snetc};
use snet_tests::interpreter::{self, Boxes, Fault};
use snet_tests::record::Record;

use super::{on_each_target, with_table};
use crate::builds::TARGETS;

const NETWORK: &str = r#"tag long big, b; tag double tol, t; field double[] weights; field short port; field char[] name;
param <level = 6>; param <big = 1>; param <tol = 0.5>;
param path; param weights; param port; param name = "none";
net top connect [{} -> {<l = level>, <b = big>, <t = tol>, p = path, w = weights, o = port, m = name}];"#;

const REQUIRED: [&str; 3] = ["path=a.csv", "weights=1,2.5", "port=80"];

#[test]
fn each_parameter_is_parsed_to_its_type() {
    let folder = scratch();
    let file = folder.path().join("weights.bin");
    std::fs::write(&file, 1.5f64.to_le_bytes()).unwrap();
    let [path, weights] = ["path", "weights"].map(|name| format!("{name}=@{}", file.display()));
    on_each_target(&Project::new(NETWORK), |job| {
        let defaults =
            r#"{<b=1>, <l=6>, m="none", o=(short)80, p="a.csv", <t=0.5>, w=(double[2])1.0,2.5}"#;
        job(&REQUIRED).run("{}").succeeded().wrote(defaults);
        for (flags, parts) in [
            (["level=-9", "big=17000000001", "tol=2"], ["<l=-9>", "<b=17000000001>", "<t=2.0>"]),
            (
                ["path=(int[2])3,4", "weights=[]", "name=(draft) a=b"],
                ["p=(int[2])3,4", "w=(double[0])", r#"m="(draft) a=b""#],
            ),
            (["path=12", "weights=(int)3", "name="], [r#"p="12""#, "w=(double[1])3.0", r#"m="""#]),
            (
                [&path, &weights, "<level>=7"],
                [r#"p="\x00\x00\x00\x00\x00\x00\xf8?""#, "w=(double[1])1.5", "<l=7>"],
            ),
        ] {
            let run = job(&[REQUIRED, flags].concat()).run("{}").succeeded();
            assert!(parts.iter().all(|part| run.stdout.contains(part)), "{run}");
        }
    });
}

#[test]
fn a_missing_unknown_or_ill_typed_parameter_is_a_usage_error() {
    on_each_target(&Project::new(NETWORK), |job| {
        let missing = job(&REQUIRED[1..]).run("{}").exited(2).wrote("");
        missing.said("net.snet:3:7: the parameter `path` has no value").said("`-p path=TEXT`");
        for (flag, message) in [
            ("levl=1", "has no parameter `levl`; it takes `level`, `big`,"),
            ("level", "`-p` takes NAME=VALUE"),
            ("level=high", "write `-p level=INT`"),
            ("level=1>,<big=2", "net.snet:2:8: the parameter `<level>`"),
            ("level=2.5", "is an int, which cannot hold 2.5"),
            ("port=70000", "write `-p port=SHORT`"),
            ("port=1,2", "is declared as short"),
            ("weights=1,x", "write `-p weights=DOUBLE,...`"),
            ("path=(int[2])1", "the parameter `path`"),
            ("path=@absent.bin", "cannot read absent.bin"),
        ] {
            job(&[&REQUIRED[..], &[flag]].concat()).run("{}").exited(2).wrote("").said(message);
        }
    });
}

#[test]
fn the_help_lists_the_parameters() {
    let project = with_table(r#"param path; param mode = "fast"; net top connect look;"#);
    let help = project.build(Target::Native, &[]).on(1).arg("-h").run("").succeeded();
    let listed = "Parameters:
  -p records=INT  default: 1
  table           made by box `load`
  -p path=TEXT    required
  -p mode=TEXT    default: \"fast\"\n";
    assert!(help.stdout.contains(listed) && help.stderr.is_empty(), "{help}");
}

const ADD: &str = "param <level>; net top connect [{<n>} -> {<n = n + level>}];";

#[test]
fn an_input_record_that_carries_a_parameter_is_a_fault() {
    let input = "{<n=1>, level=(int)2}\n{<n=1>, <level=2>}";
    on_each_target(&Project::new(ADD), |job| {
        let run = job(&["level=5"]).run(input).exited(1).wrote("{level=(int)2, <n=6>}");
        run.said("line 2").said("`<level>` of the record").said("is a parameter");
    });
    let module = snet_tests::analyse(Project::new(ADD).network()).unwrap();
    let records = Record::from_text(&format!("{{<level=5>}}\n{input}"));
    let run =
        interpreter::run_with(&module, &Boxes::load(&[]), (&records[0], &records[1..]), 0, 100);
    assert_eq!(run.faults, [Fault::RefusedInput]);
    assert_eq!(run.outputs, Record::from_text("{level=(int)2, <n=6>}"));
}

#[test]
fn snetc_run_passes_parameters_on() {
    let project = Project::new(ADD);
    for target in TARGETS {
        let job = snetc().arg("run").args(target.compiler_flags()).arg(project.network());
        job.args(["--", "-p", "level=4"]).run("{<n=1>}").succeeded().wrote("{<n=5>}");
    }
}

#[test]
fn a_declared_field_checks_the_parameter_that_it_is_set_to() {
    let project = Project::new("field int one; param any; net top connect [{} -> {one = any}];");
    on_each_target(&project, |job| {
        job(&["any=(int)1"]).run("{}").succeeded().wrote("{one=(int)1}");
        job(&["any=1"]).run("{}").exited(1).said("`one` is declared as int");
    });
}
