//! The optimiser of the net dialect.
//!
//! Laws that hold in every context are rules of an e-graph (`saturate`), and so are the identities
//! of a filter's expressions (`arithmetic`). Laws that depend on which records arrive, or on what
//! becomes of them, are directed passes (`directed`). No pass drops or repeats a box call or adds a
//! fault, but one may drop a fault whose value nothing uses.

mod applied;
mod arithmetic;
mod directed;
mod facts;
mod filters;
mod saturate;

use snet_net::Module;

pub use applied::Applied;
use applied::Log;

/// How often [`optimise`] goes through [`PASSES`] at most.
const MAX_ROUNDS: usize = 8;

/// The machine whose costs decide between equal networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Native,
    MicroGrid,
    Verilog,
}

/// One step of the optimiser. Each keeps a module's meaning by itself, so they run in any order.
pub struct Pass {
    pub name: &'static str,
    /// One line, for help texts.
    pub about: &'static str,
    /// The names that it gives to [`Applied::rule`].
    pub rules: &'static [&'static str],
    run: fn(&mut Module, Target, &mut Log),
}

/// Removing structure comes first, since it makes filters adjacent, and proving reads lets filters
/// fuse that could otherwise fault. Routing needs branches that are already single filters.
pub const PASSES: &[Pass] = &[
    directed::PRUNE,
    directed::DROP_SPLITS,
    directed::ZIP,
    directed::DEAD_LABELS,
    directed::PROVE,
    directed::UNHIDE,
    saturate::SATURATE,
    directed::ROUTE,
    directed::PARTIAL_FOLDS,
];

/// Repeats [`PASSES`] until none has anything to do, and lists the rewrites by source position.
pub fn optimise(module: &mut Module, target: Target) -> Vec<Applied> {
    let mut log = Log::default();
    let mut idle = 0;
    for pass in PASSES.iter().cycle().take(MAX_ROUNDS * PASSES.len()) {
        idle = if pass.apply(module, target, &mut log) { 0 } else { idle + 1 };
        if idle == PASSES.len() {
            break;
        }
    }
    log.finish(module)
}

/// Runs one of [`PASSES`]. `None` if no pass has that name.
pub fn run_pass(name: &str, module: &mut Module, target: Target) -> Option<Vec<Applied>> {
    let mut log = Log::default();
    PASSES.iter().find(|pass| pass.name == name)?.apply(module, target, &mut log);
    Some(log.finish(module))
}

impl Pass {
    /// Tells whether any rule fired.
    fn apply(&self, module: &mut Module, target: Target, log: &mut Log) -> bool {
        let before = log.len();
        (self.run)(module, target, log);
        debug_assert_eq!(snet_net::verify(module), Ok(()), "after {}", self.name);
        log.len() > before
    }
}
