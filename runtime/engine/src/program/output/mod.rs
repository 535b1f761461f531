//! Prints and writes the network's results, in their order.
//!
//! The workers print large batches, and write them if the output is a regular file. A thread of its own does all
//! else, and whatever no worker gets to. So a stream that blocks holds up no worker, and slow boxes hold up no result.

mod choice;
mod print;
mod queue;

use std::io::{self, Write};
use std::mem::take;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use snet_executor::Parker;
use snet_formats::{Encoder, FileFormat, WriteOptions};
use snet_record::Batch;
use snet_scheduler::{HostTask, Outbox, Run};

use self::choice::FormatChoice;
use self::print::{Results, StationPrinter};
use self::queue::{OFFER_TIMEOUT, Queue, TASK_BATCHES};
use super::console;
use super::streams::OutputTarget;

const WRITE_BYTES: usize = 64 << 10;
/// A worker's text of this size is written from its own buffer.
const DIRECT_BYTES: usize = 8 << 10;
/// A batch of fewer bytes is printed by the writing thread, because it is not worth a task.
const TASK_BYTES: usize = 4 << 10;
/// After a write the thread stays awake this long, so that a trickle of records does not cost the
/// workers a wake-up each.
const LINGER: Duration = Duration::from_micros(100);

/// What the writing thread must be woken for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Wake {
    /// It will look at the queue by itself.
    #[default]
    Never,
    /// It looks again within [`OFFER_TIMEOUT`], so only a batch that can be written now is worth it.
    IfReady,
    Always,
}

#[derive(Default)]
struct Shared {
    queue: Queue,
    wake: Wake,
    is_closed: bool,
    /// The workers' printers and buffers, while they are not in use.
    printers: Vec<StationPrinter>,
    buffers: Vec<Vec<u8>>,
}

pub struct Stream {
    target: OutputTarget,
    printer: Option<StationPrinter>,
    bytes: Vec<u8>,
    has_failed: bool,
}

pub struct Output {
    shared: Mutex<Shared>,
    changed: Condvar,
    closed: Parker<()>,
    choice: FormatChoice,
    options: WriteOptions,
    /// It is made when the header is written.
    encoder: OnceLock<Encoder>,
    stream: Mutex<Stream>,
    name: String,
    is_regular: bool,
    records: AtomicU64,
    nanos: AtomicU64,
}

impl Output {
    pub fn new(target: OutputTarget, format: Option<FileFormat>, options: WriteOptions) -> Output {
        Output {
            shared: Mutex::default(),
            changed: Condvar::new(),
            closed: Parker::default(),
            choice: FormatChoice::new(format),
            options,
            encoder: OnceLock::new(),
            name: target.name.clone(),
            is_regular: target.is_regular,
            stream: Mutex::new(Stream {
                target,
                printer: None,
                bytes: Vec::new(),
                has_failed: false,
            }),
            records: AtomicU64::new(0),
            nanos: AtomicU64::new(0),
        }
    }

    pub fn records(&self) -> u64 {
        self.records.load(Relaxed)
    }

    /// The time that the workers have spent on printing and writing.
    pub fn nanos(&self) -> u64 {
        self.nanos.load(Relaxed)
    }

    /// Sets the output's format, unless it is known already.
    pub fn suggest_format(&self, format: FileFormat) {
        self.choice.suggest(format);
    }

    pub fn note_empty_record(&self) {
        self.choice.note_empty_record();
    }

    pub fn queue(&self, outbox: &mut Outbox, station: u32, batch: Batch) {
        let run = outbox.run();
        run.load(station).add(batch.load);
        let is_large =
            batch.bytes() >= TASK_BYTES || run.settings().stress.is_some() && batch.len() > 1;
        let results =
            Results { station, count: batch.len(), batch, text: Vec::new(), faults: Vec::new() };
        let mut shared = self.shared.lock().unwrap();
        if is_large && self.encoder.get().is_some() {
            if shared.queue.offer(results) {
                outbox.request(HostTask::Output);
            }
        } else {
            shared.queue.push_ready(results);
        }
        self.wake_writer(shared);
    }

