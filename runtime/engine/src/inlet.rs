//! Turns labels into records at the network's entry.

use std::mem::take;

use smol_str::SmolStr;
use snet_abi::{Kind, LabelKind, Plan};
use snet_formats::{ColumnSink, Entry, InputLabel, Item, LabelSink, Mode, Numbers, Value};
use snet_host::{Admission, Misfits, Subject, Verdict};
use snet_record::{BATCH_WORDS, Batch, Builder, Labels};
use snet_scheduler::{Outbox, Run};

/// A batch is sent when its fields take this much.
const BATCH_FIELD_BYTES: usize = 128 << 10;

/// A set of [positions](Admission).
#[derive(Clone)]
struct Positions(Box<[u64]>);

impl Positions {
    #[inline(always)]
    fn has(&self, position: usize) -> bool {
        self.0[position / 64] & 1 << (position % 64) != 0
    }

    /// Returns whether it is new.
    #[inline(always)]
    fn insert(&mut self, position: usize) -> bool {
        let (word, bit) = (&mut self.0[position / 64], 1 << (position % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|&position| self.has(position))
    }
}

pub struct Inlet {
    admission: Admission,
    /// The name and the kind at each position.
    labels: Vec<(SmolStr, LabelKind)>,
    /// The positions of the latest record's labels in their order. The next record is likely to
    /// repeat it, which saves looking up its names.
    usual: Vec<usize>,
    /// How many of the draft's labels have been found by name, which is the next index of `usual`.
    named: usize,
    /// Has the finished records, and the *draft* that is being put together.
    builder: Builder,
    present: Positions,
    /// The draft's values that the builder has not taken: the layout has no place for them, or their label's type
    /// cannot hold them.
    aside: Vec<(usize, Value)>,
    /// The draft's labels that no input variant names.
    unknown: Labels,
    /// The labels of the latest record that fitted an input variant.
    fitting: Option<Positions>,
    field_bytes: usize,
    /// The number of records that have been finished or abandoned.
    offered: u64,
}

impl Inlet {
    pub fn new(run: &Run) -> Inlet {
        let (plan, admission) = (run.plan(), Admission::new(run.plan()));
        let visible = admission.visible();
        let label = |&label: &u32| {
            (plan.labels[label as usize].name.as_str().into(), plan.labels[label as usize].kind)
        };
        let placed = visible
            .iter()
            .map(|&label| plan.parameters.iter().all(|it| it.label != label).then_some(label));
        Inlet {
            labels: visible.iter().map(label).collect(),
            usual: Vec::new(),
            named: 0,
            builder: Builder::new(
                run.layout(0),
                placed.chain(triggers(plan).iter().copied().map(Some)),
            ),
            present: Positions(vec![0; visible.len() / 64 + 1].into()),
            aside: Vec::new(),
            unknown: Labels::new(),
            fitting: None,
            field_bytes: 0,
            offered: 0,
            admission,
        }
    }

    /// An inlet that starts out with the records that start the network's initialiser boxes.
    pub fn first(run: &Run) -> Inlet {
        let mut inlet = Inlet::new(run);
        for (position, &label) in (inlet.labels.len()..).zip(triggers(run.plan())) {
            let trigger =
                Value::tag(run.plan().labels[label as usize].kind, snet_abi::Number::Int(0));
            if inlet.builder.try_set(position, trigger).is_ok() {
                inlet.builder.finish(&mut Labels::new(), Mode::Textual);
            }
        }
        inlet
    }

    #[inline(always)]
    fn usual_position(&mut self, name: &str, kind: LabelKind) -> Option<usize> {
        let is_it = |&position: &usize| {
            let (usual, usual_kind) = &self.labels[position];
            *usual_kind == kind && usual.bytes().eq(name.bytes())
        };
        let position = match self.usual.get(self.named).copied().filter(is_it) {
            Some(position) => position,
            None => {
                let position = self.admission.position(name, kind)?;
                self.usual.resize(self.usual.len().max(self.named + 1), position);
                self.usual[self.named] = position;
                position
            }
        };
        self.named += 1;
        Some(position)
    }

    fn add_unknown(&mut self, name: SmolStr, value: Value) {
        self.field_bytes += 64 + name.len() + footprint(&value);
        self.unknown.push((name, value));
    }

