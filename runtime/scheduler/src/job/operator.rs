//! Runs a station's state on records, and takes what it lets through to the station's region.

use snet_abi::Kind;
use snet_host::fault;
use snet_host::words::cell_of;
use snet_operators::{CountDelta, Sink};
use snet_record::{BATCH_WORDS, Owned, Record};

use super::JobContext;
use crate::ordering::Ledger;
use crate::station::State;

impl JobContext<'_> {
    /// Consumes the input with a state that keeps its partition until it is done.
    pub(super) fn run_state(&mut self, state: &mut State, deltas: &[CountDelta]) {
        if let State::Fold(states) = state {
            return self.run_fold(states);
        }
        let (stages, field_bytes) = (self.outputs.stages().clone(), self.outputs.inherited_bytes);
        self.consume_input(|this, input| match (state, &this.station.plan.kind) {
            (State::Operator(operator), _) => operator.process(input, &stages, this),
            (State::Reorder(buffer), _) => {
                buffer.adjust(deltas, this);
                buffer.process(input, &stages, field_bytes, this);
            }
            (State::Observer, Kind::Observe(observer)) => {
                this.run.host.observe(this.run, observer, &mut input.iter());
                input.for_each(|record| this.forward(record));
            }
            _ => unreachable!("a pair table runs in a join loop"),
        });
        self.run_forwarded();
    }

    fn run_forwarded(&mut self) {
        // Two kinds of station enter their records in the ledger only now: a sequencer, which has
        // just numbered them, and a reorder buffer, which has just released them.
        let (plan, layout) = (&self.station.plan, &self.station.layout);
        let orders = Ledger::all(&plan.reorder_buffers);
        match plan.kind {
            Kind::Sequencer => {
                let own = orders.filter(|&(depth, _)| depth + 1 == plan.reorder_buffers.len());
                self.outputs.ledger.consumed(own, layout, &self.staged);
            }
            Kind::ReorderBuffer => self.outputs.ledger.consumed(orders, layout, &self.staged),
            _ => {}
        }
        self.run_staged();
    }
}

impl Sink for JobContext<'_> {
    #[inline]
    fn forward(&mut self, record: Owned) {
        self.stage(record);
        if self.staged.len() >= BATCH_WORDS / 2 {
            self.run_forwarded();
        }
    }

    #[inline]
    fn set_stages(&mut self, stages: &[u64]) {
        if !self.outputs.stages().iter().eq(stages) {
            self.run_forwarded();
            self.outputs.enter(self.station, stages);
        }
    }

    #[cold]
    fn fail_endless(&mut self, record: Owned) {
        let site = cell_of(&self.station.plan).expect("only a cell's operator asks").site;
        self.run.lose_record(&|| fault::endless(self.run.plan(), site, record.view().subject()));
    }

    fn suspend(&mut self, record: Record) {
        let orders = Ledger::all(&self.station.input_orders);
        self.outputs.ledger.produced(orders, record.layout(), record.words());
    }

    fn resume(&mut self, record: Record) {
        let orders = Ledger::all(&self.station.input_orders);
        self.outputs.ledger.consumed(orders, record.layout(), record.words());
    }
}
