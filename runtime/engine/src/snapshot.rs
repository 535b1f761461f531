//! What a station has done, and what its synchrocells hold.

use std::ops::AddAssign;

use snet_host::WaitingCells;

use crate::fault::show;
use crate::keepers::Kept;
use crate::record::half;
use crate::station::Station;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub records: u64,
    /// Calls of `C4SNetOut`.
    pub emitted: u64,
    pub nanos: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.records += other.records;
        self.emitted += other.emitted;
        self.nanos += other.nanos;
    }
}

pub struct Snapshot {
    pub station: u32,
    pub totals: Totals,
    /// Records in synchrocells: now, and at most.
    pub held: usize,
    pub peak: usize,
    pub waiting: WaitingCells,
}

impl Snapshot {
    pub fn new<'a>(
        station: &Station,
        totals: Totals,
        keepers: impl Iterator<Item = &'a Kept>,
    ) -> Snapshot {
        let (mut waiting, mut held) = (WaitingCells::default(), 0);
        let (mut missing, mut keys) = (Vec::new(), Vec::new());
        let mut visit = |slots: &[Option<&[u64]>]| {
            missing.clear();
            missing.extend((0..slots.len()).filter(|&slot| slots[slot].is_none()));
            held += slots.len() - missing.len();
            let (records, offsets) = (slots.iter().flatten(), &station.layout.keys);
            keys.clear();
            for record in records.clone().take(1) {
                keys.extend(
                    offsets[..station.plan.splits as usize]
                        .iter()
                        .map(|&at| half(record, at) as i32),
                );
            }
            waiting.add(&missing, &keys, || records.map(|it| show(&station.layout, it)).collect());
        };
        let peak = keepers.map(|kept| kept.keeper.inspect(&mut visit)).sum();
        Snapshot { station: station.index, totals, held, peak, waiting }
    }
}
