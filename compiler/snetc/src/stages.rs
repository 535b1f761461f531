//! The compiler's stages, from source text to the `flow` dialect.

use std::path::{Path, PathBuf};

use snet_flow::Flow;
use snet_net::Module;
use snet_opt::Applied;

use crate::cli::{BuildArgs, CheckArgs, SourceArgs};
use crate::report::{self, Error, Result};
use crate::{advice, output};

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
    /// Every file that the front end read.
    pub files: Vec<PathBuf>,
}

pub fn check(args: &CheckArgs) -> Result<()> {
    let (Some(old), Some(new)) = (&args.replace, &args.with) else {
        let Network { module, signature, .. } = analyse(&args.file, &args.source)?;
        advice::notes(&module).into_iter().for_each(|note| args.source.verbosity().note(note));
        return output::print(format!("{signature}\n"));
    };
    let comparison = snet_sema::compare(&args.file, &options(&args.source), old, new);
    if comparison.signatures.is_none() || args.source.verbosity().shows_warnings() {
        report::say(comparison.diagnostics.render(&comparison.sources, report::colour()));
    }
    let [was, is] = comparison.signatures.ok_or(Error::Reported)?;
    output::print(format!("{old}: {was}\n{new}: {is}\n`{new}` may replace `{old}`\n"))
}

pub fn options(args: &SourceArgs) -> snet_sema::Options {
    snet_sema::Options {
        top: args.top.clone(),
        defines: args.defines.clone(),
        include_dirs: args.include_dirs.clone(),
        metadata_files: args.metadata.clone(),
        dialect: args.dialect.into(),
        interface: args.interface,
        logs: args.logs.clone(),
    }
}

/// Runs the front end and prints its diagnostics.
pub fn analyse(file: &Path, args: &SourceArgs) -> Result<Network> {
    args.verbosity().phase("checking the network");
    let analysis = snet_sema::analyse(file, &options(args));
    if analysis.module.is_none() || args.verbosity().shows_warnings() {
        report::say(analysis.render(report::colour()));
    }
    let module = analysis.module.ok_or(Error::Reported)?;
    verify_net(&module)?;
    let signature = analysis.signature.unwrap_or_default();
    let files = analysis.sources.paths().map(Path::to_owned).collect();
    Ok(Network { module, signature, inline_boxes: analysis.inline_boxes, files })
}

pub fn optimise(module: &mut Module, args: &BuildArgs) -> Result<()> {
    if args.optimisation == 0 {
        return Ok(());
    }
    args.source.verbosity().phase("optimising");
    let applied = snet_opt::optimise(module, args.target.into());
    if args.print_rewrites {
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

/// Checks our own work, in debug builds.
pub fn verify_net(module: &Module) -> Result<()> {
    if cfg!(debug_assertions) {
        snet_net::verify(module).map_err(Error::internal)?;
    }
    Ok(())
}
