//! Turns a batch of results into text.

use snet_formats::{Encoder, Printer};
use snet_host::{RecordFault, fault};
use snet_record::{Batch, Unnamed};
use snet_scheduler::Run;

/// Records that share a large field may print to far more than their batch takes. The rest then waits until this
/// much is written.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A batch on its way out.
pub struct Results {
    pub station: u32,
    /// The records that have yet to be printed.
    pub batch: Batch,
    /// The number of records that the batch had at first.
    pub count: usize,
    /// What a worker has printed.
    pub text: Vec<u8>,
    /// A fault for each record that the format cannot hold.
    pub faults: Vec<RecordFault>,
}

/// A printer for the records of one station.
pub struct StationPrinter {
    station: u32,
    printer: Printer,
    /// The layout's member for each of the printer's labels.
    members: Vec<usize>,
}

impl StationPrinter {
    /// The printer in `kept`, which is first replaced if it is for another station.
    pub fn reused<'p>(
        kept: &'p mut Option<StationPrinter>,
        encoder: &Encoder,
        results: &Results,
    ) -> &'p mut StationPrinter {
        kept.take_if(|it| it.station != results.station);
        kept.get_or_insert_with(|| {
            let shown = results
                .batch
                .layout()
                .members()
                .iter()
                .enumerate()
                .filter(|(_, it)| !it.is_internal);
            let printer =
                encoder.printer(shown.clone().map(|(_, member)| (&*member.name, member.kind)));
            StationPrinter {
                station: results.station,
                printer,
                members: shown.map(|(index, _)| index).collect(),
            }
        })
    }

    /// Takes records off the batch until it is empty or the text is long. `name` is the output's.
    pub fn print(&mut self, run: &Run, name: &str, results: &mut Results, text: &mut Vec<u8>) {
        let (mut printed, mut others) = (0, Vec::new());
        for record in results.batch.iter() {
            if text.len() >= MAX_TEXT_BYTES || record.false_field().is_some() {
                break;
            }
            others.clear();
            others.extend(record.unnamed().into_iter().flat_map(Unnamed::items));
            let value = |index: usize| record.get(self.members[index]);
            if let Err(cause) = self.printer.print(text, record.mode(), value, &others) {
                results.faults.push(fault::unwritable(name, record.subject(), &cause));
            }
            printed += 1;
        }
        drop(results.batch.drain(printed));
        if let Some(label) = results.batch.first().and_then(|record| record.false_field()) {
            run.fail(|| fault::not_a_field(run.plan(), label));
            // Releasing a false field would write to memory that is not the runtime's.
            std::mem::forget(results.batch.drain(1));
        }
    }
}