    fn wake_writer(&self, mut shared: MutexGuard<Shared>) {
        if shared.wake == Wake::Always
            || shared.wake == Wake::IfReady && shared.queue.has_ready(None)
        {
            shared.wake = Wake::Never;
            drop(shared);
            self.changed.notify_one();
        }
    }

    /// A worker's task: prints a few of the offered batches.
    pub fn print_offered(&self, outbox: &Outbox) {
        let (began, producer) =
            (Instant::now(), self.shared.lock().unwrap().queue.producer_for(outbox.worker()));
        for _ in 0..TASK_BATCHES {
            if !self.print_batch(outbox.run(), producer) {
                break;
            }
        }
        self.nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
    }

    /// Prints the oldest offered batch that this producer has made. Returns false if there is none.
    fn print_batch(&self, run: &Run, producer: Option<u16>) -> bool {
        let mut shared = self.shared.lock().unwrap();
        let Some((number, mut results)) = shared.queue.take_offer(producer) else { return false };
        let (mut printer, mut text) =
            (shared.printers.pop(), shared.buffers.pop().unwrap_or_default());
        drop(shared);
        let encoder = self.encoder.get().expect("offers begin after the header");
        StationPrinter::reused(&mut printer, encoder, &results).print(
            run,
            &self.name,
            &mut results,
            &mut text,
        );
        results.text = text;
        let mut shared = self.shared.lock().unwrap();
        shared.printers.extend(printer);
        shared.queue.put_back(number, results);
        if self.is_regular {
            drop(shared);
            // If another thread has the stream, it looks at the queue again when it unlocks it.
            if let Ok(mut stream) = self.stream.try_lock() {
                self.write_ready(run, &mut stream, None);
                drop(stream);
                self.wake_writer(self.shared.lock().unwrap());
            }
        } else {
            self.wake_writer(shared);
        }
        true
    }

    /// Ends [`Output::write_until_closed`].
    pub fn close(&self) {
        self.shared.lock().unwrap().is_closed = true;
        self.changed.notify_one();
        self.closed.close();
    }

    pub fn write_until_closed(&self, run: &Run) {
        let (mut shared, mut has_seen_workers) = (self.shared.lock().unwrap(), false);
        while !shared.is_closed {
            shared.wake = Wake::Never;
            if shared.queue.has_ready(Some(OFFER_TIMEOUT)) {
                drop(shared);
                self.write_ready(run, &mut self.stream.lock().unwrap(), Some(OFFER_TIMEOUT));
                if self.shared.lock().unwrap().queue.is_empty() {
                    self.closed.sleep(LINGER);
                }
                shared = self.shared.lock().unwrap();
            } else if take(&mut has_seen_workers) || !shared.queue.is_empty() {
                let written = self.records();
                shared.wake = Wake::IfReady;
                shared = self.changed.wait_timeout(shared, OFFER_TIMEOUT).unwrap().0;
                has_seen_workers = self.records() != written;
            } else {
                shared.wake = Wake::Always;
                shared = self.changed.wait(shared).unwrap();
            }
        }
    }

