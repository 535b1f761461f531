//! Reads from an object which of its loops may be used. `snet_loop.h` explains the proof.

use snet_flow::Flow;
use snet_native::BoxLoops;

use super::source::{Kind, symbol};
use super::{Candidate, NO_CALLS, Verdict, require};
use crate::objects::reach::Graph;

/// Each claim's symbol, and what it means if a loop refers to it.
const CLAIMS: [(&str, &str); 4] = [
    (
        "snet_unproved_local",
        "it passes its handle to code that is not inlined, or the C compiler cannot inline it",
    ),
    ("snet_unproved_once", "it may emit more than once in a call"),
    ("snet_unproved_fit", "the C compiler cannot tell that each `C4SNetOut` fits its variant"),
    ("snet_unproved_intact", "it may call `C4SNetFail` after it has emitted"),
];

pub fn check(object: &Graph, flow: &Flow, candidate: &Candidate) -> Verdict<BoxLoops> {
    let usual = proved(object, symbol(&flow.module, candidate.decl, Kind::Usual), Kind::Usual)?;
    let tight = symbol(&flow.module, candidate.decl, Kind::Tight);
    let tight = candidate.tight.and_then(|()| proved(object, tight, Kind::Tight));
    Ok(BoxLoops { usual, tight: tight.map_err(str::to_owned) })
}

fn proved(object: &Graph, symbol: String, kind: Kind) -> Verdict<String> {
    let reach = object.reach(&symbol);
    let functions = reach.functions().count();
    require(functions > 0, "its object holds no machine code")?;
    CLAIMS
        .iter()
        .try_for_each(|(claim, failure)| require(!reach.undefined.contains(claim), failure))?;
    let is_alone = functions == 1 && reach.undefined.iter().all(|name| NO_CALLS.contains(name));
    require(kind == Kind::Usual || is_alone, "the C compiler leaves a call in that loop")?;
    Ok(symbol)
}
