//! The timing of a floating-point unit that several cores share.

use super::cores::occupy;
use crate::calendar::Calendar;
use crate::isa::float::Operation;
use crate::{Config, Cycle};

#[derive(Clone)]
pub struct Fpu {
    adders: Vec<Calendar>,
    multipliers: Vec<Calendar>,
    divider: Cycle,
    rooter: Cycle,
}

#[inline]
fn book_any(units: &mut [Calendar], at: Cycle) -> Cycle {
    let mut best = 0;
    for unit in 1..units.len() {
        if units[unit].first_free(at) < units[best].first_free(at) {
            best = unit;
        }
    }
    units[best].book(at)
}

impl Fpu {
    pub fn new(config: &Config) -> Self {
        let units = |count| vec![Calendar::default(); count as usize];
        let (adders, multipliers) = (units(config.fpu_adders), units(config.fpu_multipliers));
        Fpu { adders, multipliers, divider: 0, rooter: 0 }
    }

    /// When the result is there, or `None` for an operation that the pipeline does itself.
    #[inline]
    pub fn issue(&mut self, config: &Config, operation: Operation, at: Cycle) -> Option<Cycle> {
        let mut add = |at| book_any(&mut self.adders, at) + config.fpu_add;
        let mut multiply = |at| book_any(&mut self.multipliers, at) + config.fpu_multiply;
        Some(match operation {
            Operation::Add | Operation::Subtract => add(at),
            Operation::Multiply => multiply(at),
            Operation::Fused => add(multiply(at)),
            Operation::Divide => occupy(&mut self.divider, at, config.fpu_divide),
            Operation::Root => occupy(&mut self.rooter, at, config.fpu_root),
            _ => return None,
        })
    }
}
