//! The value of each operation at its edges, both folded and computed.

use snet_tests::harness::Project;

use super::{connect, gives};
use crate::builds::everywhere;
use crate::support::lines;

/// Each row is two operands, an expression in `a` and `b`, and its value. The operands are tags of one type
/// and the result of another. The filter that reads them must agree with one that the optimiser can fold.
fn computes([operands, result]: [&str; 2], rows: &[(&str, &str, &str, &str)]) {
    let constant = |value: &str| match value {
        "nan" => "(0.0 / 0)".to_owned(),
        "-9223372036854775808" => "0x8000000000000000".to_owned(),
        _ => format!("({value})"),
    };
    let branch = |(index, &(a, b, expression, _)): (usize, &(&str, &str, &str, &str))| {
        let filter = format!("[{{<a>, <b>}} -> {{<r = {expression}>}}]");
        let set =
            format!("[{{<folded{index}>}} -> {{<a = {}>, <b = {}>}}]", constant(a), constant(b));
        format!("([{{<read{index}>}} -> {{}}] .. {filter}) || ({set} .. {filter})")
    };
    let branches = Vec::from_iter(rows.iter().enumerate().map(branch)).join("\n|| ");
    let project =
        Project::new(&format!("tag {operands} a, b; tag {result} r;\nnet top connect {branches};"));
    let input = lines(rows.iter().enumerate(), |(index, (a, b, ..))| {
        format!("{{<read{index}>, <a={a}>, <b={b}>}}\n{{<folded{index}>}}")
    });
    gives(
        &project,
        &input,
        &lines(rows, |(.., value)| format!("{{<r={value}>}}\n{{<r={value}>}}")),
    );
}

#[test]
fn operations_on_the_bits_of_ints() {
    computes(
        ["int", "int"],
        &[
            ("12", "10", "a & b", "8"),
            ("12", "10", "a ^ b", "6"),
            ("12", "10", "a | b", "14"),
            ("12", "0", "~a", "-13"),
            ("-8", "1", "a >> b", "-4"),
            ("1", "31", "a << b", "-2147483648"),
            ("3", "33", "a << b", "6"),
            ("-64", "-30", "a >> b", "-16"),
            ("1", "2", "a << b + 1", "8"),
            ("6", "3", "1 | a ^ b & 2 << 0", "5"),
            ("6", "2", "a & b == 2 ? 1 : 0", "1"),
            ("0", "0", "-2147483648 + a", "-2147483648"),
        ],
    );
}

#[test]
fn longs_wrap_at_64_bits() {
    let least = "-9223372036854775808";
    computes(
        ["long", "long"],
        &[
            ("2147483647", "1", "a + b", "2147483648"),
            ("9223372036854775807", "1", "a + b", least),
            (least, "-1", "a / b", least),
            (least, "-1", "a % b", "0"),
            (least, "0", "a / -1", least),
            (least, "0", "abs a", least),
            ("-17000000001", "10", "a % b", "-1"),
            ("-17000000001", "0", "a / 1000000007", "-16"),
            ("1", "104", "a << b", "1099511627776"),
            ("-1", "0", "a & 0xFFFFFFFF", "4294967295"),
            ("-1", "0", "a & -1", "-1"),
            ("0", "0", "0xFFFFFFFF", "4294967295"),
            ("0", "0", "037777777777 + a", "4294967295"),
            ("0", "0", "0xFFFFFFFF + 0", "-1"),
            ("0", "0", "0x100000000", "4294967296"),
            ("0", "0", "65536 * 65536", "0"),
            ("4294967301", "0", "int(a)", "5"),
            ("4294967296", "1", "a max b", "4294967296"),
        ],
    );
}

#[test]
fn doubles_follow_ieee_754() {
    computes(
        ["double", "double"],
        &[
            ("0.1", "0.2", "a + b", "0.30000000000000004"),
            ("1e16", "1.0", "a + b + 1 + 1", "1e16"),
            ("0.1", "10.0", "a * b - 1", "0.0"),
            ("1.0", "0.0", "a / b", "inf"),
            ("0.0", "0.0", "a / b", "nan"),
            ("nan", "0.0", "-a", "nan"),
            ("0.0", "0.0", "-a", "-0.0"),
            ("-0.0", "0.0", "a + 0", "0.0"),
            ("nan", "2.0", "a min b", "2.0"),
            ("2.0", "nan", "a max b", "2.0"),
            ("nan", "nan", "a max b", "nan"),
            ("0.0", "-0.0", "a min b", "-0.0"),
            ("-0.0", "0.0", "a max b", "0.0"),
            ("nan", "1.0", "!(a < b) ? 1 : 2", "1.0"),
            ("nan", "0.0", "a == a ? 1 : 2", "2.0"),
            ("nan", "0.0", "a != a ? 1 : 2", "1.0"),
            ("0.0", "0.0", "1 / 2 + a", "0.0"),
            ("0.0", "0.0", "2e-9 + a", "2e-9"),
            ("0.0", "0.0", "double(9007199254740993)", "9007199254740992.0"),
        ],
    );
}

