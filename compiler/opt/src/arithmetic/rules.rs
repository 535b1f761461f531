//! The identities of arithmetic.
//!
//! Both sides of each have the same bits and the same fault for all operands, so none forgets an
//! operand that can fault. None computes on doubles, where even `x * 1.0` changes a NaN.

use snet_net::{Number, TagType};

use super::analysis::Known;

/// The name under which the analysis is reported, when it replaces an operation by its constant.
pub(super) const EVALUATE: &str = "evaluate-constants";

pub(super) struct Rule {
    pub name: &'static str,
    pub laws: &'static [Law],
}

/// An equation between two patterns.
pub(super) struct Law {
    /// The names of the operations that `OP` stands for, with spaces between them.
    pub operations: &'static str,
    pub from: &'static str,
    pub to: &'static str,
    pub conditions: &'static [(&'static str, Condition)],
}

/// What must be known of a pattern's variable.
pub(super) type Condition = fn(Known) -> bool;

/// `law!("add mul": FROM => TO, "?a" is CONDITION, ...)`, where the operations are optional.
macro_rules! law {
    ($operations:literal: $from:literal => $to:literal $(, $variable:literal is $condition:expr)*) => {
        Law { operations: $operations, from: $from, to: $to, conditions: &[$(($variable, $condition)),*] }
    };
    ($from:literal => $($rest:tt)*) => {
        law!("": $from => $($rest)*)
    };
}

#[rustfmt::skip]
pub(super) const RULES: [Rule; 13] = [
    // These two let the other laws look for a constant in one place.
    Rule { name: "constant-last", laws: &[
        law!("add mul min max and xor or eq ne": "(OP ?k ?a)" => "(OP ?a ?k)",
            "?k" is integer_constant, "?a" is varying),
    ] },
    Rule { name: "subtract-constant", laws: &[
        law!("(sub ?a ?k)" => "(add ?a (neg ?k))", "?k" is nonzero_integer),
    ] },
    Rule { name: "neutral-operand", laws: &[
        law!("add sub shl shr xor or": "(OP ?a ?k)" => "?a", "?k" is equal_to::<0>),
        law!("mul div": "(OP ?a ?k)" => "?a", "?k" is equal_to::<1>),
        law!("(and ?a ?k)" => "?a", "?k" is equal_to::<-1>),
    ] },
    Rule { name: "absorbing-operand", laws: &[
        law!("mul and": "(OP ?a ?k)" => "?k", "?k" is equal_to::<0>, "?a" is faultless),
        law!("(rem ?a ?k)" => "0", "?k" is unit, "?a" is int, "?a" is faultless),
        law!("(rem ?a ?k)" => "0L", "?k" is unit, "?a" is long, "?a" is faultless),
    ] },
    // These operations are associative even though they wrap.
    Rule { name: "combine-constants", laws: &[
        law!("add mul min max and xor or": "(OP (OP ?a ?j) ?k)" => "(OP ?a (OP ?j ?k))",
            "?j" is integer_constant, "?k" is integer_constant),
    ] },
    Rule { name: "equal-operands", laws: &[
        law!("min max and or": "(OP ?a ?a)" => "?a", "?a" is integer),
        law!("sub xor": "(OP ?a ?a)" => "0", "?a" is int, "?a" is faultless),
        law!("sub xor": "(OP ?a ?a)" => "0L", "?a" is long, "?a" is faultless),
        law!("lt gt ne": "(OP ?a ?a)" => "0", "?a" is integer, "?a" is faultless),
        law!("le ge eq": "(OP ?a ?a)" => "1", "?a" is integer, "?a" is faultless),
    ] },
    Rule { name: "applied-twice", laws: &[
        law!("neg not complement": "(OP (OP ?a))" => "?a", "?a" is integer),
        law!("(abs (abs ?a))" => "(abs ?a)", "?a" is integer),
    ] },
    // A long and a double hold every int.
    Rule { name: "cast-of-cast", laws: &[
        law!("long double": "(int (OP ?a))" => "?a", "?a" is int),
        law!("(long (double ?a))" => "(long ?a)", "?a" is int),
        law!("(double (long ?a))" => "(double ?a)", "?a" is int),
    ] },
    Rule { name: "negate-comparison", laws: &[
        law!("(not (lt ?a ?b))" => "(ge ?a ?b)", "?a" is integer),
        law!("(not (ge ?a ?b))" => "(lt ?a ?b)", "?a" is integer),
        law!("(not (le ?a ?b))" => "(gt ?a ?b)", "?a" is integer),
        law!("(not (gt ?a ?b))" => "(le ?a ?b)", "?a" is integer),
        law!("(not (eq ?a ?b))" => "(ne ?a ?b)", "?a" is integer),
        law!("(not (ne ?a ?b))" => "(eq ?a ?b)", "?a" is integer),
    ] },
    Rule { name: "drop-select", laws: &[
        law!("(select 1 ?a ?b)" => "?a"),
        law!("(select 0 ?a ?b)" => "?b"),
        law!("(select ?c ?a ?a)" => "?a", "?c" is faultless),
        law!("(select ?c 1 0)" => "?c"),
        law!("(select ?c 0 1)" => "(not ?c)"),
    ] },
    Rule { name: "swap-select", laws: &[
        law!("(select (not ?c) ?a ?b)" => "(select ?c ?b ?a)"),
    ] },
    // Each side of a select is computed only when the condition's value is known.
    Rule { name: "repeated-condition", laws: &[
        law!("(select ?c (select ?c ?a ?x) ?b)" => "(select ?c ?a ?b)"),
        law!("(select ?c ?a (select ?c ?x ?b))" => "(select ?c ?a ?b)"),
        law!("(select ?c ?c ?b)" => "(select ?c 1 ?b)"),
        law!("(select ?c ?a ?c)" => "(select ?c ?a 0)"),
    ] },
    Rule { name: "select-of-constants", laws: &[
        law!("add sub mul min max shl shr and xor or lt le gt ge eq ne":
            "(OP (select ?c ?i ?j) ?k)" => "(select ?c (OP ?i ?k) (OP ?j ?k))",
            "?i" is integer_constant, "?j" is integer_constant, "?k" is integer_constant),
        law!("div rem": "(OP (select ?c ?i ?j) ?k)" => "(select ?c (OP ?i ?k) (OP ?j ?k))",
            "?i" is integer_constant, "?j" is integer_constant, "?k" is nonzero_integer),
    ] },
];

fn int(it: Known) -> bool {
    it.ty == TagType::Int
}

fn long(it: Known) -> bool {
    it.ty == TagType::Long
}

fn integer(it: Known) -> bool {
    int(it) || long(it)
}

fn faultless(it: Known) -> bool {
    !it.can_fault
}

fn varying(it: Known) -> bool {
    it.constant.is_none()
}

fn integer_constant(it: Known) -> bool {
    integer(it) && !varying(it)
}

fn equal_to<const N: i64>(it: Known) -> bool {
    it.constant.and_then(Number::as_integer) == Some(N)
}

fn nonzero_integer(it: Known) -> bool {
    integer_constant(it) && !equal_to::<0>(it)
}

fn unit(it: Known) -> bool {
    equal_to::<1>(it) || equal_to::<-1>(it)
}
