use crate::{analyse, signature};

#[track_caller]
fn infers(topology: &str, expected: &str) {
    assert_eq!(signature(&analyse(&format!("net top connect {topology};"))), expected);
}

#[track_caller]
fn has_signature(source: &str, expected: &str) {
    assert_eq!(signature(&analyse(source)), expected);
}

#[test]
fn primitives() {
    infers("[]", "{} -> {}");
    infers("[{<n>} -> if <n > 0> then {<a>}; {<#b>} else]", "{<n>} -> {<#b>} | {<a>}");
    infers("[| {a}, {b} |]", "{a} -> {a,b} | {a}, {b} -> {b}");
    has_signature("box f((b, a) -> (e, d)); net top connect f;", "{a,b} -> {d,e}");
    has_signature("box f((<a>=, b) -> (c)); net top connect f;", "{<a>,b} -> {<a>,c}");
}

#[test]
fn a_chain_inherits_what_later_parts_need() {
    infers("[{a} -> {c=a}] .. [{b,c} -> {d=b, e=c}]", "{a,b} -> {d,e}");
}

#[test]
fn consumed_labels_and_binding_tags_cannot_be_inherited() {
    infers("([{b} -> {}] | [{a} -> {}]) .. [{a} -> {c=a}]", "{a,b} -> {c}");
    infers("([{a} -> {}] | [{b} -> {<#t>}]) .. [{<#t>} -> {}]", "{b} -> {}");
}

#[test]
fn a_richer_variant_adds_a_richer_input() {
    infers("[{a} -> {x=a}] .. ([{x} -> {}] | [{x,b} -> {b}])", "{a} -> {}, {a,b} -> {b}");
}

#[test]
fn equal_inputs_pool_their_outputs() {
    infers("[{a} -> {b=a}] | [{a} -> {c=a}]", "{a} -> {b} | {c}");
}

#[test]
fn a_split_needs_its_tag_and_keeps_it() {
    infers("[{a} -> {b=a}] ! <k>", "{a,<k>} -> {b,<k>}");
    infers("[{<k>} -> {}] !! <k>", "{<k>} -> {}");
}

#[test]
fn a_star_needs_what_any_stage_needs() {
    infers(
        "([{a} -> {b=a}] | [{b,k} -> {<#z>}]) * {<#z>}",
        "{<#z>} -> {<#z>}, {b,k} -> {<#z>}, {a,k} -> {<#z>}",
    );
    infers("[| {a}, {b} |] * {a,b}", "{a} -> {a,b}, {b} ->, {a,b} -> {a,b}");
}

#[test]
fn a_record_that_fails_a_guard_can_inherit_what_the_operand_needs() {
    infers(
        "[{<a>} -> {<n=a>}] .. [{m} -> {m, <n>}] * {<n>} if <n == 0>",
        "{<a>} -> {<n>}, {<a>,m} -> {m,<n>}",
    );
}

#[test]
fn feedback_has_a_type_anywhere() {
    infers(
        "[{<n>} -> if <n > 0> then {<n=n-1>} else {<z>}] \\ {<n>} .. [{<z>, k} -> {k}]",
        "{k,<n>} -> {k}",
    );
}

#[test]
fn a_signature_stands_for_its_net() {
    has_signature(
        "net inner ({a,b} -> {c}) connect [{a,b} -> {c=a, d=b}]; net top connect inner;",
        "{a,b} -> {c}",
    );
    has_signature(
        "type t = {a} | {a,b}; typesig s = t -> ...; net top (s) connect [{a} -> {c=a}];",
        "{a} -> {c}, {a,b} -> {b,c}",
    );
}

#[test]
fn a_signature_does_not_prune_later_stages() {
    has_signature(
        "net top ({<a>} -> ...) connect ([{<a>} -> {<b>}] | [{<b>} -> {<c>}]) * {<c>};",
        "{<a>} -> {<c>}",
    );
}

#[test]
fn initialisers_have_a_mapping_of_their_own() {
    let expected = "{} -> {}, -> {<s>}";
    has_signature("box i(-> (<s>)); net top connect i | [];", expected);
    has_signature("box i(-> (<s>)); net top ({} -> ..., -> ...) connect i | [];", expected);
}