#[test]
fn conversions_saturate_a_double() {
    computes(
        ["double", "long"],
        &[
            ("-2.9", "0.0", "int(a)", "-2"),
            ("1e10", "0.0", "int(a)", "2147483647"),
            ("-1e10", "0.0", "int(a)", "-2147483648"),
            ("1e300", "0.0", "long(a)", "9223372036854775807"),
            ("nan", "0.0", "int(a)", "0"),
            ("nan", "0.0", "long(a)", "0"),
        ],
    );
}

#[test]
fn a_copy_keeps_the_bits_of_a_nan_and_an_operation_does_not() {
    let project = connect(
        "[{<x>, <n>} -> {<x>, <a = x * 1>, <b = n > 0 ? x : -x>}] .. [{<x>} -> {<x>, <c = - -x>}]",
    );
    let input = "{<x=-nan(0x123)>, <n=1>}\n{<x=-nan(0x123)>, <n=0>}";
    let output = "{<a=nan>, <b=-nan(0x123)>, <c=nan>, <x=-nan(0x123)>}\n{<a=nan>, <b=nan>, <c=nan>, <x=-nan(0x123)>}";
    gives(&project, input, output);
}

#[test]
fn a_long_divisor_is_zero_only_if_both_its_halves_are() {
    everywhere(&connect("[{<k>, <big>} -> {<k = big / k>}] .. step"), |job| {
        let input =
            "{<k=4294967296>, <big=8589934592>, <x=0>, <n=0>}\n{<k=0>, <big=1>, <x=0>, <n=0>}";
        job.run(input).exited(1).said("division by zero").wrote("{<k=2>, <n=0>, <x=0.0>}");
    });
}

#[test]
fn vectors_have_the_operations_on_bits() {
    let round =
        "[{<n>, <m>} -> {<n = (n ^ n << 13) + (n >> m & 255) - (~m << n | 5)>, <m = m ^ n >> 17>}]";
    let round_in_rust = |(n, m): (i32, i32)| {
        let sum = (n ^ n << 13).wrapping_add(n.wrapping_shr(m as u32) & 255);
        (sum.wrapping_sub((!m).wrapping_shl(n as u32) | 5), m ^ n >> 17)
    };
    let record = |(n, m)| format!("{{<m={m}>, <n={n}>, <x=0.5>}}");
    let inputs = (0..3000).map(|i: i32| (i.wrapping_mul(1_000_003_019), i - 99));
    let outputs = inputs.clone().map(|pair| (0..8).fold(pair, |pair, _| round_in_rust(pair)));
    gives(&connect(&[round; 8].join(" .. ")), &lines(inputs, record), &lines(outputs, record));
}

#[test]
fn a_split_tells_longs_apart_by_either_half() {
    let keys = [0, 1, 1 << 32, (1 << 32) + 1, -1, u32::MAX.into(), i64::MIN];
    let half = |tag: &'static str| {
        lines(keys.iter().zip(0..), move |(k, n)| format!("{{<k={k}>, <{tag}={n}>}}"))
    };
    let later = Vec::from_iter(half("m").lines().rev().map(str::to_owned)).join("\n");
    let joined = lines(keys.iter().zip(0..), |(k, n)| format!("{{<k={k}>, <m={n}>, <n={n}>}}"));
    for cell in ["[| {<n>}, {<m>} |]", "[| {<n>}, {<m>} |] * {<n>, <m>}"] {
        everywhere(&connect(&format!("({cell}) ! <k>")), |job| {
            let run =
                job.run(&format!("{}\n{later}\n{{<k=-4294967298>, <n=9>}}", half("n"))).succeeded();
            run.wrote_in_any_order(&joined).said("replica <k=-4294967298> holds");
        });
    }
}
