//! Has the workers read a file in chunks, and lets the records enter in their order.
//!
//! A worker reads a chunk, asks for another worker to read the next, and parses its own while that is in its cache.
//! Whoever finishes the oldest chunk submits it, and every finished one behind it. If a chunk was not read to its end,
//! the later ones started at a wrong place or lie behind an error. Their records are dropped, and all that text goes
//! back to the reading thread. That thread also does all waiting, for the source and for room at the entry.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use snet_formats::{Chunker, Progress, Reader};
use snet_record::Batch;
use snet_scheduler::{HostTask, Outbox, Run};

use super::Input;
use super::chunk::ChunkJob;
use super::feed::{Feed, Flow};

/// Less text than this is parsed before a worker could wake.
const MIN_CHUNK_BYTES: usize = 8 << 10;
const MAX_CHUNK_BYTES: usize = 256 << 10;
/// A chunk's size is chosen so that its records take about this much, and stay in the worker's cache.
const RECORD_BYTES: usize = 128 << 10;
const MAX_CHUNKS: usize = 64;
/// How long the workers' turn waits for a paused source. After that the reading thread takes the
/// text behind the last cut, which may hold a whole record.
const TAIL_TIMEOUT: Duration = Duration::from_millis(1);

/// The fewest unread bytes for which the reading is handed to the workers.
pub fn min_parallel_bytes(run: &Run) -> usize {
    if run.settings().stress.is_some() { 1 } else { MIN_CHUNK_BYTES }
}

/// One period in which the workers have the file.
struct Turn {
    chunker: Arc<Chunker>,
    /// `None` while a worker reads.
    feed: Option<Feed>,
    /// Whether a task has been spawned that has yet to return the feed.
    is_requested: bool,
    flow: Flow,
    chunk_bytes: usize,
    /// The chunks that have not been submitted, oldest first. The first has the number `submitted`.
    /// One that is still being parsed is `None`.
    chunks: VecDeque<Option<ChunkJob>>,
    submitted: usize,
    /// The number of the file's records before this turn.
    records_before: u64,
    /// How much of the file this turn has submitted.
    progress: Progress,
    /// The text from the first record on that the workers have not submitted.
    unused: Option<Vec<u8>>,
}

#[derive(Default)]
struct State {
    turn: Option<Turn>,
    spare: Vec<ChunkJob>,
}

#[derive(Default)]
pub struct Parallel {
    state: Mutex<State>,
    /// Signalled when the turn has ended, or the reading thread must wait for the source or for
    /// room.
    stalled: Condvar,
    nanos: AtomicU64,
}

impl Turn {
    fn has_stopped(&self, run: &Run) -> bool {
        self.flow == Flow::Stopped || self.unused.is_some() || run.fault().is_some()
    }

    /// Whether another chunk is due, if the source and the entry allow it.
    fn wants_chunk(&self, run: &Run) -> bool {
        let workers = run.settings().workers.min(run.settings().cores);
        !self.is_requested
            && !self.has_stopped(run)
            && self.chunks.len() < (2 * workers).min(MAX_CHUNKS)
    }

    fn is_over(&self, run: &Run) -> bool {
        self.has_stopped(run) && !self.is_requested && self.chunks.is_empty()
    }

    /// Spawns the next read if it can start now. Returns whether only the reading thread can take the turn further.
    fn advance(&mut self, outbox: &mut Outbox) -> bool {
        let run = outbox.run();
        if self.wants_chunk(run) && self.flow == Flow::More && run.has_room_for_input() {
            self.is_requested = true;
            outbox.request(HostTask::Intake);
        }
        self.wants_chunk(run) || self.is_over(run)
    }

    /// Submits the oldest chunk, and returns the number of its records.
    fn submit(&mut self, job: &mut ChunkJob, outbox: &mut Outbox) -> u64 {
        let is_usable = self.unused.is_none()
            && outbox.run().fault().is_none()
            && self.chunker.ordinal().is_none_or(|label| {
                job.number_from(label, self.records_before + self.progress.records)
            });
        let progress = if is_usable { job.progress } else { Progress::default() };
        let bytes = job.batch.as_ref().map_or(0, Batch::bytes);
        if let Some(batch) = job.batch.take()
            && is_usable
        {
            outbox.submit_input(batch);
        }
        if progress.bytes < job.text.len() {
            self.unused.get_or_insert_default().extend(&job.text[progress.bytes..]);
        }
        self.progress.extend(progress);
        self.chunk_bytes = chunk_bytes(
            outbox.run(),
            self.progress.bytes,
            RECORD_BYTES * progress.bytes / bytes.max(1),
        );
        progress.records
    }
}

