//! Lints many modules and simulates them side by side, with one build by Verilator.
//!
//! It knows only what the manual says of the ports, and shares no code with `snetc run`.

use std::fmt::Write;
use std::fs;

use snet_net::{LabelData, LabelKind};
use snet_tests::harness::{Job, scratch};
use snet_tests::path;
use snet_tests::record::{Record, Value};

/// What a module gets before a reset.
pub enum Prelude {
    /// The reset follows the last of these records at once, in mid-stream.
    Cut(Vec<Record>),
    /// The reset follows the fault that this stream causes, or else its end.
    Faulty(Vec<Record>),
}

/// One module under test, with its input and the behaviour of its source and sink.
pub struct Lane {
    /// The module's name, which must be unique among the lanes.
    pub name: String,
    pub design: String,
    pub prelude: Option<Prelude>,
    /// The streams of input, which are sent one after another without a reset.
    pub streams: Vec<Vec<Record>>,
    /// `in_last` comes in a transfer of its own, and not with the last record.
    pub ends_apart: bool,
    /// The percentages of clock cycles in which the source and the sink stall.
    pub stalls: [u32; 2],
    /// The sink raises `ready` only after it has seen `valid`.
    pub sink_waits: bool,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// The output of each stream that has ended, in the text format.
    pub streams: Vec<String>,
    /// The output of the stream that has not ended.
    pub unfinished: String,
    /// The design's comment on the cause, if `fault` rose.
    pub fault: Option<String>,
    pub overflows: bool,
    /// The clock cycle of each transfer into the module, and out of it.
    pub taken: Vec<u32>,
    pub given: Vec<u32>,
    /// What has preceded the reset.
    pub prelude: Option<Box<Trace>>,
}

struct Tag {
    label: LabelData,
    width: u32,
    value: String,
    presence: String,
}

impl Lane {
    /// The heading declares each tag's value, and its presence bit on the next line.
    fn tags(&self, side: &str) -> Vec<Tag> {
        let heading = self.design.split_once("\n);").expect("the module has a heading").0;
        let ports = Vec::from_iter(heading.lines().filter(|line| line.contains("put ")));
        let name = |line: &str| line.rsplit(' ').next().unwrap().trim_end_matches(',').to_owned();
        let tag = |pair: &[&str]| {
            let top: u32 = pair[0].split_once('[')?.1.split_once(':')?.0.parse().ok()?;
            let (value, presence) = (name(pair[0]), name(pair[1]));
            let stem = value.strip_prefix(side)?.strip_prefix('_')?;
            let long = |prefix| stem.strip_prefix(prefix)?.strip_suffix("_value");
            let label = match long("_btag_") {
                Some(name) => LabelData { name: name.into(), kind: LabelKind::BindingTag },
                None => {
                    LabelData { name: long("_tag_").unwrap_or(stem).into(), kind: LabelKind::Tag }
                }
            };
            Some(Tag { label, width: top + 1, value, presence })
        };
        ports.windows(2).filter_map(tag).collect()
    }

    fn script(&self) -> String {
        const LAST: u32 = 1;
        const RESET: u32 = 2;
        let (tags, none, mut transfers) = (self.tags("in"), Record::default(), Vec::new());
        let mut add = |stream: &[Record], ends: &[u32]| {
            transfers.extend(stream.iter().map(|record| (0, record.clone())));
            for &end in ends {
                match stream.last() {
                    Some(last) if end == LAST && !self.ends_apart && *last != none => {
                        transfers.last_mut().unwrap().0 = LAST
                    }
                    _ => transfers.push((end, none.clone())),
                }
            }
        };
        match &self.prelude {
            Some(Prelude::Cut(stream)) => add(stream, &[RESET]),
            Some(Prelude::Faulty(stream)) => add(stream, &[LAST, RESET]),
            None => {}
        }
        self.streams.iter().for_each(|stream| add(stream, &[LAST]));
        let ([source, sink], waits) = (self.stalls, u32::from(self.sink_waits));
        let (inputs, outputs, count) = (tags.len(), self.tags("out").len(), transfers.len());
        let mut script = format!("{inputs} {outputs} {source} {sink} {waits} {count}\n");
        for (kind, record) in transfers {
            let has_port = |label: &LabelData| tags.iter().any(|tag| tag.label == *label);
            assert!(record.0.keys().all(has_port), "{} has no ports for {record}", self.name);
            script += &kind.to_string();
            for tag in &tags {
                script += &match record.0.get(&tag.label) {
                    Some(&Value::Tag(value)) => format!(" 1 {}", value as u64),
                    _ => " 0 0".to_owned(),
                };
            }
            script += "\n";
        }
        script
    }

