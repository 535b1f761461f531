//! IR text that an earlier `snetc` wrote, kept in `snet-tests/ir/released`.

use crate::project::{Project, repository};

const FOLDER: &str = "snet-tests/ir/released";

#[test]
fn released_ir_still_parses_and_lowers() {
    let project = Project::copy_of(FOLDER);
    let mut words = String::new();
    for file in repository().join(FOLDER).read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let text = project.read(&name);
        assert_eq!(project.quietly(&format!("snetc opt {name}")), text);
        if name.ends_with(".net") {
            for passes in ["lower", "default,lower"] {
                project.quietly(&format!("snetc opt {name} --pass {passes} | snetc opt -"));
            }
        } else {
            words += &text;
        }
    }
    let kinds = "entry queue call cell zip ladder once stamp collect observe output filter route \
                 test key hide reveal";
    for kind in kinds.split(' ') {
        assert!(words.contains(&format!(": {kind}")), "no sample has a `{kind}` node");
    }
}
