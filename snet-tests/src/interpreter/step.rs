//! What each kind of process does with one record.

use std::collections::BTreeSet;
use std::rc::Rc;

use snet_net::{BoxDecl, Cell, LabelData, LabelSet, Labels, Site, Term};

use super::fold::Frame;
use super::primitives::{
    apply, binding_tags_agree, check_type, key, matches, satisfies, satisfies_any, without,
};
use super::{Fault, Machine, OnFault, Operand, Process, Role, SeqNoData, Token};
use crate::record::Record;

impl<'m> Machine<'m> {
    pub(super) fn step(
        &mut self,
        me: Process,
        role: &mut Role<'m>,
        mut token: Token,
    ) -> Result<(), Fault> {
        let (labels, out) = (self.constants, self.processes[me].out);
        match role {
            Role::Input if self.on_fault == OnFault::CloseInput && !self.run.faults.is_empty() => {}
            Role::Input => {
                let fits = if self.module.declared { matches } else { binding_tags_agree };
                let inputs = &self.module.inputs;
                let has_parameter =
                    labels.parameters.0.keys().any(|it| token.record.0.contains_key(it));
                if has_parameter || !inputs.iter().any(|input| fits(&token.record, input, labels)) {
                    return Err(Fault::RefusedInput);
                }
                let visible = |label: &LabelData| {
                    inputs.iter().flat_map(LabelSet::iter).any(|input| labels[input] == *label)
                };
                token.hide(|label| !visible(label));
                self.send(me, out, token);
            }
            Role::Output => {
                self.run.history.outputs.push(token.causes[0]);
                self.run.outputs.push(token.record);
            }
            Role::Pass => self.send(me, out, token),
            Role::Observe(observer) => {
                self.run.observed.push((observer.site, token.record.clone()));
                self.run.observed_hidden.push(token.hidden.clone());
                self.send(me, out, token);
            }
            Role::Filter(filter) => {
                for record in apply(filter, &token.record, labels)? {
                    self.send(me, out, token.with(record));
                }
            }
            Role::Call(decl, site) => self.call(me, decl, *site, &token)?,
            Role::Fold(index) => self.fold(me, *index, token)?,
            Role::Cell(cell, slots) => self.synchronise(me, cell, slots, token)?,
            Role::Route(choice, branches) => {
                let route =
                    choice.routes.iter().find(|r| matches(&token.record, &r.labels, labels));
                self.send(me, branches[route.ok_or(Fault::Refused(choice.site))?.branch], token);
            }
            Role::Replicate(split, replicas) => {
                let value =
                    token.record.0.get(&labels[split.tag]).ok_or(Fault::Refused(split.site))?;
                let frame = Frame::Replica(split.tag, value.clone());
                let replica = replicas.entry(key(value));
                let replica = *replica
                    .or_insert_with(|| self.wire_within(frame, &split.body, out, &token.blank()));
                self.send(me, replica, token);
            }
            Role::Tap(_, exits, _) if satisfies_any(&token.record, exits, labels)? => {
                self.send(me, out, token);
            }
            &mut Role::Tap(Operand::Cell(cell) | Operand::Term(Term::Cell(cell), _), _, None)
                if satisfies_any(&token.record, &cell.patterns, labels) == Ok(false) =>
            {
                return Err(Fault::Endless(cell.site));
            }
            Role::Tap(operand, exits, stage) => {
                let stage = *stage.get_or_insert_with(|| {
                    let mut tap = |operand| self.spawn(Role::Tap(operand, exits, None), out);
                    match *operand {
                        Operand::Term(term, stage) => {
                            let next = tap(Operand::Term(term, stage + 1));
                            self.wire_within(Frame::Stage(term, stage), term, next, &token.blank())
                        }
                        Operand::Cell(cell) => {
                            let next = tap(*operand);
                            self.wire_cell(cell, next)
                        }
                    }
                });
                self.send(me, stage, token);
            }
            Role::Return(patterns, body) => {
                let again = satisfies_any(&token.record, patterns, labels)?;
                self.send(me, if again { *body } else { out }, token);
            }
            Role::Hide(hidden) => {
                token.hide(|label| hidden.iter().any(|hidden| labels[hidden] == *label));
                self.send(me, out, token);
            }
            Role::Reveal => {
                let mut record = token.hidden.pop().expect("every record inside has a frame");
                record.0.append(&mut token.record.0);
                self.send(me, out, Token { record, ..token });
            }
            Role::Sequence(index) => {
                let seq_no =
                    Rc::new(SeqNoData { combinator: *index, entered: Some(token.causes[0]) });
                token.seq_nos.push(Rc::clone(&seq_no));
                self.reorder_buffers[*index].waiting.push_back((seq_no, vec![]));
                self.send(me, out, token);
            }
            Role::Reorder(index) => {
                let seq_no =
                    token.seq_nos.pop().expect("every record inside has a sequence number");
                let mut waiting = self.reorder_buffers[*index].waiting.iter_mut();
                let (_, held) = waiting
                    .find(|it| Rc::ptr_eq(&it.0, &seq_no))
                    .expect("its number is unfinished");
                held.push(token);
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        me: Process,
        decl: &BoxDecl,
        site: Site,
        token: &Token,
    ) -> Result<(), Fault> {
        for (record, _) in self.outputs_of(decl, site, &token.record)? {
            self.send(me, self.processes[me].out, token.with(record));
        }
        Ok(())
    }

    /// Calls a box. Each output comes with the labels that the box has given it.
    pub(super) fn outputs_of(
        &mut self,
        decl: &BoxDecl,
        site: Site,
        input: &Record,
    ) -> Result<Vec<(Record, Record)>, Fault> {
        let (labels, mut outputs) = (self.constants, Vec::new());
        let taken: LabelSet = decl.input.iter().flatten().copied().collect();
        if !matches(input, &taken, labels) {
            return Err(Fault::Refused(site));
        }
        let emissions;
        (emissions, self.last_arguments) = self.boxes.call(decl, labels, input);
        for emitted in emissions {
            let checked = |own: Record| {
                let mut emitted = decl.outputs.iter().flatten();
                emitted.try_for_each(|&label| check_type(&own, label, site, labels)).map(|()| own)
            };
            match emitted.map_err(|fault| fault.at(site)).and_then(checked) {
                Ok(own) => {
                    let mut record = without(input, taken.iter(), labels);
                    record.0.extend(own.0.clone());
                    outputs.push((record, own));
                }
                Err(fault) => self.run.faults.push(fault),
            }
        }
        Ok(outputs)
    }

    fn synchronise(
        &mut self,
        me: Process,
        cell: &Cell,
        slots: &mut [Option<Token>],
        token: Token,
    ) -> Result<(), Fault> {
        let (labels, out, arrival) = (self.constants, self.processes[me].out, token.causes[0]);
        let mut taken = Vec::new();
        for (index, pattern) in cell.patterns.iter().enumerate() {
            let fits = satisfies(&token.record, pattern, labels);
            match &slots[index] {
                None if fits? => taken.push(index),
                Some(stored) if fits != Ok(false) => {
                    self.run.history.contests.push((stored.causes[0], arrival));
                }
                _ => {}
            }
        }
        if taken.is_empty() {
            self.send(me, out, token);
            return Ok(());
        }
        for index in taken {
            // A deterministic combinator does not wait for a stored record.
            slots[index] = Some(Token { seq_nos: vec![], ..token.clone() });
        }
        let Some(parts) = slots.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        let causes = BTreeSet::from_iter(parts.iter().map(|part| part.causes[0]));
        let joined = if cell.merges { self.merge(parts) } else { join(&parts, cell, labels) };
        self.send(
            me,
            out,
            Token { seq_nos: token.seq_nos, causes: Vec::from_iter(causes), ..joined },
        );
        Ok(())
    }

    /// Joins as a merging cell does: the result has every label of every part, with the value of
    /// the last part to arrive.
    fn merge(&mut self, mut parts: Vec<&Token>) -> Token {
        parts.sort_by_key(|part| part.causes[0]);
        let mut merged = parts[0].clone();
        for (index, later) in parts.iter().enumerate() {
            for earlier in parts[..index].iter().filter(|earlier| earlier.clashes_with(later)) {
                self.run.history.contests.push((earlier.causes[0], later.causes[0]));
            }
            merged.record.0.extend(later.record.0.clone());
            for (frame, newer) in merged.hidden.iter_mut().zip(&later.hidden) {
                frame.0.extend(newer.0.clone());
            }
        }
        merged
    }
}

/// Joins as a standard cell does: the result is the first part, with each pattern's labels taken
/// from the part that matched it.
fn join(parts: &[&Token], cell: &Cell, labels: &Labels) -> Token {
    let mut joined = parts[0].clone();
    for (part, pattern) in parts.iter().zip(&cell.patterns) {
        for label in pattern.labels.iter().map(|label| &labels[label]) {
            joined.record.0.insert(label.clone(), part.record.0[label].clone());
        }
    }
    joined
}

impl Token {
    /// Another record with this one's hidden labels, sequence numbers and causes.
    pub(super) fn with(&self, record: Record) -> Token {
        let Token { hidden, seq_nos, causes, .. } = self;
        Token { record, hidden: hidden.clone(), seq_nos: seq_nos.clone(), causes: causes.clone() }
    }

    /// Whether the two have different values for one label, hidden or not.
    fn clashes_with(&self, other: &Token) -> bool {
        let mut frames =
            self.hidden.iter().zip(&other.hidden).chain([(&self.record, &other.record)]);
        frames.any(|(a, b)| a.0.iter().any(|(label, x)| b.0.get(label).is_some_and(|y| x != y)))
    }

    pub(super) fn hide(&mut self, hidden: impl Fn(&LabelData) -> bool) {
        let taken = self.record.0.extract_if(.., |label, _| hidden(label));
        self.hidden.push(Record(taken.collect()));
    }
}
