//! Folds: how one record passes through the body, and how states are released when no process has
//! work.

use std::collections::BTreeSet;
use std::rc::Rc;

use snet_net::{Fold, Id, Label, LabelData, LabelSet, Seed, Term};

use super::history::Event;
use super::primitives::{apply_with_outputs, key, matches, satisfies, satisfies_any, without};
use super::{Fault, Machine, OnFault, Process, Role, SeqNoData, Token};
use crate::record::{Record, Value};

/// What encloses a process, outermost first.
pub type Place = Rc<Vec<Frame>>;

#[derive(Clone)]
pub enum Frame {
    Replica(Label, Value),
    /// The address of the star's operand, which identifies the star and is never dereferenced, and
    /// the number of the stage.
    Stage(*const Term, usize),
    Hide(LabelSet),
    /// The index of the combinator's `ReorderBuffer`.
    Ordered(usize),
}

/// One replica and stage of a fold.
pub struct Instance<'m> {
    term: &'m Term,
    fold: &'m Fold,
    process: Process,
    state: Option<Record>,
    /// Whether it has a state even if no record arrives, and has not yet made that state.
    is_due: bool,
    last_arrival: Option<Event>,
}

/// A record within a fold's body.
#[derive(Clone)]
struct Inside {
    record: Record,
    /// The labels that the body has written.
    written: BTreeSet<LabelData>,
    /// The labels that each enclosing signature hides, and those that the fold's state shadows.
    hidden: Vec<Record>,
}

impl Inside {
    /// The record that a box or filter has made of this one, setting these labels.
    fn becomes(&self, record: Record, set: impl Iterator<Item = LabelData>) -> Inside {
        let kept = self.written.iter().filter(|label| record.0.contains_key(label)).cloned();
        Inside { written: kept.chain(set).collect(), record, hidden: self.hidden.clone() }
    }
}

/// Appends the addresses of a term and all its subterms, from left to right.
fn preorder(term: &Term, terms: &mut Vec<*const Term>) {
    terms.push(term);
    term.operands().iter().for_each(|operand| preorder(operand, terms));
}

impl<'m> Machine<'m> {
    pub(super) fn wire_fold(&mut self, term: &'m Term, fold: &'m Fold, out: Process) -> Process {
        let is_alone =
            !self.place.iter().any(|frame| matches!(frame, Frame::Replica(..) | Frame::Stage(..)));
        let is_due = is_alone && fold.until.is_none() && fold.seed.reads().is_empty();
        let process = self.spawn(Role::Fold(self.folds.len()), out);
        self.folds.push(Instance { term, fold, process, state: None, is_due, last_arrival: None });
        process
    }

    pub(super) fn fold(&mut self, me: Process, index: usize, token: Token) -> Result<(), Fault> {
        let (labels, fold, out) = (self.constants, self.folds[index].fold, self.processes[me].out);
        let previous = self.folds[index].last_arrival.replace(token.causes[0]);
        // The order of arrivals does not matter to a fold that only has reductions. If that
        // analysis were wrong, the two schedules that each test runs would disagree.
        if fold.reductions(labels).is_none() {
            self.run.history.contests.extend(previous.map(|previous| (previous, token.causes[0])));
        }
        self.begin_if_due(index);
        let mut state = match self.folds[index].state.take() {
            Some(state) => state,
            None => self.first_state(fold, &token.record)?,
        };
        let mut record = token.record.clone();
        let shadowed =
            Record(record.0.extract_if(.., |label, _| state.0.contains_key(label)).collect());
        record.0.extend(state.0.clone());
        let mut hidden = token.hidden.clone();
        hidden.push(shadowed.clone());
        let mut is_updated = false;
        let outputs =
            self.depth_first(&fold.body, Inside { record, written: BTreeSet::new(), hidden });
        let mut changed = std::mem::take(&mut self.unwritten_arguments).0;
        changed.retain(|label, _| state.0.contains_key(label));
        state.0.extend(changed);
        for Inside { mut record, written, .. } in outputs {
            let writes = |label: &LabelData| written.contains(label) && state.0.contains_key(label);
            if !is_updated && record.0.keys().any(writes) {
                record.0.retain(|label, _| writes(label));
                state.0.extend(record.0);
                is_updated = true;
            } else {
                record.0.retain(|label, _| written.contains(label) || !state.0.contains_key(label));
                self.send(
                    me,
                    out,
                    token.with(Record(shadowed.0.clone().into_iter().chain(record.0).collect())),
                );
            }
        }
        let released = self.released(me, &state);
        self.folds[index].state = Some(state);
        if let Some(until) = &fold.until
            && satisfies(&released.record, until, labels)?
            && self.may_release()
        {
            self.folds[index].state = None;
            self.send(me, out, Token { seq_nos: token.seq_nos, causes: token.causes, ..released });
        }
        Ok(())
    }

