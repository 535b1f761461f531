//! Flow control for a box call that emits much. A *flush* is a batch of results that a call hands
//! on before it ends. The station's dispatcher acknowledges it once the stations downstream have
//! room.

use std::sync::Arc;

use snet_executor::{SlotParker, Spawner, Worker};
use snet_record::{Layout, SeqNos};

use super::UnackedFlushes;
use crate::Outbox;
use crate::routing::LaneKey;

/// What a dispatcher needs to hold back a flushing call, and to resume its thread.
pub struct ProducerHandle {
    pub unacked: UnackedFlushes,
    thread: SlotParker,
}

impl ProducerHandle {
    pub fn new(worker: &Worker) -> Arc<ProducerHandle> {
        Arc::new(ProducerHandle {
            unacked: UnackedFlushes::default(),
            thread: worker.parker().clone(),
        })
    }

    pub fn must_wait(&self) -> bool {
        self.unacked.count() >= UnackedFlushes::LIMIT
    }

    /// Gives the worker's slot to another thread until the call may go on. If there can be no other
    /// thread, the call is not held back.
    pub fn wait<T>(&self, worker: &Worker, spawner: &mut Spawner<T>) {
        while self.must_wait() && worker.block_if(spawner, || self.unacked.try_block()) {}
    }
}

/// Results of a call that is still running.
pub struct Flush {
    pub producer: Arc<ProducerHandle>,
    pub ticket: u64,
    pub lane: LaneKey,
    /// The sequence numbers of the call's input record.
    pub seq_nos: SeqNos,
}

impl Flush {
    /// Counts one more unacknowledged flush for the producer. `record` starts with the words of the
    /// running call's input record.
    pub fn begin(
        producer: Arc<ProducerHandle>,
        ticket: u64,
        lane: LaneKey,
        layout: &Layout,
        record: &[u64],
    ) -> Flush {
        producer.unacked.add();
        let seq_nos = layout.seq_no_words().iter().map(|&word| record[word]).collect();
        Flush { producer, ticket, lane, seq_nos }
    }
}

/// The latest flush of each of a station's calls, with the number that are not acknowledged.
#[derive(Default)]
pub struct Flushes(Vec<(Flush, u32)>);

impl Flushes {
    pub fn add(&mut self, flush: Flush) {
        let earlier = self.0.extract_if(.., |(other, _)| other.ticket == flush.ticket).next();
        self.0.push((flush, 1 + earlier.map_or(0, |(_, count)| count)));
    }

    /// Forgets a job that has ended.
    pub fn forget(&mut self, ticket: u64) {
        self.0.retain(|(flush, _)| flush.ticket != ticket);
    }

    /// The number of calls that have given up their worker's slot to wait, or are about to.
    pub fn blocked(&self) -> usize {
        self.0.iter().filter(|&&(_, count)| count >= UnackedFlushes::LIMIT).count()
    }

    /// Acknowledges the flushes for which `is_due` holds, and resumes the calls that were blocked
    /// on them.
    pub fn acknowledge(
        &mut self,
        outbox: &mut Outbox,
        mut is_due: impl FnMut(&Flush, &mut Outbox) -> bool,
    ) {
        self.0.retain(|(flush, count)| {
            let is_due = is_due(flush, outbox);
            if is_due && flush.producer.unacked.acknowledge(*count) {
                outbox.spawner.resume(flush.producer.thread.clone());
            }
            !is_due
        });
    }
}
