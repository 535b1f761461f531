//! Forces rare events at random, so that tests reach them.

use crate::Settings;

/// Forces rare events under [`Settings::stress`], and otherwise does nothing.
pub(crate) struct Stress(Option<(fastrand::Rng, u32)>);

impl Stress {
    /// Each user of one seed passes its own `stream`, and so gets its own random numbers. The seed
    /// also decides how often events are forced.
    pub fn new(settings: &Settings, stream: u64) -> Stress {
        let random = |seed: u64| fastrand::Rng::with_seed(seed ^ stream.wrapping_mul(0x9e37_79b9));
        Stress(settings.stress.map(|seed| (random(seed), 4 << (2 * (seed % 4)))))
    }

    /// Whether to force a rare event now. It is always false outside stress tests.
    #[inline]
    pub fn forces_event(&mut self) -> bool {
        self.0.as_mut().is_some_and(|(random, rarity)| random.u32(..*rarity) == 0)
    }

    /// How many of these records to take next: all, or at times fewer.
    #[inline]
    pub fn cut(&mut self, records: usize) -> usize {
        let cuts = self.forces_event();
        self.0.as_mut().filter(|_| cuts).map_or(records, |(random, _)| random.usize(1..=records))
    }
}
