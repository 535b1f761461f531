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
    root_unit: Cycle,
}

/// Books the unit that is free soonest. A tie goes to the first.
#[inline(always)]
fn book_any(units: &mut [Calendar], at: Cycle) -> Cycle {
    if let [only] = units {
        return only.book(at);
    }
    if units.iter_mut().any(|unit| unit.take(at)) { at } else { book_later(units, at) }
}

#[inline(never)]
fn book_later(units: &mut [Calendar], at: Cycle) -> Cycle {
    let soonest = units.iter_mut().min_by_key(|unit| unit.first_free(at));
    soonest.expect("an FPU has a unit of each kind").book(at)
}

impl Fpu {
    pub fn new(config: &Config) -> Self {
        let units = |count| vec![Calendar::default(); count as usize];
        let (adders, multipliers) = (units(config.fpu_adders), units(config.fpu_multipliers));
        Fpu { adders, multipliers, divider: 0, root_unit: 0 }
    }

    /// Returns when the result is ready, or `None` for an operation that the pipeline does itself.
    #[inline(always)]
    pub fn issue(&mut self, config: &Config, operation: Operation, at: Cycle) -> Option<Cycle> {
        Some(match operation {
            Operation::Add | Operation::Subtract => book_any(&mut self.adders, at) + config.fpu_add,
            Operation::Multiply => book_any(&mut self.multipliers, at) + config.fpu_multiply,
            Operation::Fused => {
                let product = book_any(&mut self.multipliers, at) + config.fpu_multiply;
                book_any(&mut self.adders, product) + config.fpu_add
            }
            Operation::Divide => occupy(&mut self.divider, at, config.fpu_divide),
            Operation::Root => occupy(&mut self.root_unit, at, config.fpu_root),
            _ => return None,
        })
    }
}
