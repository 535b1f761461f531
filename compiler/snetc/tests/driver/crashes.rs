//! What a program says when a box crashes.

use crate::compilers::each_compiler;
use crate::project::{Project, assert_has};

const NET: &str = "net n { box f((a, <how>) -> (<m>)); } connect f;\n";

const SOURCE: &str = r#"#include <stdlib.h>
static int deep(volatile int *above) { volatile int here = *above; return here ? deep(&here) + here : 0; }
void *f(void *h, c4snet_data_t *a, int how) {
    volatile int one = 1;
    volatile long addresses[] = {0, 24, 0x12345678000, 0x1234567812345678};
    C4SNetFree(a);
    if (how == 5) abort();
    C4SNetOut(h, 1, how == 4 ? deep(&one) : *(int *)addresses[how]);
    return h;
}"#;

#[test]
fn a_crash_is_reported_with_its_cause_and_record() {
    let causes = [
        "null pointer (SIGSEGV at address 0x0)",
        "null pointer (SIGSEGV at address 0x18)",
        "invalid address 0x12345678000 (SIGSEGV)",
        "invalid address (SIGSEGV)",
        "stack overflow (SIGSEGV; raise it with --stack)",
        "aborted (SIGABRT)",
    ];
    each_compiler(NET, SOURCE, |project, build, _| {
        project.quietly(build);
        for (how, cause) in causes.iter().enumerate() {
            let run = format!("echo '{{a=1, <how={how}>, x=2}}' | ./a.out");
            let record = format!("{{a, <how={how}>, x=(int)2}}");
            let expected = format!("box `f` crashed: {cause}, for the record {record}\n");
            assert_eq!(
                project.fails(&run, 1, &[]),
                format!("a.out: error: n.snet:1:47: {expected}")
            );
        }
    });
}

#[test]
fn workers_that_crash_together_give_one_message() {
    let source = "#include <unistd.h>
        static int inside;
        void *f(void *h, int *a) {
            __sync_fetch_and_add(&inside, 1);
            while (__sync_fetch_and_add(&inside, 0) < 2) usleep(100);
            *a = 1;
            return h;
        }";
    each_compiler(NET, source, |project, build, _| {
        project.ok(&format!("{build} -threading front"));
        let run = "echo '{a=null, <how=1>}\n{a=null, <how=2>}' | ./a.out -w 2";
        assert_eq!(project.fails(run, 1, &["null pointer"]).lines().count(), 1);
    });
}

#[test]
fn a_record_that_cannot_be_shown_is_left_out() {
    let net = "net n { box f((a) -> (a)); } connect [{a} -> {a, inherited=a}] .. f;\n";
    let source = "#include <stdlib.h>\n#include <sys/mman.h>
        void *f(void *h, void *a) { mprotect((void *)((long)a & -4096), 4096, PROT_NONE); abort(); }";
    let project = Project::new(&[("n.snet", net), ("b.c", source)]);
    project.write("input", &format!("{{a=\"{}\"}}\n", "x".repeat(64 << 20)));
    let message = project.fails("snetc run n.snet b.c < input", 1, &[]);
    assert_has(&message, &["box `f` crashed: aborted (SIGABRT)\n"]);
    assert_eq!(message.lines().count(), 1);
}
