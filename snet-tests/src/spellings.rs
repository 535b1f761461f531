//! Other ways to write the workloads that keep state, which should cost about the same.

use crate::harness::Project;
use crate::workload::Workload;

/// A piece of a workload's source, and what replaces it.
type Edit = (&'static str, &'static str);

pub struct Spelling {
    pub workload: &'static str,
    pub name: &'static str,
    edits: &'static [Edit],
    /// The kinds of its stations on the native target, between the entry and the output.
    pub stations: &'static str,
}

impl Spelling {
    pub fn project(&self) -> Project {
        let workload = Workload::named(self.workload);
        let source = self.edits.iter().fold(workload.source(), |source, (old, new)| {
            assert!(source.contains(old), "{} no longer has `{old}`", self.workload);
            source.replace(old, new)
        });
        Project::new(&source).with_file(workload.file("boxes.c"))
    }

    /// Whether it gives the workload's records. No filter can compute the hash of `step`.
    pub fn does_the_same_job(&self) -> bool {
        !self.edits.contains(&FILTER_STEP)
    }
}

const STEP: &str = "[] | step";
const SWAPPED: Edit = ("{<s>, <left>}, {<x>}", "{<x>}, {<s>, <left>}");
const UNSIGNED: Edit = (" ({<n>,<keep>} -> {<at>,<o>})", "");
const FILTER_STEP: Edit = (
    STEP,
    "[] | [{<s>, <left>, <x>} -> if <left % 100 == 1>
              then {<s = (s + x % 1009) % 100003>, <left = left - 1>}; {<at = left>, <o = s>}
              else {<s = (s + x % 1009) % 100003>, <left = left - 1>}]",
);

const fn running(name: &'static str, edits: &'static [Edit], stations: &'static str) -> Spelling {
    Spelling { workload: "running-state", name, edits, stations }
}

const fn keyed(name: &'static str, edits: &'static [Edit]) -> Spelling {
    Spelling { workload: "keyed-state", name, edits, stations: STATE }
}

const fn lone(name: &'static str, edits: &'static [Edit]) -> Spelling {
    Spelling { workload: "lone-loop", name, edits, stations: "queue call call zip call" }
}

const STATE: &str = "call zip call";

pub static SPELLINGS: &[Spelling] = &[
    running("as written", &[], STATE),
    running("swapped patterns", &[SWAPPED], STATE),
    running("swapped branches", &[(STEP, "step | []")], STATE),
    running(
        "typed bypasses",
        &[(STEP, "[{<x>} -> {<x>}] | [{<s>, <left>} -> {<s>, <left>}] | step")],
        STATE,
    ),
    running("a typed bypass for the samples", &[(STEP, "[{<x>} -> {<x>}] | [] | step")], STATE),
    running(
        "a bypass with a signature",
        &[
            (STEP, "pass | step"),
            (
                "  box step",
                "net pass ({<x>} -> {<x>}, {<s>, <left>} -> {<s>, <left>})
                 connect [{<x>} -> {<x>}] | [{<s>, <left>} -> {<s>, <left>}];
                 box step",
            ),
        ],
        STATE,
    ),
    running(
        "filters around the box",
        &[(STEP, "[] | [{<x>} -> {<x = x max 0>, <t = 1>}] .. step .. [{<t>} -> {}]")],
        STATE,
    ),
    running("a filter as the step", &[FILTER_STEP], "call zip"),
    running(
        "under a split",
        &[
            ("source .. (", "[{<n>} -> {<n>, <key = n>}] .. source .. (("),
            ("* {<o>};", "* {<o>}) ! <key> .. [{<key>} -> {}];"),
        ],
        STATE,
    ),
    // Unchecked input can give the samples a state's labels. The first stage remains for those,
    // as a starred cell (`ladder`) that no record goes round.
    running(
        "no signature, all of the step's labels in the cell",
        &[UNSIGNED, ("[| {<s>, <left>}", "[| {<s>, <left>, <keep>}")],
        "call ladder call zip call",
    ),
    // A join may also lack `<keep>`, take the bypass and meet a state in a later stage.
    running("no signature", &[UNSIGNED], "call ladder call"),
    keyed("as written", &[]),
    keyed("no signature", &[(" ({<keys>,<each>,<keep>} -> {<key>,<o>})", "")]),
    keyed("swapped patterns", &[SWAPPED]),
    keyed(
        "a signature on the inner net",
        &[("net account", "net account ({<s>, <left>} -> {<o>}, {<x>} -> {<o>})")],
    ),
    keyed(
        "a star for the feedback",
        &[(r"* {<s>, <left>, <x>} .. step) \ {<s>, <left>}", ".. ([] | step)) * {<o>}")],
    ),
    lone("as written", &[]),
    lone("no signature", &[(" ({<n>,<seed>} -> {<result>})", "")]),
    lone("swapped patterns", &[("{<p>, <n>}, {<q>}", "{<q>}, {<p>, <n>}")]),
    lone(
        "a signature on the inner net",
        &[("net join", "net join ({<p>, <n>} -> {<p>, <n>, <q>}, {<q>} -> {<p>, <n>, <q>})")],
    ),
];
