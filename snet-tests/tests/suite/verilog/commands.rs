//! `snetc --target verilog` and `snetc run --target verilog`, as a user meets them.

use std::fs;

use snet_tests::harness::{Finished, Job, scratch, snetc};
use snet_tests::{example, read};
use tempfile::TempDir;

use super::{DECLARATIONS, box_modules, compile, synthesise};

/// A folder with `net.snet`.
struct Folder(TempDir);

impl Folder {
    fn new(source: &str) -> Folder {
        let folder = scratch();
        fs::write(folder.path().join("net.snet"), source).unwrap();
        fs::copy(box_modules(), folder.path().join("boxes.v")).unwrap();
        Folder(folder)
    }

    fn snetc(&self, words: &str) -> Job {
        snetc().args(words.split_whitespace()).in_folder(self.0.path())
    }

    fn build(&self, words: &str) -> Finished {
        self.snetc(&format!("--target verilog net.snet {words}")).run("")
    }

    fn simulation(&self, words: &str) -> Job {
        self.snetc(&format!("run --target verilog -v0 net.snet {words}"))
    }
}

#[test]
fn what_lies_outside_the_subset_is_refused_at_its_position() {
    // A `^` marks the position.
    let cases = [
        ("net top connect [{<a>} -> {<a>}] .. ^[{f} -> {g = f}];", "the field `f`"),
        ("tag double x; net top connect ^[{<a>} -> {<x = a>}];", "the double `<x>`"),
        ("net top connect ^[{<a>} -> {<a = int(a * 0.5)>}];", "arithmetic on doubles"),
        ("net ^top ({<a>, f} -> ...) connect [{<a>} -> {<a>}];", "the field `f`"),
        ("param ^f; net top connect [{<a>} -> {<a>}];", "the field `f`"),
        (
            "box f(() -> (<n>)); param <^n> = f; net top connect [{} -> {<a = n>}];",
            "a parameter that a box makes",
        ),
        ("box f(-> (<a>)); net top connect ^f | [];", "an initialiser"),
        (
            "net top connect [{<a>} -> if <a > 0> then {<a = a - 1>} else {<b>}] ^\\ {<a>};",
            "a feedback",
        ),
        (
            "net top connect ([{<s>} -> {<s = s + 1>}] fold {<s = 0>}) ^! <k>;",
            "a split with a state for each key",
        ),
        (
            "net top connect ([|{<a>}, {<b>}|] .. ([] | [{<a>, <b>} -> {<c>}])) ^* {<c>};",
            "a star with a synchrocell or a fold in its stages",
        ),
        (
            "net top connect [|{<a>}, {<b>}|] ^* {<a>, <b>} if <a > b>;",
            "a starred synchrocell whose joined records may stay",
        ),
        (
            "net top connect [|{<a>} if <9 / a > 1>, {<b>}|] ^* {<a>, <b>};",
            "a starred synchrocell with a guard that can divide by zero",
        ),
    ];
    for (source, what) in cases {
        let folder = Folder::new(&source.replace('^', ""));
        let position = format!("net.snet:1:{}", source.find('^').unwrap() + 1);
        for level in ["-v0 -O0", "-v0 -O2"] {
            folder
                .build(level)
                .exited(1)
                .said(&format!("{what} cannot become hardware"))
                .said(&position);
        }
        assert!(!folder.0.path().join("net.v").exists());
    }
    let folder = Folder::new("net top connect [{<a>} -> {<a>}];");
    assert!(
        folder.build("--log top").exited(1).stderr.contains("an observer cannot become hardware")
    );
}

