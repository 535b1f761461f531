//! Checks the random networks of a range of seeds.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use snet_tests::Dialect;
use snet_tests::harness::Target;
use snet_tests::random::{self, Campaign, Census, Event, Repertoire};

#[derive(Parser)]
struct Arguments {
    /// The first seed
    from: u64,
    /// The seed after the last
    to: u64,
    /// Write each failure, shrunk, as a case in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Print the networks and their inputs instead of checking them
    #[arg(long)]
    print: bool,
    /// Run them on the simulated MicroGrid
    #[arg(long)]
    microgrid: bool,
    /// Draw them in the classic dialect
    #[arg(long)]
    classic: bool,
    /// How many networks to work on at once [default: one more than there are cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// When a network's native runs at one level count as hung [default: 10]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// How long to shrink each failure; 0 leaves it as it is [default: 90]
    #[arg(long, value_name = "SECONDS")]
    shrink: Option<u64>,
    /// Build only every Nth network with inlined boxes too
    #[arg(long, value_name = "N", default_value = "1")]
    inline_every: NonZero<u64>,
}

fn main() -> ExitCode {
    let Arguments {
        from,
        to,
        keep,
        print,
        microgrid,
        classic,
        jobs,
        timeout,
        shrink,
        inline_every,
    } = Arguments::parse();
    let dialect = if classic { Dialect::Classic } else { Dialect::Standard };
    let target = if microgrid { Target::MicroGrid } else { Target::Native };
    if print {
        for sample in
            (from..to).map(|seed| random::draw_from(Repertoire::of(target), seed, dialect))
        {
            println!("{}{}", sample.source("top"), sample.input.concat());
        }
        return ExitCode::SUCCESS;
    }
    let mut campaign = Campaign::new(target, dialect, from..to);
    // The extra thread uses a core while another waits for a sleeping box.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    campaign.threads = jobs.map_or(cores + 1, usize::from);
    campaign.timeout = timeout.map_or(campaign.timeout, Duration::from_secs);
    campaign.shrink_time = shrink.map_or(campaign.shrink_time, Duration::from_secs);
    campaign.inline_every = inline_every.get();

    let (began, total) = (Instant::now(), to.saturating_sub(from));
    let (mut census, mut checked, mut failed) = (Census::new(), 0, Vec::new());
    campaign.run(|event| match event {
        Event::Failed(failure) => {
            let summary =
                Vec::from_iter(failure.complaint.to_string().lines().take(2).map(String::from));
            println!("seed {} failed {:.300}", failure.seed, summary.join(": "));
            failed.push(failure.seed);
        }
        Event::Shrunk(failure) => {
            println!("{failure}\n");
            let folder = keep.as_ref().map(|folder| folder.join(format!("seed-{}", failure.seed)));
            if let Some(Err(error)) = folder.map(|folder| failure.keep(&folder)) {
                eprintln!("cannot keep the case: {error}");
            }
        }
        Event::Checked(count, constructs) => {
            checked += count;
            constructs.into_iter().for_each(|(what, n)| *census.entry(what).or_default() += n);
            let seconds = began.elapsed().as_secs();
            eprintln!("{checked} of {total} checked in {seconds} s, {} failed", failed.len());
        }
    });
    for (what, count) in census {
        println!("{count:>8} {what}");
    }
    println!("{} passed, {} failed", total - failed.len() as u64, failed.len());
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    failed.sort_unstable();
    println!("failed seeds: {failed:?}");
    ExitCode::FAILURE
}
