//! Every run is one that the streams allow, whatever the optimiser does.

use snet_tests::record::Record;

use crate::support::{connect, each_run, lines, network, numbers};

fn check(topology: &str, input: &str, expected: &str) {
    each_run(&connect(topology), |job| {
        job.run(input).succeeded().wrote(expected);
    });
}

#[test]
fn a_box_is_called_once_for_each_record_even_if_nothing_uses_the_result() {
    let topology = "count .. [{<n>} -> {<n>}; {<n>}] .. announce .. [{<n>} -> ]";
    let calls = lines((0..1000).flat_map(|n| [n, n]), |n| format!("call {n}"));
    each_run(&connect(topology), |job| {
        let run = job.run("{<count=1000>}").succeeded().wrote("");
        assert_eq!(snet_tests::sorted_lines(&run.stderr), snet_tests::sorted_lines(&calls));
    });
}

#[test]
fn a_division_that_the_source_avoids_is_no_fault() {
    for topology in [
        "[{<n>} -> if <n == 0> then {<n=5>} else {<n=10/n>}]",
        "[{<n>} -> if <n == 0> then {<n=5>} else if <10/n == 5> then {<n=5>} else ]",
        "[{<n>} -> {<n = n != 0 ? 10/n : 5>}]",
        "[{<n>} -> if <n == 0 || 10 % n == 0> then {<n=5>} else {<n=1/0>}]",
        "[{<n>} -> if <n == 0> then {<z>} else {<n>}] .. ([{<z>} -> {<n=5>}] || [{<n>} -> {<n=10/n>}])",
        "[{<n>} -> {<n=10/n>}] ** {<n>} if <n == 0 || n == 5> .. [{<n>} -> {<n=5>}]",
    ] {
        check(topology, &numbers([0, 2].repeat(300)), &numbers([5; 600]));
    }
}

/// Each `<a>` has a `<b>` beside it, whose partner is the `<a>` before.
#[test]
fn adjacent_partners_do_not_pass_a_record_that_waits_in_a_starred_synchrocell() {
    let topology = "count .. [{<n>} -> if <n == 0> then {<a=0>} else {<a=n>}; {<b=n>}]
        .. [| {<a>}, {<b>} |] * {<a>, <b>}";
    check(topology, "{<count=500>}", &lines(1..500, |n| format!("{{<a={}>, <b={n}>}}", n - 1)));
}

#[test]
fn adjacent_records_join_only_within_a_replica_and_leave_at_the_later_one_s_position() {
    // Of every 200 records, the last four are two pairs that cross.
    let key = |n: i32| if n % 200 < 196 { n / 2 } else { n / 4 * 4 + n % 2 + 1000 };
    let is_a = |n| if n % 200 < 196 { n % 2 == n / 2 % 3 % 2 } else { n % 4 == 0 || n % 4 == 3 };
    let input = lines(0..1000, |n| {
        format!("{{<k={}>, <{}={n}>}}", key(n), if is_a(n) { 'a' } else { 'b' })
    });
    let partner =
        |n| (0..n).find(|&m| key(m) == key(n)).map(|m| if is_a(m) { (m, n) } else { (n, m) });
    let expected = lines((0..1000).filter_map(partner), |(a, b)| {
        format!("{{<a={a}>, <b={b}>, <k={}>}}", key(a))
    });
    let project = network(
        "net top ({<a>, <k>} | {<b>, <k>} -> ...) connect ([| {<a>}, {<b>} |] * {<a>, <b>}) !! <k>;",
    );
    each_run(&project, |job| _ = job.run(&input).succeeded().wrote(&expected));
}

#[test]
fn the_minimum_divided_by_minus_one_wraps() {
    let topology = "[{<a>, <b>} -> {<q=a/b>, <r=a%b>}; {<q=a/-1>, <r=a%-1>}]";
    check(topology, "{<a=-2147483648>, <b=-1>}", &"{<q=-2147483648>, <r=0>}\n".repeat(2));
}

/// A record with these tags and as many fields, named and numbered from the range.
fn wide_record(tags: &str, range: std::ops::Range<i32>) -> String {
    let extras: String = range.map(|i| format!(", <t{i}={i}>, f{i}=(int){}", -i)).collect();
    lines(&Record::from_text(&format!("{{{tags}{extras}}}")), Record::to_string)
}

#[test]
fn three_hundred_labels_that_the_program_never_mentions_come_out_unchanged() {
    let topology =
        "[{<n>} -> {<n>}; {<m=n>}] .. (copy || [{<m>} -> {<m=m+1>}]) .. [| {<n>}, {<m>} |]";
    check(topology, &wide_record("<n=1>", 0..150), &wide_record("<m=2>, <n=1>", 0..150));
}

#[test]
fn labels_beyond_the_first_word_of_the_mask_are_matched_and_inherited() {
    let all = Vec::from_iter((0..100).map(|i| format!("<t{i}>, f{i}"))).join(", ");
    let program = format!(
        "net top ({{<n>}} | {{<n>, {all}}} -> ...)
         connect copy .. ([{{<t99>, f98}} -> {{<t99>, f98, <seen=1>}}] || []);"
    );
    let input = wide_record("<n=1>", 0..100) + &wide_record("<n=2>", 10..99);
    let expected = wide_record("<n=1>, <seen=1>", 0..100) + &wide_record("<n=2>", 10..99);
    each_run(&network(&program), |job| {
        job.run(&input).succeeded().wrote(&expected);
    });
}

#[test]
fn one_name_can_be_three_labels() {
    each_run(&connect("[{a, <a>, <#a>} -> {x=a, <y=a>, <z=#a>}]"), |job| {
        job.run("{a=1, <a=2>, <#a=3>}").succeeded().wrote("{x=(int)1, <y=2>, <z=3>}");
    });
}

#[test]
fn an_output_wins_over_an_inherited_and_a_hidden_label() {
    let program = "net inner ({<a>} -> ...) connect [{<a>} -> {<a>}; {<b=a>}];
                   net top ({<a>, <b>} -> ...) connect inner .. [{} -> {<c=3>}];";
    each_run(&network(program), |job| {
        job.run("{<a=1>, <b=2>, <c=0>}").succeeded().wrote("{<a=1>, <b=2>, <c=3>}\n{<b=1>, <c=3>}");
    });
}

#[test]
fn deterministic_combinators_restore_the_order_of_a_long_stream() {
    let keyed = "count .. [{<n>} -> {<n>, <k=n*n%7>}]";
    let topology =
        format!(r"{keyed} .. ((dawdle .. [{{<k>}} -> {{<k>}}]) !! <k>) .. [{{<k>}} -> {{}}]");
    check(&topology, "{<count=3000>}", &numbers(0..6000));
    let topology = format!(
        r"{keyed} .. ([{{<k>}} -> {{<left=k+1>}}] .. (descend \ {{<left>}})) !! <k> .. [{{<out>}} -> {{}}]"
    );
    check(&topology, "{<count=20000>}", &numbers(0..20000));
}
