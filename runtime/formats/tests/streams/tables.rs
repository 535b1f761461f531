//! Reading CSV and TSV.

use snet_formats::{Inheritance, ReadOptions};

use crate::ways::{options, read_all_ways, shown};

fn prices() -> ReadOptions {
    options("csv", "city <unit_price>:double")
}

fn with_renames(options: ReadOptions, renames: &[(&str, &str)]) -> ReadOptions {
    ReadOptions {
        renames: renames.iter().map(|&(column, label)| (column.into(), label.into())).collect(),
        ..options
    }
}

#[track_caller]
fn says(text: impl AsRef<[u8]>, options: &ReadOptions, part: &str) {
    let shown = shown(text, options);
    assert!(shown.contains(part), "{shown}");
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let clean = r#"{city="Köln", <unit_price=1234.5>} {city="Rome", <unit_price=-2.0>}"#;
    for text in [
        "city,unit_price\nKöln,1234.5\nRome,-2\n",
        "\u{feff}city,unit_price\r\nKöln,1234.5\r\nRome,-2",
        "city,unit_price\rKöln,1234.5\rRome,-2\r",
        "City;Unit Price\nKöln;1234,5\nRome;-2,0\n",
        "sep=;\nCITY;UNIT-PRICE;\nKöln;1.234,50;\nRome;-2\n",
        "\n\nPrices \"2026\", by city\n,,\n unit_price |city\n 1234.50 |Köln\n|\n\n\u{a0}-2e0|Rome\n\n",
        "\"An open title\n\"city\"\t\"unit_price\"\n\"Köln\"\t\"+1,234.5\"\nRome\t-2.\t\t\n",
    ] {
        assert_eq!(shown(text, &prices()), clean, "{text}");
    }
}

