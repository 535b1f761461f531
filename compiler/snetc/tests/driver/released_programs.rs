//! Examples and headers of the release `83f5363`, which `tests/released` keeps unchanged.

use crate::project::Project;

/// Compiles against the release's headers, so that an object has that release's layouts and inline
/// functions.
const OLD_CC: &str = "cc -O2 -c -I../include";

fn project() -> Project {
    Project::copy_of("compiler/snetc/tests/released")
}

#[test]
fn released_networks_run_with_their_sources_and_with_boxes_compiled_against_released_headers() {
    let project = project();
    for (name, flags, input, output) in [
        (
            "shapes",
            "",
            "cat input.txt",
            "{area=(double)10.0, <rectangle=1>, x=(double)10.0, y=(double)20.0}\n\
             {area=(double)12.566370614359172, <circle=2>, colour=\"red\", x=(double)11.0, y=(double)21.0}\n\
             {area=(double)6.0, <triangle=3>, x=(double)9.0, y=(double)25.0}\n",
        ),
        (
            "factorial",
            "--dialect classic",
            "echo '{n=20}'",
            "{m=(unsigned long)2432902008176640000, n=(int)20}\n",
        ),
        (
            "replicas",
            "--dialect classic --interface raw",
            "echo '{<i=27>} {<i=6>}'",
            "{<i=27>, <steps=111>}\n{<i=6>, <steps=8>}\n",
        ),
    ] {
        for boxes in ["boxes.c", "boxes.o"] {
            let script = format!(
                "cd {name}; {OLD_CC} boxes.c; {input} | snetc run {flags} {name}.snet {boxes}"
            );
            assert_eq!(project.quietly(&script), output, "{name} with {boxes}");
        }
    }
}

#[test]
fn a_host_compiled_against_released_headers_links_with_this_runtime() {
    let script = format!(
        "cd embedding; snetc collatz.snet --emit header -o boxes.h; snetc -c collatz.snet
         {OLD_CC} main.c boxes.c; cc main.o boxes.o collatz.o $(snetc config --libs); ./a.out"
    );
    assert_eq!(project().quietly(&script), "6171 takes 261 steps\n");
}
