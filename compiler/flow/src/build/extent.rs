//! Measures the terms that can become straight-line code within one region.

use snet_net::Term;

use crate::cut::filter_size;

/// The most code in a [group](crate::Scope::group), in the units of [`filter_size`].
const MAX_GROUP_SIZE: usize = 20_000;

/// The most records that one input may become inside a group.
const MAX_GROUP_FAN_OUT: usize = 16;

/// The size of a term as straight-line code, in which each output of a filter has its own copy of
/// what follows.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    size: usize,
    /// The most copies of the following code that one input needs.
    pub fan_out: usize,
}

/// `None` if the term needs a station or is too large for a group.
pub(super) fn extent(term: &Term) -> Option<Extent> {
    let unit = Extent { size: 1, fan_out: 1 };
    let extent = match term {
        Term::Filter(filter) => {
            let copies = if filter.fan_out() > 1 { filter.outputs().count() } else { 1 };
            Extent { size: filter_size(filter), fan_out: copies }
        }
        Term::Choice(choice) => choice.branches.iter().try_fold(unit, |all, branch| {
            let branch = extent(branch)?;
            // Branches that multiply do not share what follows them.
            let own_copies = if branch.fan_out > 1 { branch.fan_out } else { 0 };
            Some(Extent { size: all.size + branch.size, fan_out: all.fan_out + own_copies })
        })?,
        Term::Serial(_) | Term::Split(_) | Term::Ordered(_) | Term::Hide(..) | Term::Place(..) => {
            term.operands().iter().try_fold(unit, |all, part| {
                let part = extent(part)?;
                let (size, fan_out) = (all.fan_out * part.size, all.fan_out * part.fan_out);
                (fan_out <= MAX_GROUP_FAN_OUT).then_some(Extent { size: all.size + size, fan_out })
            })?
        }
        Term::Call(_)
        | Term::Cell(_)
        | Term::Zip(..)
        | Term::Star(_)
        | Term::Feedback(_)
        | Term::Observe(_)
        | Term::Fold(_) => return None,
    };
    (extent.size <= MAX_GROUP_SIZE && extent.fan_out <= MAX_GROUP_FAN_OUT).then_some(extent)
}
