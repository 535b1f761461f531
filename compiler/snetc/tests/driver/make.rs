//! Projects whose makefiles include `snet.mkf`.

use crate::project::{DOUBLE_NET, Outcome, Project, TWICE_C, assert_has};

const ARCHIVE_PROJECT: &str = "\
TARGETS = double other
DEPS = boxes/libboxes.a
SNETCFLAGS = -v1 -Lboxes -lboxes
CLEANS = boxes/*.o boxes/libboxes.a

include $(SNET_MISC)/snet.mkf

boxes/libboxes.a: boxes/boxes.c
\t$(CC) -I$(SNET_INCLUDES) -c $< -o boxes/boxes.o
\t$(AR) rc $@ boxes/boxes.o

test: double-front-nodist
\t@echo '{<n=4>}' | ./$<
";

fn archive_project() -> Project {
    Project::new(&[
        ("Makefile", ARCHIVE_PROJECT),
        ("double.snet", DOUBLE_NET),
        ("other.snet", "net other connect [{<n>} -> {<m=n+n>}];"),
        ("boxes/boxes.c", TWICE_C),
    ])
}

const ENVIRONMENT: &str = r#"eval "$(snetc config --env)";"#;

#[track_caller]
fn make(project: &Project, goals: &str) -> Outcome {
    let outcome = project.ok(&format!("{ENVIRONMENT} make {goals}"));
    assert_eq!(outcome.stderr, "");
    outcome
}

/// The programs that these goals would build.
fn planned(project: &Project, goals: &str) -> String {
    let plan = make(project, &format!("-n {goals}")).stdout;
    let words: Vec<_> = plan.split_whitespace().collect();
    let outputs = words.windows(2).filter(|pair| pair[0] == "-o" && !pair[1].ends_with(".o"));
    outputs.map(|pair| pair[1]).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_project_builds_runs_its_own_goals_and_cleans() {
    let project = archive_project();
    project.write("double.c", "/* not ours */");
    project.write("double-front-notes", "not ours");
    let sources = "Makefile boxes boxes/boxes.c double-front-notes double.c double.snet other.snet";
    assert_has(&make(&project, "").stdout, &["usage", "double other"]);
    project.holds(sources);

    make(&project, "-j2 all front");
    project.doubles("./double-front-nodist");
    project.doubles("./other-front-nodist");
    assert_eq!(make(&project, "test").stdout, "{<m=8>}\n");
    assert_eq!(planned(&project, "all front"), "");
    project.quietly("touch -t 200001010000 boxes/libboxes.a");
    assert_eq!(planned(&project, "double front"), "double-front-nodist");

    make(&project, "clean");
    project.holds(sources);
}

#[test]
fn goals_are_words() {
    let project = archive_project();
    for (goals, programs) in [
        ("all", "double-pthread-nodist other-pthread-nodist"),
        ("lpel_hrc other nodist", "other-lpel_hrc-nodist"),
        ("double front lpel", "double-front-nodist double-lpel-nodist"),
        ("other-lpel-nodist", "other-lpel-nodist"),
        ("front", ""),
    ] {
        assert_eq!(planned(&project, goals), programs, "{goals}");
    }
}

#[test]
fn everything_skips_what_is_refused() {
    let project = archive_project();
    project.write(
        "other.snet",
        r#"<metadata><default><interface value="SAC4SNet"/></default></metadata>"#,
    );
    assert_eq!(
        planned(&project, "everything"),
        "double-pthread-nodist double-lpel-nodist double-lpel_hrc-nodist double-front-nodist"
    );
    project.fails(
        &format!("{ENVIRONMENT} make double scc"),
        2,
        &["`-distrib scc` is not supported"],
    );
}

#[test]
fn each_back_end_gets_its_own_flags_and_dependencies() {
    let makefile = "\
TARGETS = n
PTHREADFLAGS = -DA=1
LPELFLAGS = -DA=2
FRONTFLAGS = -DA=3
NODISTFLAGS = -DB=10
MPIFLAGS = -DB=20
FRONTDEPS = for-front
NODISTDEPS = for-nodist
SCCDEPS = for-scc
include $(SNET_MISC)/snet.mkf
for-%: ; touch $@
";
    let project =
        Project::new(&[("Makefile", makefile), ("n.snet", "net n connect [{} -> {<k=A+B>}];")]);
    make(&project, "n");
    assert_eq!(project.quietly("echo for-*"), "for-nodist\n");
    make(&project, "everything");
    assert_eq!(project.quietly("echo for-*"), "for-front for-nodist\n");
    let outputs = project.quietly("for program in n-*; do echo '{}' | ./$program; done");
    assert_eq!(outputs, "{<k=13>}\n{<k=12>}\n{<k=12>}\n{<k=11>}\n");
}

#[test]
fn a_makefile_may_bring_its_own_all_and_clean() {
    let makefile = "\
TARGETS = double
DEPS = boxes.o
CFLAGS = -I$(SNET_INCLUDES)
export SNET_EXTRA_LDFLAGS = boxes.o
default: all
all:
\t@echo built
include $(SNET_MISC)/snet.mkf
clean:
\t$(SNET_LIBS)/libtool --silent --mode=clean rm -f boxes.o double.lo
";
    let project = Project::double();
    project.write("Makefile", makefile);
    assert_has(&make(&project, "").stdout, &["built"]);
    project.doubles("./double-pthread-nodist");
    make(&project, "clean");
    project.holds("Makefile boxes.c double.snet");
    let script = format!("{ENVIRONMENT} $SNET_LIBS/libtool --mode=link cc");
    project.fails(&script, 2, &["not --mode=link"]);
}

#[test]
fn an_archive_among_the_dependencies_is_linked() {
    let project = archive_project();
    make(&project, "double SNETCFLAGS=");
    project.doubles("./double-pthread-nodist");
}

#[test]
fn a_makefile_may_name_the_compiler_and_call_it_itself() {
    let project = Project::double();
    project.write("Makefile", "TARGETS = double\nSNETC = snetc boxes.c\ninclude $(SNET_MISC)/snet.mkf\nplain: ; $(SNETC) double.snet\n");
    make(&project, "all plain");
    project.doubles("./double-pthread-nodist");
    project.doubles("./a.out");
}
