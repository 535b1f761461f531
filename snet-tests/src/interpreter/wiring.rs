//! Turns a term into processes.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use snet_net::{Cell, Id, Term};

use super::fold::Frame;
use super::{Machine, Operand, Process, ProcessState, ReorderBuffer, Role, SeqNoData, Token};
use crate::record::Record;

impl Token {
    /// An empty record within the same signatures and with the same sequence numbers as this one.
    pub(super) fn blank(&self) -> Token {
        let hidden = vec![Record::default(); self.hidden.len()];
        Token { record: Record::default(), hidden, seq_nos: self.seq_nos.clone(), causes: vec![] }
    }
}

impl<'m> Machine<'m> {
    pub(super) fn wire_program(&mut self, input: &[Record]) {
        let token = |record, hidden| Token { record, hidden, seq_nos: vec![], causes: vec![] };
        let output = self.spawn(Role::Output, Process::new(0));
        let reveal = self.spawn(Role::Reveal, output);
        let blank = token(Record::default(), vec![Record::default()]);
        let body = self.wire(&self.module.body, reveal, &blank);
        let entry = self.spawn(Role::Input, body);
        for record in input {
            self.enqueue(entry, token(record.clone(), vec![]));
        }
    }

    pub(super) fn spawn(&mut self, role: Role<'m>, out: Process) -> Process {
        self.processes.push(ProcessState {
            role,
            queue: VecDeque::new(),
            out,
            place: self.place.clone(),
        })
    }

    pub(super) fn wire_cell(&mut self, cell: &'m Cell, out: Process) -> Process {
        self.spawn(Role::Cell(cell, vec![None; cell.patterns.len()]), out)
    }

    pub(super) fn wire_within(
        &mut self,
        frame: Frame,
        term: &'m Term,
        out: Process,
        blank: &Token,
    ) -> Process {
        Rc::make_mut(&mut self.place).push(frame);
        let input = self.wire(term, out, blank);
        Rc::make_mut(&mut self.place).pop();
        input
    }

    /// Makes an instance that writes to `out`, and returns its input stream. Each of its
    /// initialisers is called once, on `blank`.
    pub(super) fn wire(&mut self, term: &'m Term, out: Process, blank: &Token) -> Process {
        match term {
            Term::Filter(filter) => self.spawn(Role::Filter(filter), out),
            Term::Call(call) => {
                let decl = &self.module.boxes[call.callee];
                let process = self.spawn(Role::Call(decl, call.site), out);
                if decl.input.is_none() {
                    self.enqueue(process, blank.clone());
                }
                process
            }
            Term::Cell(cell) => self.wire_cell(cell, out),
            Term::Zip(cell, exits) => self.spawn(Role::Tap(Operand::Cell(cell), exits, None), out),
            Term::Serial(parts) if parts.is_empty() => self.spawn(Role::Pass, out),
            Term::Serial(parts) => parts.iter().rfold(out, |out, part| self.wire(part, out, blank)),
            Term::Choice(choice) => {
                let branches = choice.branches.iter().map(|b| self.wire(b, out, blank)).collect();
                self.spawn(Role::Route(choice, branches), out)
            }
            Term::Star(star) => {
                self.spawn(Role::Tap(Operand::Term(&star.body, 0), &star.patterns, None), out)
            }
            Term::Feedback(feedback) => {
                let test = self.spawn(Role::Pass, out);
                let body = self.wire(&feedback.body, test, blank);
                // The feedback edge is a stream of its own. What a later output causes may pass a record on it.
                let edge = self.spawn(Role::Pass, body);
                self.processes[test].role = Role::Return(&feedback.patterns, edge);
                body
            }
            Term::Split(split) => self.spawn(Role::Replicate(split, BTreeMap::new()), out),
            Term::Ordered(body) => {
                let (index, mut blank) = (self.reorder_buffers.len(), blank.clone());
                let seq_no = Rc::new(SeqNoData { combinator: index, entered: None });
                let process = self.spawn(Role::Reorder(index), out);
                blank.seq_nos.push(Rc::clone(&seq_no));
                let waiting = VecDeque::from([(seq_no, vec![])]);
                self.reorder_buffers.push(ReorderBuffer { process, waiting });
                let body = self.wire_within(Frame::Ordered(index), body, process, &blank);
                self.spawn(Role::Sequence(index), body)
            }
            Term::Hide(labels, body) => {
                let (reveal, mut blank) = (self.spawn(Role::Reveal, out), blank.clone());
                blank.hidden.push(Record::default());
                let body = self.wire_within(Frame::Hide(labels.clone()), body, reveal, &blank);
                self.spawn(Role::Hide(labels), body)
            }
            Term::Fold(fold) => self.wire_fold(term, fold, out),
            Term::Place(_, body) => self.wire(body, out, blank),
            Term::Observe(observer) => self.spawn(Role::Observe(observer), out),
        }
    }
}