/// The size of the next chunk. Under stress it is a few bytes, and differs with the `position`.
fn chunk_bytes(run: &Run, position: usize, wanted: usize) -> usize {
    match run.settings().stress {
        Some(seed) => 1 << ((seed as usize).wrapping_add(position) % 10),
        None => wanted.clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES),
    }
}

fn turn<'a>(state: &'a mut MutexGuard<State>) -> &'a mut Turn {
    state.turn.as_mut().expect("a turn lasts until its tasks have ended")
}

impl Parallel {
    pub fn nanos(&self) -> u64 {
        self.nanos.load(Relaxed)
    }

    /// For the reading thread: lets the workers read on from where the reader is, for as long as they can.
    pub fn take_over(&self, run: &Run, reader: &mut Reader<Feed>, chunker: Chunker) {
        let mut feed = take(reader.source_mut());
        feed.put_back(&reader.take_unread());
        let mut state = self.state.lock().unwrap();
        state.turn = Some(Turn {
            chunker: chunker.into(),
            feed: Some(feed),
            is_requested: false,
            flow: Flow::More,
            chunk_bytes: chunk_bytes(run, 0, 0),
            chunks: VecDeque::new(),
            submitted: 0,
            records_before: reader.records(),
            progress: Progress::default(),
            unused: None,
        });
        while !turn(&mut state).is_over(run) {
            state = match turn(&mut state).wants_chunk(run) {
                true => self.resume(run, state),
                false => self.stalled.wait(state).unwrap(),
            };
        }
        let Turn { feed, progress, unused, .. } =
            state.turn.take().expect("the turn has just ended");
        *reader.source_mut() = feed.expect("no worker is reading");
        reader.source_mut().put_back(&unused.unwrap_or_default());
        reader.pass(progress);
    }

    /// Waits for what keeps the workers from the next chunk, and then spawns its read.
    fn resume<'s>(&'s self, run: &Run, mut state: MutexGuard<'s, State>) -> MutexGuard<'s, State> {
        // No worker asks for a chunk while one is requested.
        let Turn { feed, flow, is_requested, .. } = turn(&mut state);
        let (feed, is_paused) = (feed.take().expect("no worker is reading"), *flow == Flow::Paused);
        *is_requested = true;
        drop(state);
        let has_text = !is_paused || feed.is_ready(Some(TAIL_TIMEOUT)).is_ok_and(|it| it);
        if has_text {
            run.wait_for_room();
        }
        let mut state = self.state.lock().unwrap();
        let turn = turn(&mut state);
        (turn.feed, turn.is_requested) = (Some(feed), has_text);
        turn.flow = if has_text { Flow::More } else { Flow::Stopped };
        drop(state);
        if has_text {
            let mut outbox = Outbox::new(run);
            outbox.request(HostTask::Intake);
            outbox.finish();
        }
        self.state.lock().unwrap()
    }

    /// A worker's task: reads and parses the next chunk, and submits those that are next in order.
    pub fn read_chunk(&self, input: &Input, outbox: &mut Outbox) {
        let (run, began) = (outbox.run(), Instant::now());
        let mut state = self.state.lock().unwrap();
        let spare = state.spare.pop();
        let Turn { chunker, feed, chunk_bytes, chunks, submitted, .. } = turn(&mut state);
        let mut feed = feed.take().expect("one read is requested at a time");
        let (chunker, size, number) = (chunker.clone(), *chunk_bytes, *submitted + chunks.len());
        chunks.push_back(None);
        drop(state);

        let mut job = spare.unwrap_or_else(|| ChunkJob::new(run));
        let flow = feed.fill(&mut job.text, &chunker, size, min_parallel_bytes(run));
        self.update(outbox, |state, _| {
            let turn = turn(state);
            (turn.feed, turn.flow, turn.is_requested) = (Some(feed), flow, false);
        });
        outbox.finish();

        job.read(&chunker, &input.misfits);
        if let Some(batch) = &mut job.batch {
            batch.producer = outbox.worker();
        }
        self.nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        self.update(outbox, |state, outbox| {
            let Turn { chunks, submitted, .. } = turn(state);
            chunks[number - *submitted] = Some(job);
            while let Some(Some(mut oldest)) = turn(state).chunks.pop_front_if(|it| it.is_some()) {
                turn(state).submitted += 1;
                input.records.fetch_add(turn(state).submit(&mut oldest, outbox), Relaxed);
                state.spare.push(oldest);
            }
        });
    }

    fn update(
        &self,
        outbox: &mut Outbox,
        change: impl FnOnce(&mut MutexGuard<State>, &mut Outbox),
    ) {
        let mut state = self.state.lock().unwrap();
        change(&mut state, outbox);
        if turn(&mut state).advance(outbox) {
            self.stalled.notify_one();
        }
    }
}
