//! The examples' sources and inputs, as people save them.

use crate::project::Project;

/// Ways in which editors save a text: with a byte order mark and CRLF, with tabs, with blank lines,
/// and without the final newline.
const WAYS_TO_SAVE: [fn(&str) -> String; 4] = [
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    |text| text.replace("  ", "\t").replace('\n', " \t\n\t"),
    |text| format!("\n\n{}", text.replace('\n', "\n\n")),
    |text| text.trim_end().to_owned(),
];

#[test]
fn sources_in_a_folder_with_an_awkward_name() {
    let project = Project::copy_of("docs/examples/shapes");
    let clean = project.ok("snetc run shapes.snet boxes.c -- -i input.txt | sort").stdout;
    assert_eq!(clean.lines().count(), 3);
    for save in WAYS_TO_SAVE {
        let saved = |name| save(&format!("/* Größe 形 */\n{}", project.read(name)));
        project.write("My Nets/é (1)/the shapes.snet", &saved("shapes.snet"));
        project.write("My Nets/é (1)/the boxes.c", &saved("boxes.c"));
        project.write("My Nets/top.snet", &save("#include \"é (1)/the shapes.snet\"\n"));
        for net in ["é (1)/the shapes.snet", "top.snet"] {
            let build =
                format!("snetc 'My Nets/{net}' 'My Nets/é (1)/the boxes.c' -o 'my program'");
            assert_eq!(
                project.ok(&format!("{build}; './my program' < input.txt | sort")).stdout,
                clean
            );
        }
    }
}

#[test]
fn a_compiler_in_a_folder_with_spaces() {
    let project = Project::double();
    project.write("My Tools/cc", "#!/bin/sh\nexec cc \"$@\"\n");
    project.quietly("chmod +x My*/cc; CC=\"$PWD/My Tools/cc\" snetc -D N=1 double.snet boxes.c");
    project.doubles("./a.out");
}

#[test]
fn inputs_in_each_format() {
    let project = Project::copy_of("docs/examples/first");
    project.write("same.snet", "net same connect [];");
    project.quietly("snetc orders.snet -o orders; snetc same.snet -o same");
    let clean = "{item=\"jam\", <order=2>, <paid=4>}\n{item=\"tea\", <order=1>, <paid=3>}\n";
    let [text, json, xml] = ["text", "json", "xml"]
        .map(|format| project.quietly(&format!("./same --to {format} < orders.txt")));
    let bare = xml.replace(" mode=\"textual\"", "").replace(" interface=\"C4SNet\"", "");
    let by_hand = bare.replace('"', "'").replace("t,e,a", "&#116;,&#x65;,a");
    let indented = xml.replace("\">", "\">\n    ").replace("</", "\n  </");
    for input in [&text, &text.replace('"', "'"), &json, &xml, &bare, &by_hand, &indented] {
        for save in WAYS_TO_SAVE {
            project.write("the input", &save(input));
            assert_eq!(
                project.quietly("./orders --to text -i 'the input' | sort"),
                clean,
                "{input}"
            );
        }
    }
}

#[test]
fn broken_inputs_on_both_targets() {
    let project = Project::new(&[("same.snet", "net same connect [];")]);
    project.quietly("snetc same.snet -o same; snetc --target microgrid same.snet -o chip");
    let xml = |child| format!("<record/>\r\n\r\n<record>{child}");
    for (input, cause) in [
        ("{<n=1>}\r\n\r\n{<n=".to_owned(), "no closing `}`"),
        ("{<n=1>}\r\n\r\n{<n=7x>}".to_owned(), "`7x` is not a number"),
        ("{\"<n>\":1}\r\n\r\n{\"<n>\":9223372036854775808}".to_owned(), "out of range for a tag"),
        (xml("<tag label='n'>1"), "ends inside"),
        (xml("<field label='f'>(int[3])1,2</field></record>"), "2 of the 3 elements"),
    ] {
        project.write("input", &input);
        for program in ["./same", "snetc sim chip --cores 1"] {
            let output = format!("{program} --to text -i input > output");
            project.fails(&output, 1, &["input", "line 3", cause]);
            assert_eq!(project.read("output").lines().count(), 1, "{program}: {input}");
        }
    }
}

#[test]
fn an_error_in_an_included_file_has_its_place_under_each_preprocessor() {
    let project = Project::new(&[
        ("m.snet", "#include \"é 1.h\"\n"),
        ("é 1.h", "\n\nnet m connect nothing;\n"),
    ]);
    for compiler in ["gcc", "clang"] {
        project.fails(&format!("CC={compiler} snetc check m.snet"), 1, &["é 1.h:3:15"]);
    }
}