    /// Adds the label at a position to the draft.
    #[inline(always)]
    pub fn set(&mut self, position: usize, value: Value) {
        self.field_bytes += footprint(&value);
        if !self.present.insert(position) {
            self.set_again(position, value);
        } else if let Err(value) = self.builder.try_set(position, value) {
            self.set_converted(position, value);
        }
    }

    #[inline(never)]
    fn set_converted(&mut self, position: usize, mut value: Value) {
        let set = match self.admission.convert(position, &mut value) {
            true => self.builder.try_set(position, value),
            false => Err(value),
        };
        self.aside.extend(set.err().map(|value| (position, value)));
    }

    /// Replaces the value of a label that the draft already has.
    #[cold]
    fn set_again(&mut self, position: usize, value: Value) {
        let earlier = self.values().into_iter().filter(|&(at, _)| at != position);
        self.builder.clear_draft();
        self.aside.clear();
        earlier.chain([(position, value)]).for_each(|(at, value)| self.set_converted(at, value));
    }

    /// The member of the entry's layout at a position.
    pub fn member(&self, position: usize) -> Option<usize> {
        self.builder.member(position)
    }

    /// Whether the network takes the draft.
    #[inline(always)]
    pub fn judge(&mut self) -> Verdict {
        let is_same =
            |fitting: &Positions| fitting.0.iter().zip(&self.present.0).all(|(a, b)| a == b);
        let has_binding_tag =
            || self.unknown.iter().any(|(_, value)| value.kind() == LabelKind::BindingTag);
        match self.fitting.as_ref().is_some_and(is_same) && self.aside.is_empty() {
            _ if has_binding_tag() => Verdict::Refused,
            true => Verdict::Fits,
            false => self.judge_anew(),
        }
    }

    #[inline(never)]
    fn judge_anew(&mut self) -> Verdict {
        if !self.aside.iter_mut().all(|(position, value)| self.admission.convert(*position, value))
        {
            return Verdict::Refused;
        }
        let verdict = self.admission.judge(|position| self.present.has(position), 0);
        match &mut self.fitting {
            _ if verdict != Verdict::Fits => {}
            Some(fitting) => fitting.0.copy_from_slice(&self.present.0),
            None => self.fitting = Some(self.present.clone()),
        }
        verdict
    }

    /// Adds a draft that has not been refused to the finished records.
    #[inline(always)]
    pub fn accept(&mut self, mode: Mode) {
        while let Some((position, value)) = self.aside.pop() {
            self.unknown.push((self.labels[position].0.clone(), value));
        }
        self.builder.finish(&mut self.unknown, mode);
        self.begin_draft();
    }

    #[inline(always)]
    fn begin_draft(&mut self) {
        // There is nearly always one word, for which a store is quicker than a call of `memset`.
        match &mut *self.present.0 {
            [word] => *word = 0,
            words => words.fill(0),
        }
        (self.named, self.offered) = (0, self.offered + 1);
    }

    /// Ends the draft. One that the network does not accept is dropped, and returned as the error. `at`
    /// names its place in the input, given its number, which counts from 1.
    #[inline]
    pub fn finish(
        &mut self,
        mode: Mode,
        (plan, misfits): (&Plan, &Misfits),
        at: impl FnOnce(u64) -> String,
    ) -> Result<(), Labels> {
        match self.judge() {
            Verdict::Refused => return Err(self.take_draft()),
            Verdict::Misfit if misfits.has_room() => {
                misfits.add(plan, at(self.offered + 1), Subject::new(&items(&self.draft()), &[]));
            }
            Verdict::Misfit | Verdict::Fits => {}
        }
        self.accept(mode);
        Ok(())
    }

    /// The draft's values by their positions.
    #[cold]
    fn values(&self) -> Vec<(usize, Value)> {
        let value = |position| match self.aside.iter().find(|&&(at, _)| at == position) {
            Some(aside) => Some(aside.clone()),
            None => Some((position, self.builder.get(position)?.to_owned())),
        };
        self.present.iter().filter_map(value).collect()
    }

    #[cold]
    fn draft(&self) -> Labels {
        let visible = self
            .values()
            .into_iter()
            .map(|(position, value)| (self.labels[position].0.clone(), value));
        self.unknown.iter().cloned().chain(visible).collect()
    }