#[test]
fn quotes_follow_rfc_4180() {
    let text = "a,b\n\"x,\"\"y\"\"\r\nz\",5\" pipe\n\"\",\"\"\"\"\n";
    assert_eq!(shown(text, &options("csv", "a b")), r#"{a="x,\"y\"\r\nz", b="5\" pipe"} {b="\""}"#);
}

#[test]
fn a_cell_is_parsed_to_the_type_of_its_label() {
    let cell = |label: &str, cell: &str| shown(format!("x|y\n{cell}|\n"), &options("csv", label));
    for (label, text, value) in [
        ("<x>", "5.0", "<x=5>"),
        ("<x>", "\"5\"", "<x=5>"),
        ("<x>", "TRUE", "<x=1>"),
        ("<x>", "false", "<x=0>"),
        ("<x>", "-0.12e2", "<x=-12>"),
        ("<x>", "1,234,567", "<x=1234567>"),
        ("<x>:long", "9007199254740993.00", "<x=9007199254740993>"),
        ("<x>:double", "1.234", "<x=1.234>"),
        ("<x>:double", "0,123", "<x=0.123>"),
        ("<x>:double", "-inf", "<x=-inf>"),
        ("x", " 007 ", "x=\" 007 \""),
        ("x:float", "0,1", "x=(float)0.1"),
        ("x:short[]", "[1, 2.0]", "x=(short[2])1,2"),
        ("x:double[]", "3", "x=(double[1])3.0"),
    ] {
        assert_eq!(cell(label, text), format!("{{{value}}}"));
    }
    for (label, text, cause) in [
        ("<x>", "5.5", "`5.5` is not an integer; that takes a `tag double`"),
        ("<x>", "3000000000", "`3000000000` is out of range for int; that takes a `tag long`"),
        ("<x>:long", "1e99999999999", "`1e99999999999` is out of range for long"),
        ("<x>", "0x10", "`0x10` is not a number"),
        ("<x>:double", "N/A", "`N/A` is not a number"),
        ("<x>:double", "1e999", "`1e999` is out of range for double"),
        ("<x>:double", "1.2.3", "`1.2.3` is not a number"),
        ("x:short[]", "[1,]", "nothing is not a number"),
    ] {
        assert_eq!(cell(label, text), format!("line 2: column 1 (`x`): {cause}"));
    }
}

#[test]
fn an_ambiguous_number_needs_a_flag() {
    let with = |mark| ReadOptions { decimal: Some(mark), ..prices() };
    for (rows, as_point, as_comma) in [
        ("city;unit_price\na;1.000", "1.0", "1000.0"),
        ("city;unit_price\na;1,234", "1234.0", "1.234"),
        ("city\tunit_price\na\t-1,234", "-1234.0", "-1.234"),
        ("city,unit_price\na,\"1,234\"", "1234.0", "1.234"),
    ] {
        says(rows, &prices(), "line 2: column 2 (`unit_price`): `");
        says(rows, &prices(), "is ambiguous; give `--decimal");
        says(rows, &with(b'.'), &format!("={as_point}>"));
        says(rows, &with(b','), &format!("={as_comma}>"));
    }
    says("city,unit_price\na,\"1,5\"", &prices(), "if it has a decimal comma, give `--decimal ,`");
    says(
        "city\tunit_price\na\t1.234,50",
        &prices(),
        "points between thousands, give `--decimal ,`",
    );
    says("city|unit_price\na|1.234.567", &prices(), "points between thousands, give `--decimal ,`");
    says("city;unit_price\na;1.5", &with(b','), "`1.5` is not a number with the decimal mark `,`");
}

#[test]
fn what_cannot_be_read_has_its_line_column_cell_and_cause() {
    let cases: [(&[u8], &str); 10] = [
        (
            b"city,unit_price\n\"a\nb\",1\nc\n",
            "line 4: column 2 (`unit_price`): the row has 1 cell, where the table that starts in line 1 has 2 columns, and ends with `c`",
        ),
        (b"city,unit_price\na,1,5\n", "line 2: column 3: `5` has no column: the row has 3 cells"),
        (b"city,unit_price\n\"a\nb\",x\n", "line 3: column 2 (`unit_price`): `x` is not a number"),
        (
            b"city,unit_price\na,1\n\"b,2\nc,3\n",
            "line 3: column 1 (`city`): `\"b,2\\nc,3\\n` has no closing quote",
        ),
        (
            b"city,unit_price\n\"a\"b,1\n",
            "line 2: column 1 (`city`): text follows the closing quote of `\"a\"b`",
        ),
        (
            b"city,unit_price\nK\xf6ln,1\n",
            "line 2: column 1 (`city`): `K\u{fffd}ln` is not UTF-8; the file may be in Latin-1",
        ),
        (b"\xff\xfec\0i\0", "line 1: the input is UTF-16"),
        (b"city,a,unit_price,a\n", "line 1: column 4: `a` repeats the name of column 2"),
        (b"Title\ncity,City,unit_price\n", "line 2: column 2: `City` repeats `city`"),
        (
            b"Title\ncity;price;day\na;1;2\n",
            "line 2: no column is named `unit_price`; the columns are `city`, `price`, `day`",
        ),
    ];
    for (text, message) in cases {
        says(text, &prices(), message);
    }
}

#[test]
fn only_a_row_whose_end_is_certain_is_skipped() {
    let outcome = read_all_ways(
        "a,b\n1,x\n\"2\"x,3\r\n4\n5,\"y\nz\"\n6,7\n8,\"9\n10,\"11\"\n12,13\n",
        &options("csv", "<a> <b>"),
    );
    let skipped = Vec::from_iter(outcome.errors.iter().map(|it| it.2.as_deref()));
    assert_eq!(skipped, [Some("1,x"), Some("\"2\"x,3"), Some("4"), Some("5,\"y\nz\""), None]);
    assert_eq!(outcome.records, ["{<a=6>, <b=7>}".parse().unwrap()]);
}

#[test]
fn the_header_is_among_the_first_hundred_rows() {
    let below = |titles: usize| {
        shown(format!("{}a\n1\n", "title\n".repeat(titles)), &options("csv", "<a>"))
    };
    assert_eq!(below(99), "{<a=1>}");
    assert!(below(100).starts_with("line 1: no column is named `a`"));
    assert_eq!(shown("t\nb,c\n1,2\n", &options("csv", "<a> | <b> |")), r#"{<b=1>, c="2"}"#);
    assert_eq!(shown("t\n1\n", &options("csv", "<a> |")), r#"{t="1"}"#);
    assert_eq!(
        shown("\na;b,c;d\n1;2,3;4\n", &options("csv", "")),
        r#"{a="1", 'b,c'="2,3", d="4"}"#
    );
    assert_eq!(shown("a,b\tc\n1,2\t3\n", &options("tsv", "")), r#"{'a,b'="1,2", c="3"}"#);
    assert_eq!(shown("\n \n", &prices()), "");
}

#[test]
fn a_map_needs_its_column_even_for_a_label_that_may_be_lacking() {
    let options = with_renames(options("csv", "city <price> | city"), &[("Cost", "price")]);
    says("city,Kost\na,1\n", &options, "line 1: no column is named `Cost` (for `price`)");
}

#[test]
fn no_two_inherited_columns_get_one_label() {
    let shown = shown("n,3,,#x,_#x\n1,a,b,c,d\n", &options("csv", "<n>"));
    assert_eq!(shown, r#"{3="a", 3_="b", '_#x'="d", '__#x'="c", <n=1>}"#);
}

#[test]
fn a_header_with_a_nul_is_no_text() {
    says("abc\0d,e\n1,2\n", &options("csv", ""), "UTF-16");
}

#[test]
fn a_map_binds_any_other_column() {
    let mapped = |renames| with_renames(prices(), renames);
    assert_eq!(
        shown(
            "Town,Unit Price (€),city\na,2,b\n",
            &mapped(&[("town", "city"), ("Unit Price (€)", "unit_price")])
        ),
        r#"{city="a", <unit_price=2.0>}"#
    );
    let numbered = mapped(&[("1", "city"), ("3", "unit_price")]);
    assert_eq!(
        shown("a;x;1,5\nb;;2\n", &numbered),
        r#"{2="x", city="a", <unit_price=1.5>} {city="b", <unit_price=2.0>}"#
    );
    says("1,5;2,5;3,5\n", &numbered, "both `,` and `;` split this row");
    assert_eq!(
        shown("city,2024\na,1\n", &mapped(&[("2024", "unit_price")])),
        r#"{city="a", <unit_price=1.0>}"#
    );
    says(
        "city,unit_price\n",
        &mapped(&[("Gross", "unit_price")]),
        "no column is named `Gross` (for `unit_price`)",
    );
}

#[test]
fn a_column_wins_over_a_supplied_label() {
    let options = options("csv", "file <nr> a");
    assert_eq!(
        shown("a\nx\n\ny\n", &options),
        r#"{a="x", file="in", <nr=1>} {a="y", file="in", <nr=2>}"#
    );
    assert_eq!(
        shown("a,File,Nr\nx,f,7\ny,,9\n", &options),
        r#"{a="x", file="f", <nr=7>} {a="y", <nr=9>}"#
    );
}

#[test]
fn a_column_that_nobody_sees_is_not_decoded() {
    let options =
        ReadOptions { inheritance: Inheritance::Only(vec!["c".into()]), ..options("csv", "<a>") };
    assert_eq!(shown(b"a,b,C\n1,\xf6,x\n2,\xf6,y\n", &options), r#"{C="x", <a=1>} {C="y", <a=2>}"#);
}

#[test]
fn regular_rows_are_read_in_runs_and_chunks_wherever_lines_break() {
    let rows: String =
        (0..500).map(|n| format!("{n},\"x\r\n\"\"{n},\n\",{}\r\n", ["", "1.5"][n % 2])).collect();
    let outcome = read_all_ways(format!("a,b,c\r\n{rows}"), &options("csv", "<a> b <c>:double"));
    assert_eq!((outcome.records.len(), outcome.in_runs, outcome.in_chunks), (500, 499, 499));
}
