//! Raw boxes, boxes with several mappings, monitors, and the classic synchrocell.

use snet_tests::harness::{Finished, Project, Target, scratch};
use snet_tests::path;

const RAW: &[&str] = &["--interface", "raw"];
const CLASSIC: &[&str] = &["--dialect", "classic"];

/// A native run is also checked for leaks.
fn run(network: &str, target: Target, flags: &[&str], input: &str) -> Finished {
    let project = Project::new(network).with_file(path("c/papers/raw.c"));
    let program = project.with_file(path("c/papers/counted.c")).build(target, flags);
    match target {
        Target::Native => program.on(2).under_valgrind().run(input),
        Target::MicroGrid => program.on(4).run(input),
    }
}

fn the_papers_box_passes_its_fields_on(target: Target) {
    let network = "box foo ((a,b,<t>) -> (a,b) | (<t>)); net X connect foo;";
    run(network, target, RAW, "{a=1, b=(int[2])2,3, <t=4>, c=\"more\"}")
        .wrote("{a=(int)1, b=(int[2])2,3, c=\"more\"}\n{c=\"more\", <t=4>}\n");
}

fn other_pointers_travel_as_they_are(target: Target) {
    let network = "box pack((<n>) -> (p, z)); box unpack((q, z) -> (<n>, <null>));
                   net top connect pack .. [{p} -> {q=p}] .. unpack;";
    run(network, target, RAW, "{<n=21>}\n{<n=4>}").wrote("{<n=42>, <null=1>}\n{<n=8>, <null=1>}\n");
}

fn raw_and_counted_boxes_mix(target: Target) {
    let network = r#"<metadata><box name="link"><interface value="raw"/></box></metadata>
                     box link((a, b) -> (a, b)); box sum((a, b) -> (<s>));
                     net top connect link .. sum;"#;
    run(network, target, &[], "{a=20, b=7}").wrote("{<s=42>}\n");
}

fn a_raw_box_with_a_wrong_variant_is_named(target: Target) {
    let network = "box wrong((a) -> (a)); net top connect wrong;";
    run(network, target, RAW, "{a=1}").exited(1).said("`wrong`").said("variant 2");
}

fn the_best_mapping_is_called_with_its_written_order(target: Target) {
    let network = "pick : {<b>, <a>} → {<d>}
                          {<a>} → {{<e>} {<f>}}
                   top = pick";
    run(network, target, CLASSIC, "{<a=1>}\n{<a=5>, <b=3>}\n{<a=2>}")
        .wrote("{<f=1>}\n{<e=-1>}\n{<d=2>}\n{<f=2>}\n{<e=-2>}\n");
}

fn a_monitor_takes_binding_tags_too(target: Target) {
    let network = "watch : {} -> {}
                   net top ({<#k>, a} | {<n>} -> ...) connect watch;";
    let records = "{a=(int)1, <#k=2>}\n{<n=3>, x=(int)4}\n";
    run(network, target, CLASSIC, records).wrote(records);
}

fn a_classic_cell_keeps_all_labels_and_the_latest_wins(target: Target) {
    let network = "net top ({a} | {b} -> ...) connect sync{{a}{b}} * ({a, b})";
    let input = "{a=1, x=1, <t=1>, <p=1>}\n{b=2, x=2, <t=2>, q=2}\n{b=3, x=3, <t=3>}\n{a=4, x=4}";
    run(network, target, CLASSIC, input).wrote(
        "{a=(int)1, b=(int)2, <p=1>, q=(int)2, <t=2>, x=(int)2}\n\
         {a=(int)4, b=(int)3, <t=3>, x=(int)4}\n",
    );
}

fn missing_boxes_are_named_in_valid_c(target: Target) {
    let network = "if : {a, <a>, <return>, hnd} -> {b}
                   two : {b} -> {c}, {b, x} -> {d}
                   top = if .. two";
    let (project, folder) = (Project::new(network), scratch());
    let build = project.compiler(target, CLASSIC).in_folder(folder.path()).run("").exited(1);
    build
        .said("*if_(void *hnd, c4snet_data_t *field_a, int tag_a, int return_, c4snet_data_t *field_hnd)")
        .said("void *two_2(void *hnd, c4snet_data_t *b, c4snet_data_t *x)");
}

on_both_targets!(
    missing_boxes_are_named_in_valid_c,
    the_papers_box_passes_its_fields_on,
    other_pointers_travel_as_they_are,
    raw_and_counted_boxes_mix,
    a_raw_box_with_a_wrong_variant_is_named,
    the_best_mapping_is_called_with_its_written_order,
    a_monitor_takes_binding_tags_too,
    a_classic_cell_keeps_all_labels_and_the_latest_wins
);