    /// Abandons the draft, and returns its labels.
    #[cold]
    pub fn take_draft(&mut self) -> Labels {
        let labels = self.draft();
        self.builder.clear_draft();
        self.aside.clear();
        self.unknown.clear();
        self.begin_draft();
        labels
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.builder.len()
    }

    pub fn is_empty(&self) -> bool {
        self.builder.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.builder.words() > BATCH_WORDS || self.field_bytes >= BATCH_FIELD_BYTES
    }

    /// The memory of the finished records and their fields.
    #[inline]
    pub fn bytes(&self) -> usize {
        8 * self.builder.words() + self.field_bytes
    }

    /// Takes the finished records, with the bytes of their fields.
    pub fn take_batch(&mut self) -> Option<Batch> {
        // Discarded records may have left a count behind.
        let field_bytes = take(&mut self.field_bytes);
        let mut batch = (!self.is_empty()).then(|| self.builder.take_batch())?;
        batch.field_bytes = field_bytes;
        Some(batch)
    }

    /// Hands the finished records to the entry.
    pub fn send(&mut self, outbox: &mut Outbox) {
        if let Some(batch) = self.take_batch() {
            outbox.submit_input(batch);
        }
    }
}

/// The labels go to the draft.
impl LabelSink for Inlet {
    #[inline(always)]
    fn label(&mut self, name: &str, value: Value) {
        match self.usual_position(name, value.kind()) {
            Some(position) => self.set(position, value),
            None => self.add_unknown(name.into(), value),
        }
    }

    #[inline(always)]
    fn input(&mut self, label: &InputLabel, value: Value) {
        self.set(label.position, value);
    }

    fn discard(&mut self) {
        self.take_draft();
    }
}

impl ColumnSink for Inlet {
    fn position(&self, name: &str, kind: LabelKind) -> Option<usize> {
        self.admission.position(name, kind)
    }

    fn fits(&self, positions: &[usize]) -> bool {
        self.admission.judge(|position| positions.contains(&position), 0) == Verdict::Fits
    }

    fn room(&self) -> usize {
        (BATCH_WORDS / 2).div_ceil(self.builder.width())
    }

    fn begin(&mut self, records: usize) {
        self.builder.begin_run(records);
    }

    #[inline(always)]
    fn fill(
        &mut self,
        position: usize,
        records: usize,
        mut entry: impl FnMut(usize) -> Entry,
    ) -> usize {
        let mut field_bytes = 0;
        let filled = self.builder.fill(
            position,
            records,
            #[inline(always)]
            |index| {
                let entry = entry(index);
                if let Entry::Value(value) = &entry {
                    field_bytes += footprint(value);
                }
                entry
            },
        );
        self.field_bytes += field_bytes;
        filled
    }

    fn fill_numbers(&mut self, position: usize, numbers: Numbers) -> bool {
        self.builder.fill_numbers(position, numbers)
    }

    fn fill_other(
        &mut self,
        name: &str,
        records: usize,
        mut entry: impl FnMut(usize) -> Entry,
    ) -> usize {
        let name = SmolStr::new(name);
        for index in 0..records {
            match entry(index) {
                Entry::Value(value) => self.add_unknown(name.clone(), value),
                Entry::Absent => {}
                Entry::Stop => return index,
            }
            self.builder.set_unnamed(index, &mut self.unknown);
        }
        records
    }

    fn end(&mut self, records: usize, mode: Mode) {
        self.builder.end_run(records, mode);
        self.offered += records as u64;
    }
}

/// The labels of the records that start initialiser boxes.
fn triggers(plan: &Plan) -> &[u32] {
    if let Kind::Entry { triggers } = &plan.stations[0].kind { triggers } else { &[] }
}

#[inline(always)]
fn footprint(value: &Value) -> usize {
    if let Value::Field(Some(field)) = value { field.footprint() } else { 0 }
}

/// Borrows the labels of a record that never entered the network, to report it in a fault.
pub fn items(labels: &Labels) -> Vec<Item<'_>> {
    labels.iter().map(|(name, value)| Item { name, value: value.as_ref() }).collect()
}
