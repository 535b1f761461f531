//! The reference interpreter: a network as literal streams, under a seeded scheduler.
//!
//! Every component, replica and star stage is a process with a FIFO queue. A step picks a process
//! at random and lets it handle one record. This is the oracle for the optimiser and the runtime,
//! so it shares no code with them and takes no short cut.

mod boxes;
mod expressions;
mod fold;
mod history;
mod parameters;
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
use fold::{Instance, Place};
pub use history::History;
use history::{Event, Order, Origin};
use parameters::Constants;

use self::primitives::Key;
use crate::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    DivisionByZero(Site),
    WrongVariant(Site),
    /// A box called `C4SNetFail`, or the maker of a parameter did not emit exactly one record.
    BoxFailed(Site),
    /// The top net does not accept an input record.
    RefusedInput,
    /// A box, a choice or a split cannot take a record.
    Refused(Site),
    /// A box or a filter gives a declared field a value of another type.
    WrongType(Site),
    /// The box that makes a fold's state emits none, or a second.
    Seed(Site),
    /// A filter uses a label that the record lacks.
    MissingLabel,
    /// A starred synchrocell can neither store nor release a record.
    Endless(Site),
    /// The run was stopped at its limit of steps.
    Unfinished,
}

#[derive(Default)]
pub struct Run {
    pub outputs: Vec<Record>,
    /// What each observer saw.
    pub observed: Vec<(Site, Record)>,
    /// For each of those records, what each signature around the observer had hidden.
    pub observed_hidden: Vec<Vec<Record>>,
    pub faults: Vec<Fault>,
    pub history: History,
}

/// Runs a network on some input, for at most so many steps. A fault closes the input.
pub fn run(module: &Module, boxes: &Boxes, input: &[Record], seed: u64, steps: usize) -> Run {
    run_with(module, boxes, (&Record::default(), input), seed, steps)
}

/// Like [`run`], with a record that sets parameters.
pub fn run_with(
    module: &Module,
    boxes: &Boxes,
    (parameters, input): (&Record, &[Record]),
    seed: u64,
    steps: usize,
) -> Run {
    prepare(module, boxes, parameters, |constants| {
        Machine::new(module, constants, boxes, OnFault::CloseInput).finish(input, seed, steps)
    })
}

/// Computes the parameters and then calls `run`, unless the maker of a parameter faults.
fn prepare(
    module: &Module,
    boxes: &Boxes,
    given: &Record,
    run: impl FnOnce(&Constants) -> Run,
) -> Run {
    match Constants::new(module, boxes, given) {
        Ok(constants) => run(&constants),
        Err(fault) => Run { faults: vec![fault], ..Run::default() },
    }
}

/// What a fault does besides dropping its record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFault {
    /// No further input is accepted, and no fold releases a state.
    CloseInput,
    /// No fold releases a state. The input is still processed, as if all of it had been accepted
    /// before the fault.
    KeepStates,
    KeepGoing,
}

/// Like [`run`], with a choice of what a fault does.
pub fn run_handling_faults(
    module: &Module,
    boxes: &Boxes,
    input: &[Record],
    seed: u64,
    steps: usize,
    on_fault: OnFault,
) -> Run {
    prepare(module, boxes, &Record::default(), |constants| {
        Machine::new(module, constants, boxes, on_fault).finish(input, seed, steps)
    })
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
    /// The record's sequence number in each enclosing deterministic combinator, outermost first.
    seq_nos: Vec<SeqNo>,
    /// The events that the record comes from; once it is on a stream, just that event.
    causes: Vec<Event>,
}

/// The sequence number of a record that entered a deterministic combinator. The record's
/// descendants share it, so all of them have left when only the reorder buffer refers to it. Its
/// position in that buffer orders it, so it needs no numeric value.
type SeqNo = Rc<SeqNoData>;

struct SeqNoData {
    /// The index of the combinator's `ReorderBuffer`.
    combinator: usize,
    /// The record's arrival at the combinator, or `None` for the combinator's initialisers.
    entered: Option<Event>,
}

/// The exit of one deterministic combinator.
struct ReorderBuffer {
    process: Process,
    /// The unfinished sequence numbers, oldest first, each with the outputs that are held back.
    waiting: VecDeque<(SeqNo, Vec<Token>)>,
}

struct ProcessState<'m> {
    role: Role<'m>,
    queue: VecDeque<Token>,
    out: Process,
    /// The replica and stage that it belongs to.
    place: Place,
}

