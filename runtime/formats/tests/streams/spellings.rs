//! What exactly is written, and the many ways in which people write the same record.

use snet_data::{Field, Shape, Type};
use snet_formats::{Format, Mode, Record, Value, write_all};

use crate::numbers::content;
use crate::{lines, read, xml, xml_field};

fn record(text: &str) -> Record {
    text.parse().unwrap()
}

#[test]
fn whole_streams() {
    let stream =
        |format| String::from_utf8(write_all(format, &[record("{<#b=2>, <t=1>, z=5}")])).unwrap();
    assert_eq!(
        stream(Format::Xml),
        r#"<?xml version="1.0" encoding="ISO-8859-1" ?>

<record xmlns="snet-home.org" type="data" mode="textual" >
<field label="z" interface="C4SNet">(int)5</field>
<tag label="t">1</tag>
<btag label="b">2</btag>
</record>

<record type="terminate" />

"#
    );
    assert_eq!(stream(Format::Text), "{<#b=2>, <t=1>, z=(int)5}\n");
    assert_eq!(stream(Format::Json), "{\"<#b>\":2,\"<t>\":1,\"z\":5}\n");
}

#[test]
fn each_type_in_each_format() {
    #[rustfmt::skip]
    let table = [
        (r#"(unsigned char)"a""#, "(unsigned char)a", "AAQAAAA==AYQ==", r#"{"type":"unsigned char","value":97}"#),
        (r#"(char)"<""#, "(char)&lt;", "AAQAAAA==BPA==", r#"{"type":"char","value":60}"#),
        ("(unsigned short)65535", "", "AAQAAAA==C//8=", r#"{"type":"unsigned short","value":65535}"#),
        ("(short)-2", "", "AAQAAAA==D/v8=", r#"{"type":"short","value":-2}"#),
        ("(unsigned int)7", "", "AAQAAAA==EBwAAAA==", r#"{"type":"unsigned int","value":7}"#),
        ("(int)5", "", "AAQAAAA==FBQAAAA==", "5"),
        ("(unsigned long)9", "", "AAQAAAA==GCQAAAAAAAAA=", r#"{"type":"unsigned long","value":9}"#),
        ("(long)-9", "", "AAQAAAA==H9/////////8=", r#"{"type":"long","value":-9}"#),
        ("(float)0.1", "(float)0.10000000149011611938476562500000", "AAQAAAA==IzczMPQ==", r#"{"type":"float","value":0.1}"#),
        ("(double)0.1", "(double)1.00000000000000005551115123125783e-01", "AAQAAAA==JmpmZmZmZuT8=", "0.1"),
        ("(pointer)0x10", "", "AAQAAAA==LEAAAAAAAAAA=", r#"{"type":"pointer","value":"0x10"}"#),
        ("(pointer)(nil)", "", "AAQAAAA==LAAAAAAAAAAA=", r#"{"type":"pointer","value":"(nil)"}"#),
        ("(int[3])1,2,3", "", "BAwAAAA==FAQAAAAIAAAADAAAA", "[1,2,3]"),
        ("(int[1])4", "", "BAQAAAA==FBAAAAA==", "[4]"),
        ("(int[0])", "", "BAAAAAA==F", "[]"),
        ("(double[2])nan,inf", "", "BAgAAAA==JAAAAAAAA+H8AAAAAAADwfw==", r#"{"type":"double","value":["nan","inf"]}"#),
        (r#""a,&>""#, "(char[4])a,,,&amp;,>", "BBAAAAA==BYSwmPg==", r#""a,&>""#),
        ("null", "(null)", "(null)", "null"),
    ];
    for (text, textual, binary, json) in table {
        let textual = if textual.is_empty() { text } else { textual };
        let (text, json) = (format!("{{f={text}}}"), format!("{{\"f\":{json}}}\n"));
        let mut record = record(&text);
        assert_eq!(content(&record), textual);
        record.mode = Mode::Binary;
        assert_eq!(content(&record), binary);
        assert_eq!(write_all(Format::Json, &[record]), json.as_bytes());
        for stream in [&xml_field(textual), &xml_field(binary), &json, &text] {
            assert_eq!(lines(stream), [text.as_str()]);
        }
    }
}

#[test]
fn the_padding_of_a_long_double_is_not_written() {
    let mut bytes = [0xee; 16];
    bytes[..10].copy_from_slice(&[0, 0, 0, 0, 0, 0, 0, 0x80, 0xff, 0x3f]);
    let mut record = Record::default();
    record.set("f", Value::Field(Some(Field::from_bytes(Type::LongDouble, Shape::Scalar, &bytes))));
    assert_eq!(content(&record), "(long double)1.00000000000000000000000000000000e+00");
    record.mode = Mode::Binary;
    assert_eq!(content(&record), "AAQAAAA==KAAAAAAAAAID/PwAAAAAAAA==");
}

#[test]
fn labels_stay_text() {
    let record = [record(r#"{<'a<"&ö'=1>}"#)];
    let stream = |format| String::from_utf8(write_all(format, &record)).unwrap();
    assert!(stream(Format::Xml).contains(r#"<tag label="a&lt;&quot;&amp;&#246;">1</tag>"#));
    assert_eq!(stream(Format::Json), "{\"<a<\\\"&ö>\":1}\n");
}

#[test]
fn files_as_people_save_them() {
    let streams = [
        r#"<?xml version="1.0"?>
<!-- größe > <record> -->
A title
<record xmlns = "snet-home.org"
        type="data" mode="textual" interface="C4SNet" >
  <tag label="n">1</tag>
  <!-- the last one wins -->
  <tag label="n" >
    +05
  </tag >
  <btag label="&#x6b;"/>
  <field label="f">
    ( unsigned  int [2] ) 1 ,
    <!-- second -->&#50;
  </field>
  <field label="s">
    (char[5])&gt;,<![CDATA[<]]>, ,
,&quot;
  </field>
</record >

stray {text}
<?xml version="1.0"?>
<record type="terminate"></record>
"#,
        "\n  { <n=1>, < n = 5 >,f = (unsigned int[2]) 1, 2 ,<#k>, s=\">< \\n\\x22\" }  \n\n",
        "\n { \"<n>\":1, \"<n>\" : 5, \"<#k>\":0, \"s\":\">< \\n\\u0022\", \"f\":{\"value\":[1, 2],\"type\":\"unsigned int\"} }\n",
    ];
    let clean = [r#"{f=(unsigned int[2])1,2, <#k=0>, <n=5>, s=">< \n\""}"#];
    for stream in streams {
        let windows = format!("\u{feff}{}", stream.replace('\n', "\r\n"));
        for variant in [stream, stream.trim_end(), &stream.replace("  ", "\t"), &windows] {
            assert_eq!(lines(variant), clean);
        }
    }
    assert_eq!(lines(streams[0].replace('"', "'")), clean);
    assert_eq!(lines("\u{feff}{<a>}\r\u{feff}{<b>}\r"), ["{<a=0>}", "{<b=0>}"]);
}

#[test]
fn short_forms() {
    for (stream, text) in [
        (
            "{a=5, b=0.5, c=-1e3, d=-inf}",
            "{a=(int)5, b=(double)0.5, c=(double)-1000.0, d=(double)-inf}",
        ),
        ("{a=(char[2])x,y, b='it\\'s', c=NULL}", r#"{a="xy", b="it's", c=null}"#),
        (
            "{a=(float)0x1.8p1, b=(double).5, c=(float)1}",
            "{a=(float)3.0, b=(double)0.5, c=(float)1.0}",
        ),
        (r#"{"a":[1,2.5],"b":1e2}"#, "{a=(double[2])1.0,2.5, b=(double)100.0}"),
        (r#"{"a":{"type":"long","value":"9007199254740993"}}"#, "{a=(long)9007199254740993}"),
        (&xml_field("BAwAAAA==FAQAAAA\n  IAAAADAAAA"), "{f=(int[3])1,2,3}"),
        (&xml_field("(char)&#233;"), r#"{f=(char)"\xe9"}"#),
        (&xml("<tag label='a'></tag><field label='a'>(int)1</field>"), "{a=(int)1, <a=0>}"),
    ] {
        assert_eq!(lines(stream), [text]);
    }
}

#[test]
fn the_mode_of_a_record_that_states_none() {
    for (stream, mode) in [
        ("<record interface='C4SNet'><field label='f'>(int)5</field></record>", Mode::Textual),
        (&xml_field("AAQAAAA==FBQAAAA=="), Mode::Binary),
        ("<record interface='C4SNet'><tag label='t'/></record>", Mode::Binary),
        ("<record><tag label='t'/></record>", Mode::Textual),
    ] {
        assert_eq!(read(stream).unwrap()[0].mode, mode, "{stream}");
    }
}

#[test]
fn xml_as_other_tools_write_it() {
    let record = "<record><tag label='a'>1</tag></record>";
    for start in
        ["<!DOCTYPE record>", "<!DOCTYPE r [<!ELEMENT a (b)> <!ENTITY c ']>'>]>", "<?pi a>b?>"]
    {
        assert_eq!(lines(format!("{start}{record}")), ["{<a=1>}"]);
    }
    let prefixed =
        "<s:record xmlns:s='snet-home.org' xmlns:x='y'><s:tag label='a'>1</s:tag></s:record>";
    assert_eq!(lines(prefixed), ["{<a=1>}"]);
    assert!(read(prefixed.replace("snet-home.org", "other")).is_err());
    let foreign = "<record xmlns:xsi='x' xsi:schemaLocation='a b'><tag xml:lang='en' label='a'>1</tag></record>";
    assert_eq!(lines(foreign), ["{<a=1>}"]);
    assert!(read("<s:record xmlns:s='snet-home.org' s:type='terminate'/>").is_err());
    assert!(read("<record xmlns:s='snet-home.org' s:type='terminate'/>").is_err());
    assert!(read("<s:record/>").is_err());
    let latin1 = b"<?xml version='1.0' encoding='iso-8859-1'?><record><tag label='\xe9'/><tag label='\xc3\xb6'/></record>";
    assert_eq!(lines(latin1), ["{<\u{e9}=0>, <\u{f6}=0>}"]);
    assert_eq!(lines(xml_field("<![CDATA[(char[3])\r\n,\r,\0]]>")), [r#"{f="\n\r\x00"}"#]);
}

#[test]
fn xml_has_a_reference_for_a_carriage_return() {
    let stream = write_all(Format::Xml, &[r#"{f="\r\x01"}"#.parse().unwrap()]);
    assert!(String::from_utf8(stream).unwrap().contains("(char[2])&#13;,\x01<"));
}

#[test]
fn json_as_other_tools_write_it() {
    let escaped = r#"{"f":{"type":"fl\u006fat","value":["\u0069nf"]},"<#k>":5.0}"#;
    assert_eq!(lines(escaped), ["{f=(float[1])inf, <#k=5>}"]);
    assert_eq!(lines("[\n {\n  \"<a>\": 1\n },\n {}\n]\n"), ["{<a=1>}", "{}"]);
    assert_eq!(
        lines(r#"{"f":{"type":"short","value":[5.0,"-1e2",3]}}"#),
        ["{f=(short[3])5,-100,3}"]
    );
    for wrong in ["5.5", "1e5", "1e300", r#""5.0 6""#] {
        assert!(read(format!(r#"{{"f":{{"type":"short","value":{wrong}}}}}"#)).is_err(), "{wrong}");
    }
    assert_eq!(lines("[]"), [""; 0]);
    assert_eq!(lines(r#"{"ts":1700000000000}"#), ["{ts=(long)1700000000000}"]);
}

#[test]
fn json_has_a_long_in_a_string_if_a_double_would_round_it() {
    let record = "{a=(long[2])9007199254740992,-9007199254740993, b=(unsigned long)18446744073709551615, <c=9007199254740993>}";
    let stream = write_all(Format::Json, &[record.parse().unwrap()]);
    assert_eq!(
        String::from_utf8_lossy(&stream).trim_end(),
        r#"{"a":{"type":"long","value":[9007199254740992,"-9007199254740993"]},"b":{"type":"unsigned long","value":"18446744073709551615"},"<c>":"9007199254740993"}"#
    );
    assert_eq!(lines(stream), [record]);
}
