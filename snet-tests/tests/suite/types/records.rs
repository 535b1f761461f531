//! Wide tags in the record formats.

use snet_tests::harness::Project;

use super::{connect, gives};
use crate::builds::everywhere;

#[test]
fn each_format_carries_wide_tags_whether_or_not_the_program_mentions_them() {
    let text =
        "{<far=-17000000001>, <k=9223372036854775807>, <part=1e-7>, <x=-0.0>, <y=-inf>, <z=nan>}";
    let json = r#"{"<far>":-17000000001,"<k>":"9223372036854775807","<part>":1e-7,"<x>":-0.0,"<y>":"-inf","<z>":"nan"}"#;
    everywhere(&connect("[{<k>, <x>, <y>} -> {<k>, <x>, <y>}]"), |job| {
        let to =
            |format: &str, input: &str| job.clone().args(["--to", format]).run(input).succeeded();
        to("json", text).wrote(json);
        to("text", json).wrote(text);
        to("text", &json.replace(r#""9223372036854775807""#, "9223372036854775807")).wrote(text);
        let xml = to("xml", text).stdout;
        assert!(xml.contains(r#"<tag label="x">-0.0</tag>"#), "{xml}");
        to("text", &xml).wrote(text);
    });
}

#[test]
fn a_tag_takes_any_spelling_of_a_value_that_it_can_hold() {
    let project = connect("[{<k>, <x>, <n>} -> {<k>, <x>, <n>}]");
    gives(
        &project,
        "{<k=1e3>, <n=5.0>, <x=17000000001>}\n{<k>, <n>, <x>}",
        "{<k=1000>, <n=5>, <x=17000000001.0>}\n{<k=0>, <n=0>, <x=0.0>}",
    );
    everywhere(&project, |job| {
        let wide = "is an int, which cannot hold 3000000000; that takes a `tag long`";
        job.run("{<k>, <n=3000000000>, <x>}")
            .exited(1)
            .said("line 1: `<n>` of the record")
            .said(wide);
        job.run("{<k=0.5>, <n>, <x>}")
            .exited(1)
            .said("is a long, which cannot hold 0.5; that takes a `tag double`");
    });
}

#[test]
fn wide_tags_survive_hiding_and_a_merging_cell() {
    let project = Project::new(&format!(
        "{}tag long k; tag double x, y;
         net inner ({{<n>}} -> {{<n>, <y>}}) connect [{{<n>}} → {{<n>, <x = n>, <k = n>}}] .. [{{<x> <k>}} → {{<y = x + k>}}];
         top = sync{{{{<n>, <x>, <k>}}{{<m>}}}} .. inner",
        snet_tests::CLASSIC_MARK
    ));
    let input = "{<n=2>, <k=5000000000>, <x=0.5>, <u=0.25>}\n{<m=1>, <v=6000000000>}";
    gives(
        &project,
        input,
        "{<k=5000000000>, <m=1>, <n=2>, <u=0.25>, <v=6000000000>, <x=0.5>, <y=4.0>}",
    );
}
