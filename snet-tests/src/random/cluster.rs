//! Random networks with random placements, on the ranks of an MPI job.

use super::tree::{Case, Net, Sample};
use super::trial::Trial;
use crate::Dialect;
use crate::cluster::{self, Launcher, RANKS, Transport};
use crate::harness::Project;

/// The network of a seed, with `@` on many of its parts and its splits spread over the ranks.
pub fn draw(seed: u64, dialect: Dialect) -> Sample {
    let (mut sample, mut rng) = (super::draw(seed, dialect), fastrand::Rng::with_seed(seed));
    let mut splits = 0;
    sample.net.visit(&mut |net| {
        if let Some(operator) = split_operator(net) {
            *operator = operator.replace('@', "");
            splits += 1;
        }
    });
    // The filter that makes a rank can spoil the types, or change the routes so that records race.
    for nth in (0..splits).rev() {
        let (mut draft, mut seen) = (sample.clone(), 0..);
        draft.net.visit(&mut |net| {
            if split_operator(net).is_some() && seen.next() == Some(nth) {
                spread(net, nth, rng.bool());
            }
        });
        if Trial::new(&draft, "top").is_ok_and(|trial| trial.expected.oracle.outputs().len() >= 2) {
            sample = draft;
        }
    }
    let mut place = |net: &mut Net| {
        // The oracle knows that the order of records is free only for a fold around a bare filter.
        if let Net::Postfix(body, operator) = net
            && let Net::Postfix(filter, placement) = &**body
            && operator.starts_with("fold")
            && placement.starts_with('@')
            && matches!(**filter, Net::Filter(..))
        {
            *body = filter.clone();
        }
        if rng.u32(..100) < 40 {
            *net = net.clone().under(format!("@ {}", rng.u32(..RANKS)));
        }
    };
    sample.net.visit(&mut place);
    if !sample.source("top").contains('@') {
        sample.net = sample.net.under("@ 1".into());
    }
    sample
}

/// The operator of a split on a tag. Any field chooses a rank, so splits on fields stay as they are.
fn split_operator(net: &mut Net) -> Option<&mut String> {
    match net {
        Net::Postfix(_, operator) if operator.starts_with('!') && operator.ends_with('>') => {
            Some(operator)
        }
        _ => None,
    }
}

/// Puts a split's replicas on the ranks that their values give.
fn spread(split: &mut Net, number: u32, keeps_order: bool) {
    let operator = split_operator(split).expect("it is a split");
    let tag = operator.trim_start_matches(['!', ' ']).to_owned();
    let rank = format!("<r{number} = abs({} % {RANKS})>", tag.trim_matches(['<', '>']));
    let cases = vec![Case { guard: None, outputs: vec![vec![tag.clone(), rank]] }];
    let operator = if keeps_order { "!!@" } else { "!@" };
    let placed = split.clone().under(format!("{operator} <r{number}>"));
    *split = Net::serial([Net::Filter(format!("{{{tag}}}"), cases), placed]);
}

/// Panics unless every run gives what the interpreter does.
pub fn check(sample: &Sample, flags: &[&str], runs: &[(Transport, usize)]) {
    let source = sample.source("top");
    let trial = Trial::new(sample, "top").unwrap_or_else(|unfit| panic!("{unfit:?}:\n{source}"));
    let program = cluster::build(&Project::new(&source).with_file(super::box_source()), flags);
    for &(transport, workers) in runs {
        let job = program.on(workers).args(["--from", "text"]);
        let run = Launcher::new(RANKS, transport).run(&job, &trial.input);
        assert!(run.status.success(), "{source}--- input\n{:.2000}{run}", trial.input);
        if let Err(complaint) = trial.expected.oracle.judge(&run.stdout) {
            panic!("{source}--- input\n{:.2000}{run}{complaint}", trial.input);
        }
    }
}