#[test]
fn wrong_command_lines_are_named() {
    let folder = Folder::new(&format!("{DECLARATIONS} net top connect twice;"));
    let cases = [
        ("net.snet --pipeline-depth 2", "`--pipeline-depth` needs `--target verilog`"),
        ("run net.snet boxes.v", "boxes.v needs `--target verilog`"),
        ("net.snet --target verilog --capacity 0", "--capacity"),
        ("net.snet --target verilog boxes.c", "boxes come as modules in .v or .sv files"),
        ("net.snet --target verilog -c", "`-c` does not go with `--target verilog`"),
        ("net.snet --target verilog --emit clif", "`--emit clif` does not go with"),
        ("bench net.snet --target verilog -i net.snet", "`bench` does not go with"),
        ("run net.snet --target verilog -- --stall 100", "100 is not in 0..=99"),
        ("run net.snet --target verilog -- -p size=3", "has no parameter `size`"),
    ];
    for (words, message) in cases {
        folder.snetc(words).run("").exited(2).said(message);
    }
}

#[test]
fn a_build_replaces_only_its_own_output() {
    let folder = Folder::new(&format!("{DECLARATIONS} net top connect sift * {{<p>}};"));
    let built = |flags| {
        folder.build(flags).succeeded();
        read(&folder.0.path().join("net.v"))
    };
    let (first, deeper) = (built(""), built("-O0 --pipeline-depth 3"));
    assert_eq!(built(""), first);
    let ports =
        |text: &str| text[text.find("module").unwrap()..text.find(");").unwrap()].to_owned();
    assert_eq!(ports(&first), ports(&deeper));
    folder.build("-o boxes.v").exited(1).said("would overwrite boxes.v");
}

#[test]
fn a_run_says_what_it_lacks() {
    let folder = Folder::new(&format!(
        "{DECLARATIONS}\nbox absent((<a>) -> (<a>)); net top connect absent;"
    ));
    folder.simulation("boxes.v").run("").exited(1).said("net.snet:2:5: box `absent` has no module");
    let without_tools = folder.simulation("").under(Job::new("env").arg("PATH=/nonexistent"));
    without_tools.run("").exited(1).said("cannot run `verilator`").said("install Verilator");
}

#[test]
fn a_run_asks_for_tools_only_if_one_is_missing() {
    let folder = Folder::new("net top connect [{<a>} -> {<a>}];");
    let run = |setting: &str| folder.simulation("").under(Job::new("env").arg(setting)).run("");
    let spaced = folder.0.path().join("two words");
    fs::create_dir(&spaced).unwrap();
    let in_spaced = run(&format!("TMPDIR={}", spaced.display())).said("two words").said("TMPDIR");
    for failed in [in_spaced, run("MAKEFLAGS=CXX=false").said("`make` cannot build")] {
        assert!(!failed.exited(1).stderr.contains("install"));
    }
    run("MAKEFLAGS=CXX=/nonexistent/c++").exited(1).said("install Verilator");
}

#[test]
fn a_wrong_port_of_a_box_is_an_error() {
    let folder = Folder::new("box f((<a>) -> (<b>)); net top connect f;");
    let ports = "input clk, input rst, input in_valid, output in_ready, input in_last, output out_valid, \
        input out_ready, output out_last, input [31:0] in_a, input in_a_present, output [31:0] out_b, \
        output out_b_present";
    let cases = [
        ("output [31:0] out_b", "output out_b", "has the wrong width for the port `out_b`"),
        ("output [31:0] out_b", "output [63:0] out_b", "has the wrong width for the port `out_b`"),
        ("input [31:0] in_a", "input [7:0] in_a", "has the wrong width for the port `in_a`"),
        (
            "output [31:0] out_b",
            "input [31:0] out_b",
            "has the wrong direction for the port `out_b`",
        ),
        ("input in_last", "output in_last", "has the wrong direction for the port `in_last`"),
        ("output [31:0] out_b", "output [31:0] out_c", "lacks the port `out_b`"),
    ];
    for (right, wrong, complaint) in cases {
        let module = format!("module f({}); endmodule\n", ports.replace(right, wrong));
        fs::write(folder.0.path().join("f.v"), module).unwrap();
        let message =
            format!("net.snet:1:5: the module of box `f` {complaint}, which must be `{right}`");
        folder
            .simulation("f.v -- --timeout 100")
            .run("{<a=1>}")
            .exited(1)
            .said(&message)
            .said(ports);
    }
}

