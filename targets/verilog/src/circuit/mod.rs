//! Builds a network as one linear pipeline of ready/valid stages.
//!
//! Every term keeps the order of its input, and its outputs are those of taking each record to the end before the
//! next. The language allows that order for every combinator, so the deterministic ones cost nothing. Streams
//! never fork or merge: the branches of a choice stand in a row, and a record passes those of others unchanged.
//! A stage therefore waits only for the next one, and the pipeline cannot deadlock.
//!
//! The end of the input and faults travel in order with the records, as parts of a [`Beat`]. The end reaches
//! the folds from left to right, each after all that comes before it, which is when the language releases them.
//!
//! Each stage holds `valid` and its beat until it is taken, and never derives `valid` from `ready`. For a beat with
//! `last`, it sends exactly one such beat, after all others.

mod beat;
mod call;
mod cell;
mod choice;
mod ends;
mod expression;
mod filter;
mod fold;
mod queue;
mod star;
mod stream;

use std::collections::BTreeMap;

use snet_net::{Label, LabelSet, Module, Site, Supply, Term};

use self::beat::{Beat, Key, Slot};
use self::stream::Stream;
use crate::interface::{parameter_name, width};
use crate::netlist::{Netlist, Signal};
use crate::{Cause, Fault, Interface, Options};

const CAUSE_WIDTH: u32 = 32;

/// Returns the faults by their codes, from 1 on.
pub fn build(
    netlist: &Netlist,
    module: &Module,
    interface: &Interface,
    Options { depth, capacity }: Options,
) -> Vec<Fault> {
    // These two are the first ports.
    _ = (netlist.clock(), netlist.reset());
    let parameters = module.parameters.iter().map(|parameter| {
        let (label, labels) = (parameter.label, &module.labels);
        let (name, width) = (parameter_name(label, labels), width(label, labels));
        match parameter.supply {
            Supply::Number(default) => (label, netlist.parameter(&name, default.bits(), width)),
            _ => (label, netlist.static_input(&name, width)),
        }
    });
    let (parameters, codes) = (parameters.collect(), BTreeMap::new());
    let mut builder = Builder { netlist, module, capacity, parameters, codes, keys: 0 };
    let halted = netlist.declare("halted", 1);
    let input = builder.entry(&interface.inputs, halted);
    let output =
        builder.term(&module.body, input, Place { depth, in_branch: false, in_fold: false });
    builder.exit(output, &interface.outputs, halted);
    let mut faults = Vec::from_iter(builder.codes);
    faults.sort_by_key(|&(_, code)| code);
    faults.into_iter().map(|(fault, _)| fault).collect()
}

struct Builder<'n> {
    netlist: &'n Netlist,
    module: &'n Module,
    capacity: u32,
    parameters: BTreeMap<Label, Signal<'n>>,
    codes: BTreeMap<Fault, u64>,
    /// How many numbers have been given to [`Key`]s.
    keys: u32,
}

/// What surrounds a term.
#[derive(Clone, Copy)]
struct Place {
    /// The register stages of a filter.
    depth: u32,
    /// Beats without a record may hold the tags of another branch's record, which must not change.
    in_branch: bool,
    in_fold: bool,
}

/// Whether one input can give several beats.
fn multiplies(term: &Term) -> bool {
    term.any(&|term| match term {
        Term::Filter(filter) => filter.fan_out() > 1,
        term => matches!(term, Term::Call(_)),
    })
}

impl<'n> Builder<'n> {
    fn term(&mut self, term: &Term, input: Stream<'n>, place: Place) -> Stream<'n> {
        match term {
            Term::Filter(filter) => self.filter(filter, input, place),
            Term::Serial(parts) => parts.iter().fold(input, |it, part| self.term(part, it, place)),
            Term::Choice(choice) => self.choice(choice, input, place),
            Term::Ordered(body) | Term::Place(_, body) => self.term(body, input, place),
            Term::Hide(hidden, body) => self.hide(hidden, body, input, place),
            // Replicas without state are all alike.
            Term::Split(split) => {
                let lacks = !input.beat.has(split.tag);
                let fault = self.fault(lacks, split.site, Cause::SplitLacks(split.tag));
                self.term(&split.body, input.map(|beat| beat.failing(fault)), place)
            }
            _ => {
                let input = input.registered(place.depth);
                self.sequential(term, input, place).registered(place.depth)
            }
        }
    }

    /// A term that has state, or may take several clock cycles for a record.
    fn sequential(&mut self, term: &Term, input: Stream<'n>, place: Place) -> Stream<'n> {
        match term {
            Term::Call(call) => self.call(call, input, place),
            Term::Cell(cell) => self.cell(cell, input),
            Term::Zip(cell, exits) => self.zip(cell, exits, input),
            Term::Star(star) => match &*star.body {
                Term::Cell(cell) => self.zip(cell, &star.patterns, input),
                _ => self.star(star, input, place),
            },
            Term::Fold(fold) => self.fold(fold, input),
            _ => unreachable!("the term is outside the hardware subset"),
        }
    }

    fn hide(
        &mut self,
        tags: &LabelSet,
        body: &Term,
        mut it: Stream<'n>,
        place: Place,
    ) -> Stream<'n> {
        let frame = self.fresh_key();
        for tag in tags.iter() {
            let slot = it.beat.slots.remove(&Key::Tag(tag));
            it.beat.set(Key::Hidden(frame, tag), slot);
        }
        let mut output = self.term(body, it, place);
        for tag in tags.iter() {
            let hidden = output.beat.slots.remove(&Key::Hidden(frame, tag));
            output.beat.set(Key::Tag(tag), Slot::first(output.beat.tag(tag), hidden));
        }
        output
    }

    fn fresh_key(&mut self) -> u32 {
        self.keys += 1;
        self.keys
    }

    /// A fault that is present under a condition. One that cannot occur gets no code.
    fn fault(&mut self, condition: Signal<'n>, site: Site, cause: Cause) -> Option<Slot<'n>> {
        if condition.as_constant() == Some(0) {
            return None;
        }
        let next = self.codes.len() as u64 + 1;
        let code = *self.codes.entry(Fault { site, cause }).or_insert(next);
        Slot::of(self.netlist.constant(code, CAUSE_WIDTH)).only_if(condition)
    }

    fn comment(&self, what: &str, site: Site) {
        self.netlist.comment(format!("The {what} at {}", self.module.sites[site]));
    }

    /// A tag's value, which is arbitrary unless the tag is present.
    fn value(&self, beat: &Beat<'n>, tag: Label) -> Signal<'n> {
        let absent = || self.netlist.constant(0, width(tag, &self.module.labels));
        beat.tag(tag).map_or_else(absent, |slot| slot.value)
    }
}
