//! Reads what a program printed under `--profile`.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Module, SiteData};

/// The share of the busy time at each source position, from 0 to 1.
#[derive(Default)]
pub struct Profile {
    shares: BTreeMap<String, f64>,
}

impl Profile {
    /// A row is a line with a position and a percentage. Other lines, such as what the boxes wrote
    /// to standard error, are skipped.
    pub fn parse(text: &str) -> Profile {
        let mut profile = Profile::default();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("bottleneck")) {
            let percent = line.split_whitespace().find_map(|word| {
                word.strip_suffix('%')?.parse().ok().filter(|it| (0.0..=100.0).contains(it))
            });
            let position = line.split_whitespace().find(|word| is_position(word));
            if let Some((position, percent)) = position.zip::<f64>(percent) {
                *profile.shares.entry(tail(position).to_owned()).or_default() += percent / 100.;
            }
        }
        profile
    }

    /// Whether any row is about this network.
    pub fn concerns(&self, module: &Module) -> bool {
        self.share(module.sites.values()).is_some()
    }

    /// The sum over these positions, each counted once.
    pub(crate) fn share<'a>(&self, sites: impl Iterator<Item = &'a SiteData>) -> Option<f64> {
        let positions: BTreeSet<_> = sites.map(ToString::to_string).collect();
        let shares = positions.iter().filter_map(|it| self.shares.get(tail(it)).copied());
        shares.reduce(|a, b| (a + b).min(1.))
    }
}

fn is_position(word: &str) -> bool {
    let parts: Vec<_> = word.rsplitn(3, ':').collect();
    parts.len() == 3 && parts[..2].iter().all(|number| number.parse::<u32>().is_ok())
}

/// A position without its folders. The program may have been built in another folder, and a row's
/// columns are cut at spaces.
fn tail(position: &str) -> &str {
    position.rsplit(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or(position)
}