#[test]
fn a_run_inherits_labels_without_ports_and_answers_before_its_input_ends() {
    let folder = Folder::new(&format!(
        "{DECLARATIONS} tag long big; param <big>; net clk ({{<a>}} | {{<b>}} -> ...) connect \
         ([{{<b>}} -> {{<b>}}] | spread .. [{{<d>}} -> {{<p = big + d>}}]) .. [|{{<b>}}, {{<p>}}|];"
    ));
    let mut run = folder.simulation("boxes.v -- -p lim=8 -p big=-5000000000 --stall 50").start();
    run.send(r#"{"<b>":7,"name":"first"}"#);
    run.send(r#"{"<a>":2,"name":"second","<p>":1,"<other>":0.5}"#);
    assert_eq!(run.receive().trim_end(), r#"{"<b>":7,"name":"first","<p>":-5000000000}"#);
    assert_eq!(
        run.receive().trim_end(),
        r#"{"<a>":10,"name":"second","<other>":0.5,"<p>":-4999999999}"#
    );
    run.finish().succeeded().wrote("");
}

#[test]
fn a_run_names_a_fault_and_its_line() {
    let folder = Folder::new("net top connect [{<a>} -> {<a = 6 / a>}];");
    let run = folder.simulation("-- --from csv").run("a,note\n2,x\n0,y\n3,z\n").exited(1);
    run.wrote("a,note\n3,x").said("net.snet:1:35: division by zero").said("standard input, line 3");
}

#[test]
fn a_run_names_an_overflow() {
    let folder = Folder::new("net top connect [|{<a>}, {<b>}|] * {<a>, <b>};");
    let run =
        folder.simulation("--capacity 1").run("{<a=1>}\n{<b=2>}\n{<b=3>}\n{<b=4>}\n").exited(1);
    run.wrote("{<a=1>, <b=2>}").said("net.snet:1:17: overflow").said("line 4").said("`--capacity`");
}

#[test]
fn bad_input_lets_earlier_records_out_but_no_state() {
    let folder =
        Folder::new("net top connect [{<a>, <s>} -> {<s = s + a>}; {<t = s + a>}] fold {<s = 0>};");
    let run = folder.simulation("").run("{<a=1>}\n{<a=2>}\n{<a=\n").exited(1);
    run.wrote("{<t=1>}\n{<t=3>}").said("standard input, line 3");
}

#[test]
fn a_run_that_never_ends_times_out() {
    let folder = Folder::new("net top connect [{<a>} -> {<a = a | 1>}] * {<a>} if <a == 0>;");
    folder
        .simulation("-- --timeout 1000")
        .run("{<a=0>}\n{<a=2>}\n")
        .exited(1)
        .wrote("{<a=0>}")
        .said("for 1000 clock cycles");
}

#[test]
fn a_box_may_print_but_not_end_the_run() {
    let folder = Folder::new(&format!("{DECLARATIONS} net top connect twice;"));
    let ending =
        "always @(posedge clk) if (!rst && in_valid) begin $display(\"enough\"); $finish; end";
    let module = read(&box_modules()).replacen("endmodule", &format!("{ending} endmodule"), 1);
    fs::write(folder.0.path().join("ending.sv"), module).unwrap();
    let run = folder.simulation("ending.sv").run("{<a=1>}\n").exited(1);
    run.wrote("").said("enough").said("the simulation has ended before `out_last`");
}

#[test]
fn the_manual_has_the_cell_counts_of_its_example() {
    let (page, folder) = (read(&snet_tests::path("../docs/reference/verilog.md")), scratch());
    let file = folder.path().join("adler32.snet");
    fs::copy(example("checksum").join("adler32.snet"), &file).unwrap();
    for depth in [0, 1, 4] {
        let cells = synthesise(&compile(&file, &[format!("--pipeline-depth={depth}")]), "adler32");
        let row = page.lines().find_map(|line| line.strip_prefix(&format!("| {depth} | ")));
        let stated: usize =
            row.unwrap().split(' ').next().unwrap().replace(',', "").parse().unwrap();
        // Versions of Yosys differ a little.
        assert!(cells.abs_diff(stated) * 10 <= stated, "depth {depth} takes {cells} cells");
    }
}
