//! The reference interpreter: a network as literal streams, under a seeded scheduler.
//!
//! Every component, replica and star stage is a process with a FIFO queue. A step picks a process
//! at random and lets it handle one record. This is the oracle for the optimiser and the runtime,
//! so it shares no code with them and takes no short cut.

mod boxes;
mod history;
mod primitives;
mod step;
mod wiring;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use snet_net::{
    BoxDecl, Cell, Choice, Filter, LabelSet, Module, Observer, Pattern, Site, Split, Table, Term,
    id,
};

pub use boxes::Boxes;
pub use history::History;
use history::{Event, Order, Origin};

use crate::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    DivisionByZero,
    WrongVariant,
    /// A record lacks a label that is needed, or has the wrong binding tags.
    Refused,
    /// The run was stopped at its limit of steps.
    Unfinished,
}

#[derive(Default)]
pub struct Run {
    pub outputs: Vec<Record>,
    /// What each observer saw.
    pub observed: Vec<(Site, Record)>,
    pub faults: Vec<Fault>,
    pub history: History,
}

/// Runs a network on some input, for at most so many steps.
pub fn run(module: &Module, boxes: &Boxes, input: &[Record], seed: u64, steps: usize) -> Run {
    let mut machine = Machine {
        module,
        boxes,
        processes: Table::default(),
        ready: Vec::new(),
        turns: Vec::new(),
        run: Run::default(),
    };
    machine.wire_program(input);
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..steps {
        if machine.ready.is_empty() {
            return machine.run;
        }
        let process = machine.ready.swap_remove(rng.usize(..machine.ready.len()));
        machine.advance(process);
    }
    machine.run.faults.push(Fault::Unfinished);
    machine.run
}

id! {
    /// A process, and also the stream that leads to it.
    Process
}

/// A record on a stream.
#[derive(Clone)]
struct Token {
    record: Record,
    /// What each enclosing signature has hidden, outermost first.
    hidden: Vec<Record>,
    /// The record's turn in each enclosing deterministic combinator, outermost first.
    turns: Vec<Turn>,
    /// The events that the record comes from; once it is on a stream, just that event.
    causes: Vec<Event>,
}

/// Stands for a record that entered a deterministic combinator. Its descendants share it, so the
/// turn is over when only the combinator's own list refers to it.
type Turn = Rc<Option<Event>>;

/// The unfinished turns of one deterministic combinator, each with the outputs that it holds.
struct Turns {
    collector: Process,
    waiting: VecDeque<(Turn, Vec<Token>)>,
}

struct State<'m> {
    role: Role<'m>,
    queue: VecDeque<Token>,
    out: Process,
}

enum Role<'m> {
    Input,
    Output,
    Pass,
    Observe(&'m Observer),
    Filter(&'m Filter),
    Call(&'m BoxDecl),
    /// Slots keep their records after the join, which is what makes the cell spent.
    Cell(&'m Cell, Vec<Option<Token>>),
    Route(&'m Choice, Vec<Process>),
    Replicate(&'m Split, BTreeMap<i32, Process>),
    /// The test before a stage of a star, and that stage once a record has entered it.
    Tap(Operand<'m>, &'m [Pattern], Option<Process>),
    /// The test after a feedback's operand, and that operand.
    Return(&'m [Pattern], Process),
    Hide(&'m LabelSet),
    Reveal,
    /// The two ends of a deterministic combinator, with the index of its `Turns`.
    Stamp(usize),
    Collect(usize),
}

/// What a star repeats.
#[derive(Clone, Copy)]
enum Operand<'m> {
    Term(&'m Term),
    Cell(&'m Cell),
}

struct Machine<'m> {
    module: &'m Module,
    boxes: &'m Boxes,
    processes: Table<Process, State<'m>>,
    /// The processes whose queues are not empty.
    ready: Vec<Process>,
    turns: Vec<Turns>,
    run: Run,
}

impl Machine<'_> {
    fn advance(&mut self, process: Process) {
        let state = &mut self.processes[process];
        let token = state.queue.pop_front().expect("a ready process has a record");
        if !state.queue.is_empty() {
            self.ready.push(process);
        }
        let mut role = std::mem::replace(&mut state.role, Role::Pass);
        if let Err(fault) = self.step(process, &mut role, token) {
            self.run.faults.push(fault);
        }
        self.processes[process].role = role;
        self.release_turns();
    }

    fn enqueue(&mut self, to: Process, token: Token) {
        if self.processes[to].queue.is_empty() {
            self.ready.push(to);
        }
        self.processes[to].queue.push_back(token);
    }

    fn send(&mut self, maker: Process, to: Process, token: Token) {
        self.send_ordered(maker, to, token, Order::Fifo);
    }

    fn send_ordered(&mut self, maker: Process, to: Process, mut token: Token, order: Order) {
        let event = self.run.history.events.push(Origin { maker, causes: token.causes, order });
        token.causes = vec![event];
        self.enqueue(to, token);
    }

    /// Lets out the records of each deterministic combinator's oldest turns.
    fn release_turns(&mut self) {
        for index in 0..self.turns.len() {
            let collector = self.turns[index].collector;
            while let Some((turn, held)) = self.turns[index].waiting.front_mut() {
                let (order, over) = (Order::Turn(**turn), Rc::strong_count(turn) == 1);
                for token in std::mem::take(held) {
                    self.send_ordered(collector, self.processes[collector].out, token, order);
                }
                if !over {
                    break;
                }
                self.turns[index].waiting.pop_front();
            }
        }
    }
}