    fn note(&self, trace: &mut Trace, outputs: &[Tag], cycle: u32, event: &str, words: &[u64]) {
        match event {
            "in" => trace.taken.push(cycle),
            "out" => {
                let present = outputs.iter().zip(words[1..].chunks(2)).filter(|it| it.1[0] == 1);
                let record = Record(
                    present
                        .map(|(tag, it)| (tag.label.clone(), Value::Tag(it[1] as i64)))
                        .collect(),
                );
                if words[0] == 0 || !record.0.is_empty() {
                    writeln!(trace.unfinished, "{record}").unwrap();
                }
                trace
                    .streams
                    .extend((words[0] == 1).then(|| std::mem::take(&mut trace.unfinished)));
                trace.given.push(cycle);
            }
            "fault" | "overflow" => {
                let start = format!("// cause {}: ", words[0]);
                let comment = self.design.lines().find_map(|line| line.strip_prefix(&start));
                trace.fault = Some(comment.expect("the design lists the cause").to_owned());
                trace.overflows = event == "overflow";
            }
            "reset" => {
                *trace =
                    Trace { prelude: Some(Box::new(std::mem::take(trace))), ..Trace::default() }
            }
            _ => {
                let breach = match event {
                    "unstable" => "changes its output before it is taken",
                    "continues" => "is ready or valid after a fault",
                    "forgets" => "changes `fault`, `overflow` or `cause` before a reset",
                    "alarms" => "shows `overflow` or `cause` without `fault`",
                    _ => event,
                };
                panic!("{} {breach}, in cycle {cycle}", self.name)
            }
        }
    }
}

fn top_module(lanes: &[&Lane]) -> String {
    let (mut body, mut counts) = (String::new(), [0, 0]);
    for (index, lane) in lanes.iter().enumerate() {
        let control =
            "rst in_valid in_ready in_last out_valid out_ready out_last fault overflow cause";
        let mut ports =
            Vec::from_iter(control.split(' ').map(|it| format!(".{it}({it}[{index}])")));
        for (side, count) in ["in", "out"].into_iter().zip(&mut counts) {
            for Tag { width, value, presence, .. } in lane.tags(side) {
                let word = format!("{side}_value[{count}]");
                ports.push(format!(".{presence}({side}_present[{count}])"));
                if side == "in" {
                    ports.push(format!(".{value}({word}[{}:0])", width - 1));
                } else {
                    ports.push(format!(".{value}(out{count})"));
                    writeln!(body, "wire signed [{}:0] out{count};", width - 1).unwrap();
                    writeln!(body, "assign {word} = 64'(out{count});").unwrap();
                }
                *count += 1;
            }
        }
        let ports = ports.join(", ");
        writeln!(body, "\\{} lane{index} (.clk(clk), {ports});", lane.name).unwrap();
    }
    let ([inputs, outputs], n) = (counts, lanes.len());
    format!(
        "/* verilator lint_off UNUSED */
        module bench (
          input clk, rst [{n}], in_valid [{n}], in_last [{n}], out_ready [{n}], in_present [{inputs}],
          input [63:0] in_value [{inputs}],
          output in_ready [{n}], out_valid [{n}], out_last [{n}], fault [{n}], overflow [{n}],
          output out_present [{outputs}],
          output [31:0] cause [{n}],
          output [63:0] out_value [{outputs}]
        );\n{body}endmodule\n"
    )
}

pub fn simulate(lanes: &[&Lane]) -> Vec<Trace> {
    let folder = scratch();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    write("designs.v", lanes.iter().map(|lane| &*lane.design).collect());
    write("bench.sv", top_module(lanes));
    let verilator = |flags: &str| {
        // Merging conditions takes a third of Verilator's time on so many modules.
        let job =
            Job::new("verilator").arg("-fno-merge-cond").args(flags.split(' ')).arg("designs.v");
        job.arg(super::box_modules()).in_folder(folder.path())
    };
    // Each design is a top module here, as it is for a user who lints it alone.
    let lint = verilator("--lint-only -Wall -Wno-MULTITOP").run("").succeeded();
    assert_eq!(lint.stderr, "");
    let build =
        verilator("--cc --exe --build --top-module bench --output-split 0 bench.sv").args([
            "-MAKEFLAGS",
            "OPT_FAST=-O0 OPT_SLOW=-O0 OPT_GLOBAL=-O0",
            "-CFLAGS",
            "-Wall -Wextra",
        ]);
    let build = build.arg(path("c/verilog/bench.cpp")).run("").succeeded();
    // The C++ that Verilator writes has warnings of its own.
    assert!(!build.stderr.contains("bench.cpp"), "{build}");

    let script: String = lanes.iter().map(|lane| lane.script()).collect();
    let run = Job::new(folder.path().join("obj_dir/Vbench")).run(&script).succeeded();
    let outputs = Vec::from_iter(lanes.iter().map(|lane| lane.tags("out")));
    let mut traces = Vec::from_iter(lanes.iter().map(|_| Trace::default()));
    for line in run.stdout.lines() {
        let words = Vec::from_iter(line.split(' '));
        let (index, cycle): (usize, _) = (words[0].parse().unwrap(), words[1].parse().unwrap());
        let numbers = Vec::from_iter(words[3..].iter().map(|word| word.parse().unwrap()));
        lanes[index].note(&mut traces[index], &outputs[index], cycle, words[2], &numbers);
    }
    traces
}
