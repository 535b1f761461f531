//! Writing ordinary files.

use snet_formats::{FileFormat, Kind, ReadOptions, WriteOptions, read_all};

use crate::ways::{options, read_all_ways, written};

fn outputs(labels: &[&str]) -> WriteOptions {
    let label = |it: &&str| {
        (
            it.trim_matches(['<', '>']).into(),
            if it.starts_with('<') { Kind::Tag } else { Kind::Field },
        )
    };
    WriteOptions { outputs: labels.iter().map(label).collect(), ..WriteOptions::default() }
}

fn print(format: &str, options: &WriteOptions, records: &str) -> String {
    written(format.parse().unwrap(), options, &read_all(records.as_bytes(), None).unwrap())
}

fn convert(text: &str, from: &ReadOptions, to: &str, options: &WriteOptions) -> String {
    written(to.parse().unwrap(), options, &read_all_ways(text, from).records)
}

#[test]
fn the_outputs_come_first_and_the_first_row_fixes_the_other_columns() {
    let records = "{<z=1>, c=\"x\", <b=2>}\n{y=\"q\"}\n{<z=3>, <late=4>}";
    assert_eq!(
        print("csv", &outputs(&["<z>", "y"]), records),
        "z,y,b,c\n1,,2,x\n,q,,\n[has `late`, for which the output has no column; list the columns with `--columns`]\n"
    );
    let chosen =
        WriteOptions { chosen: Some(vec!["Late".into(), "z".into()]), ..outputs(&["<z>", "y"]) };
    assert_eq!(print("tsv", &chosen, records), "Late\tz\n\t1\n\t\n4\t3\n");
    assert_eq!(print("plain-json", &chosen, records), "{\"z\":1}\n{}\n{\"Late\":4,\"z\":3}\n");
    assert_eq!(written(FileFormat::Csv, &outputs(&["a", "<a>"]), &[]), "a,<a>\n");
    assert_eq!(print("csv", &outputs(&["a"]), "{a=null}"), "a\n\"\"\n");
}