enum Role<'m> {
    Input,
    Output,
    Pass,
    Observe(&'m Observer),
    Filter(&'m Filter),
    Call(&'m BoxDecl, Site),
    /// A synchrocell and its slots. They stay filled after the join, so all later records pass.
    Cell(&'m Cell, Vec<Option<Token>>),
    Route(&'m Choice, Vec<Process>),
    Replicate(&'m Split, BTreeMap<Key, Process>),
    /// A fold, with the index of its `Instance`.
    Fold(usize),
    /// The test before a stage of a star, and that stage once a record has entered it.
    Tap(Operand<'m>, &'m [Pattern], Option<Process>),
    /// The test after a feedback's operand, and that operand.
    Return(&'m [Pattern], Process),
    Hide(&'m LabelSet),
    Reveal,
    /// The entry of a deterministic combinator, with the index of its `ReorderBuffer`.
    Sequence(usize),
    /// The exit of a deterministic combinator, with the index of its `ReorderBuffer`.
    Reorder(usize),
}

/// What a star repeats.
#[derive(Clone, Copy)]
enum Operand<'m> {
    /// A term, with the number of the stage.
    Term(&'m Term, usize),
    Cell(&'m Cell),
}

struct Machine<'m> {
    module: &'m Module,
    constants: &'m Constants,
    boxes: &'m Boxes,
    processes: Table<Process, ProcessState<'m>>,
    /// The processes whose queues are not empty.
    ready: Vec<Process>,
    reorder_buffers: Vec<ReorderBuffer>,
    folds: Vec<Instance<'m>>,
    /// The place that newly spawned processes get.
    place: Place,
    /// The fields that the last box call was given, as it has left them.
    last_arguments: Record,
    /// The same for all box calls in a fold's body, restricted to the fields that the body has not
    /// written. This is how a box's change in place reaches the fold's state.
    unwritten_arguments: Record,
    on_fault: OnFault,
    steps_left: usize,
    run: Run,
}

impl<'m> Machine<'m> {
    fn new(
        module: &'m Module,
        constants: &'m Constants,
        boxes: &'m Boxes,
        on_fault: OnFault,
    ) -> Self {
        let (
            processes,
            ready,
            reorder_buffers,
            folds,
            place,
            last_arguments,
            unwritten_arguments,
            run,
        ) = Default::default();
        Machine {
            module,
            constants,
            boxes,
            processes,
            ready,
            reorder_buffers,
            folds,
            place,
            last_arguments,
            unwritten_arguments,
            on_fault,
            steps_left: 0,
            run,
        }
    }

    fn finish(mut self, input: &[Record], seed: u64, steps: usize) -> Run {
        self.wire_program(input);
        let mut rng = fastrand::Rng::with_seed(seed);
        self.steps_left = steps;
        while let Some(left) = self.steps_left.checked_sub(1) {
            self.steps_left = left;
            if self.ready.is_empty() && !self.release_first_fold() {
                return self.run;
            }
            let process = self.ready.swap_remove(rng.usize(..self.ready.len()));
            self.advance(process);
        }
        self.run.faults.push(Fault::Unfinished);
        self.run
    }

    fn advance(&mut self, process: Process) {
        let state = &mut self.processes[process];
        let token = state.queue.pop_front().expect("a ready process has a record");
        if !state.queue.is_empty() {
            self.ready.push(process);
        }
        self.place = state.place.clone();
        let mut role = std::mem::replace(&mut state.role, Role::Pass);
        // A step can affect only the reorder buffers of the combinators that its record is in.
        let around: Vec<_> = token.seq_nos.iter().map(|it| it.combinator).collect();
        if let Err(fault) = self.step(process, &mut role, token) {
            self.run.faults.push(fault);
        }
        self.processes[process].role = role;
        around.into_iter().for_each(|combinator| self.release_in_order(combinator));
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
        let epoch = self.run.history.epoch;
        let event =
            self.run.history.events.push(Origin { maker, causes: token.causes, order, epoch });
        token.causes = vec![event];
        self.enqueue(to, token);
    }

    /// Sends on the held outputs of a reorder buffer, up to and including those of its oldest
    /// unfinished sequence number.
    fn release_in_order(&mut self, index: usize) {
        let exit = self.reorder_buffers[index].process;
        while let Some((seq_no, held)) = self.reorder_buffers[index].waiting.front_mut() {
            let (order, is_finished) =
                (Order::Sequenced(seq_no.entered), Rc::strong_count(seq_no) == 1);
            for token in std::mem::take(held) {
                self.send_ordered(exit, self.processes[exit].out, token, order);
            }
            if !is_finished {
                break;
            }
            self.reorder_buffers[index].waiting.pop_front();
        }
    }
}
