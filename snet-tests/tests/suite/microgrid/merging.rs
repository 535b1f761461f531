//! The synchrocells of the classic dialect, which keep every label of every record.

use snet_tests::harness::{Project, Target};

use super::{cycles, measure};
use crate::support::lines;

fn check(topology: &str, input: &str, expected: &str) {
    let project = Project::new(&format!("net top connect {topology};"));
    for level in ["-O0", "-O2"] {
        let program = project.build(Target::MicroGrid, &["--dialect", "classic", level]);
        for job in program.on_each_width().take(3) {
            job.run(input).succeeded().wrote(expected);
        }
    }
}

#[test]
fn the_latest_arrival_wins_whether_the_network_sees_a_label_or_not() {
    let input = "{c=1, x=1, <t=1>, unseen=1, <unseen=1>, only_c=1}
        {a=2, x=2, <t=2>, unseen=2, n=null, <zz=2>}
        {b=3, <t=3>, <unseen=3>, <aa=3>}";
    let merged = "{a=(int)2, <aa=3>, b=(int)3, c=(int)1, n=null, only_c=(int)1, <t=3>, \
        unseen=(int)2, <unseen=3>, x=(int)2, <zz=2>}";
    check("[|{a},{b},{c}|]", input, merged);
    check("[|{a},{b},{c}|] .. [{x,<t>} -> {x,<t>}]", input, merged);
    check("[|{a},{b},{c}|] ** {a,b,c}", input, merged);
}

#[test]
fn a_record_in_several_slots_keeps_its_fields() {
    check("[|{a},{b},{c}|]", "{a=1, b=2, r=3}\n{c=4}", "{a=(int)1, b=(int)2, c=(int)4, r=(int)3}");
}

#[test]
fn replicas_and_queues_merge_their_own_records_in_order() {
    let half = |label: &'static str| {
        lines(0..40, move |n| format!("{{{label}={n}, <k={}>, <{label}{n}=1>}}", n % 4))
    };
    let expected =
        lines(0..40, |n| format!("{{a=(int){n}, <a{n}=1>, b=(int){n}, <b{n}=1>, <k={}>}}", n % 4));
    check("([|{a},{b}|] ** {a,b}) ! <k>", &(half("a") + &half("b")), &expected);
}

#[test]
fn unseen_labels_do_not_pile_up_in_a_loop() {
    let network = "net top connect ([|{<s>},{<i>}|] .. ([] || [{<s>,<i>} ->
        if <i == 0> then {<o=s>} else {<s=s+1>}])) ** {<o>};";
    let program = Project::new(network).build(Target::MicroGrid, &["--dialect", "classic"]);
    let [short, long] = [200, 800].map(|rounds| {
        let input = lines((0..=rounds).rev(), |i| format!("{{<i={i}>, <each=2>}}"));
        let (run, stats) = measure(program.on(1), &format!("{{<s=0>, <first=1>}}\n{input}"));
        run.wrote(&format!("{{<each=2>, <first=1>, <o={rounds}>}}"));
        cycles(&stats)
    });
    assert!(long < 4.6 * short, "{short} and then {long} cycles");
}
