//! The headers compile in every dialect and agree with the Rust side.

use std::fs;
use std::process::Command;

use snet_data::{HEADERS, Type};

const TYPE_NAMES: [&str; 12] = [
    "uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", "float", "double",
    "ldouble", "pointer",
];

const BOX: &str = "
void *box(void *hnd, c4snet_data_t *a) {
    bool *flag = SNetNew(bool);
    *flag = C4SNetGetType(a) == CTYPE_int ? true : false;
    C4SNetOut(hnd, 1, a, C4SNetCreate(CTYPE_int, 1, flag));
    SNetMemFree(flag);
    return hnd;
}
#ifndef __cplusplus
typedef char bool_is_int[sizeof(bool) == sizeof(int) ? 1 : -1];
#endif
";

#[test]
fn a_box_compiles_as_c_and_as_cpp() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = String::new();
    for (name, text) in HEADERS {
        fs::write(folder.path().join(name), text).unwrap();
        source += &format!("#include <{name}>\n#include \"{name}\"\n");
    }
    for (name, ty) in TYPE_NAMES.into_iter().zip(Type::ALL) {
        let c_type = if ty == Type::Pointer { "void *" } else { ty.name() };
        let agrees = format!("CTYPE_{name} == {} && sizeof({c_type}) == {}", ty as u8, ty.size());
        source += &format!("typedef char check_{name}[{agrees} ? 1 : -1];\n");
    }
    fs::write(folder.path().join("box.c"), source + BOX).unwrap();

    for (language, standard) in [("c", "c89"), ("c", "gnu17"), ("c", "c2x"), ("c++", "c++17")] {
        let run = |command: &mut Command| {
            let output = command.current_dir(&folder).output().unwrap();
            assert!(
                output.status.success(),
                "{standard}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            String::from_utf8(output.stdout).unwrap()
        };
        let flags =
            ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I.", "-c", "-x", language, "box.c"];
        run(Command::new("cc").arg(format!("-std={standard}")).args(flags));
        let needed = run(Command::new("nm").args(["-u", "box.o"]));
        for name in ["C4SNetOut", "C4SNetCreate", "SNetMemAlloc"] {
            assert!(needed.contains(&format!(" U {name}\n")), "{standard}: {needed}");
        }
    }
}
