//! The compiler's stages, from source text to the `flow` dialect.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use snet_flow::Flow;
use snet_net::Module;
use snet_opt::Applied;

use crate::options::Options;
use crate::report::{self, Error, Result, Verbosity};

/// The stages recurse over terms, whose depth the front end limits to what fits in this.
const STACK_BYTES: usize = 256 << 20;

pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("snetc".to_owned()).stack_size(STACK_BYTES);
        let started = thread.spawn_scoped(scope, work);
        let thread = started.map_err(|e| Error::Failed(format!("cannot start a thread: {e}")))?;
        thread.join().unwrap_or_else(|_| Err(Error::internal("this is a bug in snetc")))
    })
}

/// A network that the front end accepted.
pub struct Network {
    pub module: Module,
    pub signature: String,
    /// C source of the boxes that have their bodies in the network's file.
    pub inline_boxes: Option<String>,
    /// The function of each box in SaC, by the box's name.
    pub sac_functions: BTreeMap<String, snet_sema::SacFunction>,
    /// Every file that the front end read.
    pub files: Vec<PathBuf>,
    /// Their text, for diagnostics.
    pub sources: snet_sema::Sources,
}

/// Runs the front end and prints its diagnostics.
pub fn analyse(file: &Path, options: &snet_sema::Options, verbosity: Verbosity) -> Result<Network> {
    verbosity.phase("checking the network");
    let analysis = snet_sema::analyse(file, options);
    if analysis.module.is_none() || verbosity.shows_warnings() {
        report::say(analysis.render(report::colour()));
    }
    let module = analysis.module.ok_or(Error::Reported)?;
    verify_net(&module)?;
    let signature = analysis.signature.unwrap_or_default();
    let files = analysis.sources.paths().map(Path::to_owned).collect();
    Ok(Network {
        module,
        signature,
        inline_boxes: analysis.inline_boxes,
        sac_functions: analysis.sac_functions,
        files,
        sources: analysis.sources,
    })
}

pub fn optimise(module: &mut Module, options: &Options) -> Result<()> {
    if !options.optimise {
        return Ok(());
    }
    options.verbosity.phase("optimising");
    let applied = snet_opt::optimise(module, options.target);
    if options.print_rewrites {
        print_rewrites(&applied);
    }
    verify_net(module)
}

pub fn print_rewrites(applied: &[Applied]) {
    report::say(applied.iter().map(|rewrite| format!("{rewrite}\n")).collect::<String>());
}

pub fn lower(module: &Module, places: bool) -> Result<Flow> {
    let lower = if places { snet_flow::lower_placed } else { snet_flow::lower };
    let flow = lower(module);
    if cfg!(debug_assertions) {
        snet_flow::verify(&flow).map_err(Error::internal)?;
    }
    Ok(flow)
}

/// Runs the verifier, in debug builds only.
pub fn verify_net(module: &Module) -> Result<()> {
    if cfg!(debug_assertions) {
        snet_net::verify(module).map_err(Error::internal)?;
    }
    Ok(())
}
