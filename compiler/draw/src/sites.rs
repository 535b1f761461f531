//! The sites of terms, which tie a term to its source, its region and its rows in a profile.

use snet_net::{Call, Cell, Choice, Site, SiteData, Split, Table, Term};

pub fn all(term: &Term, found: &mut Vec<Site>) {
    found.extend(term.sites());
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

pub fn last(term: &Term) -> Option<Site> {
    term.sites().last().copied().or_else(|| term.operands().iter().rev().find_map(last))
}