    fn may_release(&self) -> bool {
        self.on_fault == OnFault::KeepGoing || self.run.faults.is_empty()
    }

    fn begin_if_due(&mut self, index: usize) {
        if std::mem::take(&mut self.folds[index].is_due) {
            let faults = self.run.faults.len();
            match self.first_state(self.folds[index].fold, &Record::default()) {
                Ok(state) => self.folds[index].state = Some(state),
                // An initialiser that emits nothing is no fault here, since no record is lost.
                Err(Fault::Seed(_)) => {}
                Err(fault) => self.run.faults.insert(faults, fault),
            }
        }
    }

    fn first_state(&mut self, fold: &Fold, record: &Record) -> Result<Record, Fault> {
        let labels = self.constants;
        match &fold.seed {
            Seed::Values(filter) => {
                let (made, output) = apply_with_outputs(filter, record, labels)?.remove(0);
                let own = |label| (labels[label].clone(), made.0[&labels[label]].clone());
                Ok(Record(output.sets().iter().map(own).collect()))
            }
            Seed::Call(call) => {
                let outputs = self.outputs_of(
                    &self.module.boxes[call.callee],
                    call.site,
                    &Record::default(),
                )?;
                self.run.faults.extend(outputs.iter().skip(1).map(|_| Fault::Seed(fold.site)));
                outputs.into_iter().next().map(|(state, _)| state).ok_or(Fault::Seed(fold.site))
            }
        }
    }

    /// The outputs of a term without state. A fault drops only the record that causes it.
    fn depth_first(&mut self, term: &Term, input: Inside) -> Vec<Inside> {
        self.outputs_within(term, input).unwrap_or_else(|fault| {
            self.run.faults.push(fault);
            Vec::new()
        })
    }

    fn outputs_within(&mut self, term: &Term, mut input: Inside) -> Result<Vec<Inside>, Fault> {
        let labels = self.constants;
        Ok(match term {
            Term::Filter(filter) => {
                let made = apply_with_outputs(filter, &input.record, labels)?.into_iter();
                made.map(|(record, output)| {
                    input.becomes(record, output.sets().iter().map(|it| labels[it].clone()))
                })
                .collect()
            }
            Term::Call(call) => {
                let made = self
                    .outputs_of(&self.module.boxes[call.callee], call.site, &input.record)?
                    .into_iter();
                let arguments = std::mem::take(&mut self.last_arguments).0.into_iter();
                self.unwritten_arguments
                    .0
                    .extend(arguments.filter(|it| !input.written.contains(&it.0)));
                made.map(|(record, own)| input.becomes(record, own.0.into_keys())).collect()
            }
            Term::Observe(observer) => {
                self.run.observed.push((observer.site, input.record.clone()));
                self.run.observed_hidden.push(input.hidden.clone());
                vec![input]
            }
            Term::Serial(parts) => parts.iter().fold(vec![input], |records, part| {
                records.into_iter().flat_map(|record| self.depth_first(part, record)).collect()
            }),
            Term::Choice(choice) => {
                let route =
                    choice.routes.iter().find(|it| matches(&input.record, &it.labels, labels));
                self.depth_first(
                    &choice.branches[route.ok_or(Fault::Refused(choice.site))?.branch],
                    input,
                )
            }
            Term::Star(star) => {
                let (mut pending, mut outputs) = (vec![input], Vec::new());
                while let Some(next) = pending.pop() {
                    self.steps_left = self.steps_left.checked_sub(1).ok_or(Fault::Unfinished)?;
                    match satisfies_any(&next.record, &star.patterns, labels) {
                        Ok(true) => outputs.push(next),
                        Ok(false) => {
                            pending.extend(self.depth_first(&star.body, next).into_iter().rev())
                        }
                        Err(fault) => self.run.faults.push(fault),
                    }
                }
                outputs
            }
            Term::Split(split) if !input.record.0.contains_key(&labels[split.tag]) => {
                return Err(Fault::Refused(split.site));
            }
            Term::Split(_) | Term::Ordered(_) | Term::Place(..) => {
                self.depth_first(&term.operands()[0], input)
            }
            Term::Hide(set, body) => {
                let outer = input.clone();
                let visible = without(&input.record, set.iter(), labels);
                input.record.0.retain(|label, _| !visible.0.contains_key(label));
                let mut inner = outer.becomes(visible, [].into_iter());
                inner.hidden.push(input.record.clone());
                let reveal = |mut output: Inside| {
                    for (label, value) in &input.record.0 {
                        if !output.record.0.contains_key(label) {
                            output.record.0.insert(label.clone(), value.clone());
                            output.written.extend(outer.written.get(label).cloned());
                        }
                    }
                    output.hidden.pop();
                    output
                };
                self.depth_first(body, inner).into_iter().map(reveal).collect()
            }
            Term::Cell(_) | Term::Zip(..) | Term::Feedback(_) | Term::Fold(_) => {
                unreachable!("a fold's body has no state")
            }
        })
    }