    /// Writes what is queued now. Nothing more is written while the caller keeps the guard.
    pub fn write_queued(&self, run: &Run) -> MutexGuard<'_, Stream> {
        let mut stream = self.stream.lock().unwrap();
        let mut left = self.shared.lock().unwrap().queue.len();
        while left > 0 {
            left = left.saturating_sub(self.write_ready(run, &mut stream, Some(Duration::ZERO)));
            std::thread::yield_now();
        }
        stream
    }

    /// Writes batches for as long as the first is ready, but none that come meanwhile. Returns how many.
    fn write_ready(&self, run: &Run, stream: &mut Stream, timeout: Option<Duration>) -> usize {
        let (queued, mut written) = (self.shared.lock().unwrap().queue.len(), 0);
        // The station of the batches in the stream's buffer, with their records and their load.
        let mut held = None::<(u32, usize, usize)>;
        let release = |stream: &mut Stream, held: &mut Option<(u32, usize, usize)>| {
            stream.flush(run);
            let Some((station, records, load)) = held.take() else { return };
            self.records.fetch_add(records as u64, Relaxed);
            run.output_written(station, records, load);
        };
        let next = || self.shared.lock().unwrap().queue.pop_ready(timeout);
        for mut results in std::iter::from_fn(next).take(queued) {
            if held.is_some_and(|(station, ..)| station != results.station) {
                release(stream, &mut held);
            }
            self.write(run, stream, &mut results);
            let (_, records, load) = held.get_or_insert((results.station, 0, 0));
            (*records, *load, written) =
                (*records + results.count, *load + results.batch.load, written + 1);
            if stream.bytes.len() >= WRITE_BYTES || *load >= WRITE_BYTES {
                release(stream, &mut held);
            }
        }
        release(stream, &mut held);
        written
    }

    /// Prints what is left of a batch. The end of its text may stay in the stream's buffer.
    fn write(&self, run: &Run, stream: &mut Stream, results: &mut Results) {
        let encoder = self.begin(stream, Some(&results.batch));
        let mut text = take(&mut results.text);
        if text.len() >= DIRECT_BYTES {
            stream.flush(run);
            std::mem::swap(&mut stream.bytes, &mut text);
            stream.flush(run);
            std::mem::swap(&mut stream.bytes, &mut text);
        }
        stream.bytes.append(&mut text);
        if text.capacity() > 0 {
            self.shared.lock().unwrap().buffers.push(text);
        }
        while !results.batch.is_empty() {
            StationPrinter::reused(&mut stream.printer, encoder, results).print(
                run,
                &self.name,
                results,
                &mut stream.bytes,
            );
            if !results.batch.is_empty() {
                stream.flush(run);
            }
        }
        results.faults.iter().for_each(|fault| run.fail_record(&|| fault.clone()));
    }

    /// Writes the header, unless that has been done.
    fn begin(&self, stream: &mut Stream, first: Option<&Batch>) -> &Encoder {
        self.encoder.get_or_init(|| {
            let first =
                first.and_then(Batch::first).filter(|record| record.false_field().is_none());
            let mut items = Vec::new();
            if let Some(record) = first {
                record.items(&mut items);
            }
            let encoder = Encoder::new(self.choice.wait(), &self.options, &items);
            if first.is_some()
                && let Some(warning) = encoder.warning()
            {
                console::say("warning", warning);
            }
            encoder.write_header(&mut stream.bytes);
            encoder
        })
    }

    /// Ends the stream of a run that has ended.
    pub fn finish(&self, run: &Run) {
        let mut stream = self.stream.lock().unwrap();
        let encoder = self.begin(&mut stream, None);
        if run.fault().is_none() {
            stream.bytes.extend_from_slice(encoder.terminator());
        }
        stream.flush(run);
    }
}

impl Stream {
    fn flush(&mut self, run: &Run) {
        let Stream { target, bytes, has_failed, .. } = self;
        if bytes.is_empty() {
            return;
        }
        let mut write = || if *has_failed { Ok(()) } else { target.stream.write_all(bytes) };
        let written = if target.is_terminal { console::without_progress(write) } else { write() };
        bytes.clear();
        if let Err(error) = written {
            if error.kind() == io::ErrorKind::BrokenPipe && target.may_close {
                super::signals::die_of(libc::SIGPIPE);
            }
            *has_failed = true;
            run.cancel();
            run.fail(|| format!("cannot write {}: {error}", target.name));
        }
    }
}
