//! The sites of terms, which tie a term to its source, its region and its rows in a profile.

use snet_net::{Call, Cell, Choice, Loop, Site, SiteData, Split, Table, Term};

/// The sites of a term itself. Only a fused filter has several.
pub fn own(term: &Term) -> &[Site] {
    match term {
        Term::Filter(filter) => &filter.sites,
        Term::Call(Call { site, .. })
        | Term::Cell(Cell { site, .. })
        | Term::Zip(Cell { site, .. }, _)
        | Term::Choice(Choice { site, .. })
        | Term::Star(Loop { site, .. })
        | Term::Feedback(Loop { site, .. })
        | Term::Split(Split { site, .. }) => std::slice::from_ref(site),
        Term::Fold(fold) => std::slice::from_ref(&fold.site),
        Term::Observe(observer) => std::slice::from_ref(&observer.site),
        Term::Serial(_) | Term::Ordered(_) | Term::Hide(..) | Term::Place(..) => &[],
    }
}

pub fn all(term: &Term, found: &mut Vec<Site>) {
    found.extend(own(term));
    term.operands().iter().for_each(|operand| all(operand, found));
}

/// Rewrites copy terms. This gives each step of a region a first site that no other has.
pub fn distinguish(term: &mut Term, sites: &mut Table<Site, SiteData>) {
    let site = match term {
        Term::Filter(filter) => filter.sites.first_mut(),
        Term::Call(Call { site, .. })
        | Term::Cell(Cell { site, .. })
        | Term::Zip(Cell { site, .. }, _)
        | Term::Choice(Choice { site, .. })
        | Term::Split(Split { site, .. }) => Some(site),
        _ => None,
    };
    if let Some(site) = site {
        *site = sites.push(sites[*site].clone());
    }
    term.operands_mut().iter_mut().for_each(|operand| distinguish(operand, sites));
}

/// A term's own site, or else the first of its operands'.
pub fn first(term: &Term) -> Option<Site> {
    own(term).first().copied().or_else(|| term.operands().iter().find_map(first))
}

pub fn last(term: &Term) -> Option<Site> {
    own(term).last().copied().or_else(|| term.operands().iter().rev().find_map(last))
}