    /// A state with the labels that chose its replica, each hidden where a signature would have hidden it.
    fn released(&self, process: Process, state: &Record) -> Token {
        let labels = self.constants;
        let mut token = Token {
            record: Record::default(),
            hidden: vec![Record::default()],
            seq_nos: vec![],
            causes: vec![],
        };
        for frame in self.processes[process].place.iter() {
            match frame {
                Frame::Replica(label, value) => {
                    _ = token.record.0.insert(labels[*label].clone(), value.clone())
                }
                Frame::Hide(set) => {
                    token.hide(|label| set.iter().any(|hidden| labels[hidden] == *label))
                }
                Frame::Stage(..) | Frame::Ordered(_) => {}
            }
        }
        token.record.0.extend(state.0.clone());
        token
    }

    /// Releases the states of the first fold that holds any, when no process has work. Returns
    /// whether it released one.
    pub(super) fn release_first_fold(&mut self) -> bool {
        (0..self.folds.len()).for_each(|index| self.begin_if_due(index));
        let mut terms = Vec::new();
        preorder(&self.module.body, &mut terms);
        let position = |term: *const Term| {
            terms.iter().position(|&other| other == term).expect("it is in the network")
        };
        let rank = |(index, instance): (usize, &Instance)| {
            let (mut stages, mut keys) = (Vec::new(), Vec::new());
            for frame in self.processes[instance.process].place.iter() {
                match frame {
                    Frame::Stage(operand, stage) => stages.extend([position(*operand), *stage]),
                    Frame::Replica(_, value) => keys.push(key(value)),
                    Frame::Hide(_) | Frame::Ordered(_) => {}
                }
            }
            stages.push(position(instance.term));
            (stages, keys, index)
        };
        let holding =
            self.folds.iter().enumerate().filter(|(_, instance)| instance.state.is_some());
        let holding = BTreeSet::from_iter(holding.map(rank));
        let Some((first, ..)) = holding.first().filter(|_| self.may_release()) else {
            return false;
        };
        self.run.history.epoch += 1;
        let maker = self.spawn(Role::Pass, Process::new(0));
        for &(_, _, index) in holding.iter().filter(|(stages, ..)| stages == first) {
            let (process, state) =
                (self.folds[index].process, self.folds[index].state.take().expect("it holds one"));
            let mut token = self.released(process, &state);
            // Each released state gets a new sequence number in each combinator around it.
            let entered = Some(Event::new(self.run.history.events.len()));
            for frame in self.processes[process].place.iter() {
                if let &Frame::Ordered(combinator) = frame {
                    let seq_no = Rc::new(SeqNoData { combinator, entered });
                    token.seq_nos.push(Rc::clone(&seq_no));
                    self.reorder_buffers[combinator].waiting.push_back((seq_no, vec![]));
                }
            }
            self.send(maker, self.processes[process].out, token);
        }
        true
    }
}
