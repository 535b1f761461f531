//! Writes the network's results, on a thread of its own: a stream that blocks holds up no worker,
//! and slow boxes hold up no result.

use std::io::{self, Write};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, fence};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crossbeam_queue::SegQueue;
use snet_executor::{Parker, WakeFlag};
use snet_formats::Format;
use snet_host::fault;
use snet_record::Batch;
use snet_scheduler::Run;

use super::console;
use super::streams::Sink;

const WRITE_BYTES: usize = 64 << 10;
/// After a write the thread stays awake this long, so that a trickle of records does not cost the
/// workers a wake-up each.
const LINGER: Duration = Duration::from_micros(100);
/// How long results wait for the input to show its format, when it has only had `{}` so far.
const FORMAT_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Choice {
    format: Option<Format>,
    has_empty_record: bool,
}

pub struct Stream {
    sink: Sink,
    /// Set with the header.
    format: Option<Format>,
    bytes: Vec<u8>,
    has_failed: bool,
}

pub struct Output {
    /// With the station that each came to.
    batches: SegQueue<(u32, Batch)>,
    wake_flag: WakeFlag,
    closed: Parker<()>,
    choice: Mutex<Choice>,
    chosen: Condvar,
    stream: Mutex<Stream>,
    records: AtomicU64,
}

impl Output {
    pub fn new(sink: Sink, format: Option<Format>) -> Output {
        Output {
            batches: SegQueue::new(),
            wake_flag: WakeFlag::default(),
            closed: Parker::default(),
            choice: Mutex::new(Choice { format, has_empty_record: false }),
            chosen: Condvar::new(),
            stream: Mutex::new(Stream { sink, format: None, bytes: Vec::new(), has_failed: false }),
            records: AtomicU64::new(0),
        }
    }

    pub fn records(&self) -> u64 {
        self.records.load(Relaxed)
    }

    /// The first suggestion stands.
    pub fn suggest_format(&self, format: Format) {
        self.choice.lock().unwrap().format.get_or_insert(format);
        self.chosen.notify_all();
    }

    pub fn note_empty_record(&self) {
        if !std::mem::replace(&mut self.choice.lock().unwrap().has_empty_record, true) {
            self.chosen.notify_all();
        }
    }

    fn wait_for_format(&self) -> Format {
        let unknown = |choice: &mut Choice| choice.format.is_none();
        let silent = |choice: &mut Choice| unknown(choice) && !choice.has_empty_record;
        let choice = self.chosen.wait_while(self.choice.lock().unwrap(), silent).unwrap();
        let (mut choice, _) =
            self.chosen.wait_timeout_while(choice, FORMAT_PATIENCE, unknown).unwrap();
        *choice.format.get_or_insert(Format::Text)
    }

    pub fn queue(&self, run: &Run, station: u32, batch: Batch) {
        run.load(station).add(batch.load);
        self.batches.push((station, batch));
        self.wake_flag.notify(|| fence(SeqCst));
    }

    /// Ends [`Output::write_until_closed`].
    pub fn close(&self) {
        self.closed.close();
        self.wake_flag.close();
    }

    pub fn write_until_closed(&self, run: &Run) {
        while self.wake_flag.wait(|| fence(SeqCst), || !self.batches.is_empty()) {
            while !self.batches.is_empty() {
                drop(self.write_queued(run));
                if self.batches.is_empty() {
                    self.closed.sleep(LINGER);
                }
            }
        }
    }

    /// Writes what is queued now. Nothing more is written while the caller keeps the guard.
    pub fn write_queued(&self, run: &Run) -> MutexGuard<'_, Stream> {
        let mut stream = self.stream.lock().unwrap();
        let (mut records, mut load) = (0, 0);
        for left in (0..self.batches.len()).rev() {
            let Some((station, batch)) = self.batches.pop() else { break };
            let (format, mut items) = (self.begin(&mut stream), Vec::new());
            let mut is_sound = true;
            for record in batch.iter() {
                if let Some(label) = record.false_field() {
                    run.fail(|| fault::not_a_field(run.plan(), label));
                    is_sound = false;
                    continue;
                }
                record.items(&mut items);
                format.write(&mut stream.bytes, record.mode(), &mut items);
                items.clear();
                if stream.bytes.len() >= 4 * WRITE_BYTES {
                    stream.flush(run);
                }
            }
            (records, load) = (records + batch.len(), load + batch.load);
            // Releasing a false field would write to memory that is not the runtime's.
            if is_sound {
                drop(batch)
            } else {
                std::mem::forget(batch)
            }
            if left == 0 || stream.bytes.len() >= WRITE_BYTES || load >= WRITE_BYTES {
                stream.flush(run);
                self.records.fetch_add(records as u64, Relaxed);
                run.output_written(
                    station,
                    std::mem::take(&mut records),
                    std::mem::take(&mut load),
                );
            }
        }
        stream
    }

    fn begin(&self, stream: &mut Stream) -> Format {
        *stream.format.get_or_insert_with(|| {
            let format = self.wait_for_format();
            stream.bytes.extend_from_slice(format.header());
            format
        })
    }

    /// Ends the stream of a run that has ended.
    pub fn finish(&self, run: &Run) {
        let mut stream = self.stream.lock().unwrap();
        let format = self.begin(&mut stream);
        if run.fault().is_none() {
            stream.bytes.extend_from_slice(format.terminator());
        }
        stream.flush(run);
    }
}

impl Stream {
    fn flush(&mut self, run: &Run) {
        let Stream { sink, bytes, has_failed, .. } = self;
        let mut write = || if *has_failed { Ok(()) } else { sink.stream.write_all(bytes) };
        let written = if sink.is_terminal { console::without_progress(write) } else { write() };
        bytes.clear();
        if let Err(error) = written {
            if error.kind() == io::ErrorKind::BrokenPipe && sink.may_close {
                super::signals::die_of(libc::SIGPIPE);
            }
            *has_failed = true;
            run.cancel();
            run.fail(|| format!("cannot write {}: {error}", sink.name));
        }
    }
}
