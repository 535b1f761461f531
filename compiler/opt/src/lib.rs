//! The optimiser of the net dialect.

mod applied;

use snet_net::Module;

pub use applied::Applied;

/// The machine whose costs decide between equal networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Native,
    MicroGrid,
}

/// One step of the optimiser. Each keeps a module's meaning by itself, so they run in any order.
pub struct Pass {
    pub name: &'static str,
    /// One line, for help texts.
    pub about: &'static str,
    run: fn(&mut Module, Target) -> Vec<Applied>,
}

pub const PASSES: &[Pass] = &[];

/// Runs the default pipeline, and lists the rewrites that it applied.
pub fn optimise(module: &mut Module, target: Target) -> Vec<Applied> {
    PASSES.iter().flat_map(|pass| (pass.run)(module, target)).collect()
}

/// Runs one of [`PASSES`]. `None` if no pass has that name.
pub fn run_pass(name: &str, module: &mut Module, target: Target) -> Option<Vec<Applied>> {
    PASSES.iter().find(|pass| pass.name == name).map(|pass| (pass.run)(module, target))
}
