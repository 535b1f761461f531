//! The text of `net.h`.

use std::mem::offset_of;

use snet_abi::segment::{self, Cursor, SegmentFrame, Stop};
use snet_abi::{BINARY_MODE, Frame, JoinCell, JoinLoop, ORIGIN_MULTIPLIER, Port};

use crate::{state, tables, talk};

const FUNCTION_TYPES: &str = "\
typedef void segment_function(struct frame *, struct cursor *);
typedef void region_function(struct frame *);
typedef word match_function(struct frame *, const char *record, word free_slots);
typedef void join_function(struct frame *, char *joined, char *const *parts);
typedef word pass_function(struct frame *, const char *record);
typedef char *fold_function(struct frame *, const char *first, const char *end, word *const *cells);
typedef word circuit_function(struct frame *, const struct stop *, word rounds);
";

/// A struct of snet-abi in C. The C compiler checks each offset and the size.
macro_rules! mirror {
    ($type:ty = $name:literal { $($($member:ident).+: $declaration:expr,)* }) => {
        mirror($name, size_of::<$type>(), &[$((offset_of!($type, $($member).+), &$declaration)),*])
    };
}

/// Each member has its offset, and a declaration that ends in its name and any array bounds.
fn mirror(name: &str, size: usize, members: &[(usize, &dyn AsRef<str>)]) -> String {
    let (mut fields, mut checks) = (String::new(), format!("sizeof(struct {name}) == {size}"));
    for (offset, declaration) in members {
        let declaration = declaration.as_ref();
        let member = declaration.split('[').next().and_then(|it| it.rsplit([' ', '*']).next());
        fields += &format!("  {declaration};\n");
        checks +=
            &format!(" && offsetof(struct {name}, {}) == {offset}", member.unwrap_or_default());
    }
    format!("struct {name} {{\n{fields}}};\n_Static_assert({checks}, \"as in snet-abi\");\n\n")
}

fn mirrors() -> String {
    let outbox = format!("word outbox[{}]", segment::OUTBOX_WORDS + segment::INLINED_WORDS);
    [
        mirror!(Port = "port" { next: "char *next", end: "char *end", }),
        mirror!(Cursor = "cursor" {
            next: "char *next",
            end: "char *end",
            parent: "const char *parent",
            call: "word call",
        }),
        mirror!(Stop = "stop" { empty: "const char *empty", usual: "const char *usual", }),
        mirror!(JoinCell = "join_cell" { state: "_Alignas(8) uint32_t state", queue: "uint32_t queue", }),
        mirror!(JoinLoop = "join_loop" {
            next: "const char *next",
            end: "const char *end",
            cells: "struct join_cell **cells",
            held: "word held",
            peak: "word peak",
            calls: "word calls",
            one_fed_back: "const char *one_fed_back",
            met_misfit: "word met_misfit",
        }),
        // The chip keeps its parameters in a frame's first member. It has no use for the next two,
        // nor for the origin behind its request.
        mirror!(SegmentFrame = "frame" {
            frame.emitters: "const word *parameters",
            frame.variants: format!("char unused[{}]", offset_of!(Frame, request) - offset_of!(Frame, variants)),
            frame.request: "word request",
            frame.current: "char *current",
            frame.end: "char *end",
            frame.ports: "struct port *ports",
            join_loop: "struct join_loop join_loop",
            call: "word call",
            outbox_next: "char *outbox_next",
            outbox_end: "char *outbox_end",
            outbox: outbox,
        }),
    ]
    .concat()
}

pub fn text() -> String {
    let constants = [
        ("BINARY_MODE", BINARY_MODE),
        ("CELL_HELD", snet_abi::fold::HELD),
        ("CELL_VACANT", snet_abi::fold::VACANT),
        ("OUTBOX_WORDS", segment::OUTBOX_WORDS as u64),
        ("INLINED_WORDS", segment::INLINED_WORDS as u64),
        ("STEP_BITS", segment::STEP_BITS.into()),
        ("STAGE_BITS", segment::STAGE_BITS.into()),
        ("BRANCH_BITS", segment::BRANCH_BITS.into()),
        ("REPLICA_SHIFT", segment::REPLICA_SHIFT.into()),
    ];
    let constants = constants.map(|(name, value)| format!("#define {name} {value}\n")).concat();
    [
        "/* What the compiler and the host share with the runtime. snetc generates this file. */\n",
        "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n",
        "typedef unsigned long word;\n\n",
        &constants,
        &format!("#define ORIGIN_MULTIPLIER {ORIGIN_MULTIPLIER:#x}u\n\n"),
        &mirrors(),
        FUNCTION_TYPES,
        tables::Kind::C,
        talk::Message::C,
        talk::Mark::C,
        tables::c_structs(),
        state::c_structs(),
        talk::c_structs(),
        "extern const struct net snet_net;\n",
    ]
    .concat()
}