#[test]
fn values_have_their_usual_spellings() {
    let record = r#"{<a=0.5>, <b=-inf>, <c=9007199254740993>, d=(float[2])0.1,nan, e=5, f="x,\"\n", <g=1e300>, h=null}"#;
    let options = WriteOptions::default();
    assert_eq!(
        print("csv", &options, record),
        "a,b,c,d,e,f,g,h\n0.5,-inf,9007199254740993,\"[0.1,nan]\",5,\"x,\"\"\n\",1e+300,\n"
    );
    assert_eq!(
        print("plain-json", &options, record).trim_end(),
        r#"{"a":0.5,"b":"-inf","c":"9007199254740993","d":[0.1,"nan"],"e":5,"f":"x,\"\n","g":1e+300,"h":null}"#
    );
    assert_eq!(
        print("plain-json", &options, r#"{f="\xf6"}"#),
        "[has bytes in `f` that are not UTF-8, which JSON cannot hold]\n"
    );
}

#[test]
fn text_that_a_spreadsheet_would_run_gets_an_apostrophe() {
    let text = "=h\n=1+1\n+49 30\n-x\n@a\n\tb\n\"=a,b\"\n-5\n+1.5e3\n\"-1,5\"\na=b\n";
    let guarded = "'=h\n'=1+1\n'+49 30\n'-x\n'@a\n'\tb\n\"'=a,b\"\n-5\n+1.5e3\n\"-1,5\"\na=b\n";
    assert_eq!(convert(text, &options("csv", ""), "csv", &WriteOptions::default()), guarded);
    assert_eq!(
        convert(
            text,
            &options("csv", ""),
            "csv",
            &WriteOptions { raw_cells: true, ..WriteOptions::default() }
        ),
        text
    );
}

#[test]
fn inherited_columns_come_out_as_they_went_in() {
    let (text, own) = (",z,N,# a\n0,,1,007\n1,\"x\ny\",2,1.50\n", outputs(&["<n>"]));
    for merges in [false, true] {
        let from = ReadOptions { merges, ..options("csv", "<n>") };
        let second = "{\"n\":2,\"1\":\"1\",\"z\":\"x\\ny\",\"# a\":\"1.50\"}";
        let json = convert(text, &from, "plain-json", &own);
        let keys = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap();
        assert_eq!(keys(json.lines().nth(1).unwrap()), keys(second));
    }
    assert_eq!(
        convert(text, &options("csv", "<n>"), "csv", &own),
        "n,,z,# a\n1,0,,007\n2,1,\"x\ny\",1.50\n"
    );
    assert!(
        convert(text, &options("csv", "<n>"), "text", &own)
            .starts_with("{1=\"0\", '_# a'=\"007\", <n=1>}\n")
    );

    let text = "{\"z\":1.50,\"n\":1,\"t\":true,\"o\":{\"a\": [null,\"\\u00e9\"]},\"e\":null,\"s\":\"\\u00e9\"}\n";
    let json = |to| convert(text, &options("plain-json", "<n>"), to, &own);
    assert_eq!(json("plain-json"), text.replace("\"z\":1.50,\"n\":1", "\"n\":1,\"z\":1.50"));
    assert_eq!(
        json("csv"),
        "n,z,t,o,e,s\n1,1.50,true,\"{\"\"a\"\": [null,\"\"\\u00e9\"\"]}\",,é\n"
    );
    assert!(json("text").ends_with("s=\"é\", t=\"true\", z=(double)1.5}\n"));
}

#[test]
fn a_label_replaces_the_inherited_column_of_its_name() {
    let mut records = read_all_ways("Total,b\n1,2\n3,4\n", &options("csv", "")).records;
    records[0].set("total", snet_formats::Value::Tag(9));
    let own = outputs(&["<total>"]);
    assert_eq!(written(FileFormat::Csv, &own, &records), "total,b\n9,2\n3,4\n");
    assert_eq!(written(FileFormat::PlainJson, &own, &records[..1]), "{\"total\":9,\"b\":\"2\"}\n");
    assert_eq!(records[0].to_string(), "{b=\"2\", <total=9>}");
}

#[test]
fn lines_and_bytes_need_their_field() {
    let records =
        "{line=\"a\", block=(short)25185, <line=1>}\n{<line=1>, block=null}\n{line=5, block=\"\"}";
    let lacks = |name| format!("[lacks the field `{name}`, which this format writes]\n");
    assert_eq!(
        print("lines", &WriteOptions::default(), records),
        format!("a\n{}[has no characters in `line`, but a value of type int]\n", lacks("line"))
    );
    assert_eq!(print("bytes", &WriteOptions::default(), records), format!("ab{}", lacks("block")));
}

#[test]
fn no_label_is_lost_to_another_of_its_name() {
    let options = outputs(&["<n>", "x"]);
    let [first, field, tag, capital] =
        [r#"{<n=1>}"#, r#"{<n=2>, n="s"}"#, r#"{x="a", <x=2>}"#, r#"{x="a", X="b"}"#];
    let later = |format, record| print(format, &options, &format!("{first}\n{record}"));
    assert!(later("plain-json", field).contains(r#"{"n":"s","<n>":2}"#));
    assert!(later("csv", field).contains("[has `<n>`, for which"));
    assert!(later("plain-json", tag).contains(r#"{"x":"a","<x>":2}"#));
    assert!(later("plain-json", capital).contains(r#"{"x":"a","X":"b"}"#));
    assert!(later("csv", tag).contains("[has `<x>`, for which"));
    assert!(later("csv", capital).contains("[has `X`, for which"));
}

#[test]
fn columns_may_be_chosen_with_brackets_or_by_number() {
    let chosen = WriteOptions { chosen: Some(vec!["2".into(), "<n>".into()]), ..outputs(&["<n>"]) };
    assert_eq!(convert("n,,b\n1,x,y\n", &options("csv", "<n>"), "csv", &chosen), "2,n\nx,1\n");
}

#[test]
fn inherited_columns_that_are_separate_labels_keep_their_order_and_their_blanks() {
    let merging = |format| ReadOptions { merges: true, ..options(format, "<n>") };
    let (table, object) = ("n,zed,note\n1,a,\n2,,b\n", "{\"n\":1,\"z\":null,\"\\u0000a\":[2]}\n");
    assert_eq!(convert(table, &merging("csv"), "csv", &outputs(&["<n>"])), table);
    assert_eq!(convert(object, &merging("plain-json"), "plain-json", &outputs(&["<n>"])), object);
}

#[test]
fn an_inherited_array_that_doubles_would_round_stays_text() {
    let from = options("plain-json", "");
    let text = convert(r#"{"a":[9007199254740993,0.5],"b":[1,0.5]}"#, &from, "text", &outputs(&[]));
    assert_eq!(text, "{a=\"[9007199254740993,0.5]\", b=(double[2])1.0,0.5}\n");
}
