//! The handlers of loads, stores and fences.

use super::{Handler, Issue, Yield, handler};
use crate::isa::float::NAN_BOX;
use crate::isa::{Kind, Op};
use crate::memory::REGION_BITS;
use crate::prefetch::prefetch;
use crate::stats::Cause;
use crate::{Access, Config, Cycle};

/// How a load fills the bytes of its register that it does not read.
const ZEROS: u8 = 0;
const SIGN: u8 = 1;
const ONES: u8 = 2;

/// Returns the handler of a load, store or fence, and `None` for other instructions. `is_urgent`
/// says that a load's register may be needed before even a hit has filled it.
pub(super) fn select(op: &Op, is_urgent: bool, config: &Config) -> Option<Handler> {
    let checks = config.check_fences == 1 && !matches!(op.kind, Kind::Peek | Kind::Poke);
    macro_rules! load {
        ($size:literal, $fill:ident) => {
            match (checks || op.rd == 0, is_urgent) {
                (true, _) => any_load::<$size, $fill>,
                (false, true) => load::<$size, $fill, true>,
                (false, false) => load::<$size, $fill, false>,
            }
        };
    }
    macro_rules! store {
        ($size:literal) => {
            if checks { any_store::<$size> } else { store::<$size> }
        };
    }
    Some(match op.kind {
        Kind::Lb => load!(1, SIGN),
        Kind::Lh => load!(2, SIGN),
        Kind::Lw => load!(4, SIGN),
        Kind::Ld | Kind::Peek => load!(8, ZEROS),
        Kind::Lbu => load!(1, ZEROS),
        Kind::Lhu => load!(2, ZEROS),
        Kind::Lwu => load!(4, ZEROS),
        Kind::Flw => load!(4, ONES),
        Kind::Sb => store!(1),
        Kind::Sh => store!(2),
        Kind::Sw => store!(4),
        Kind::Sd | Kind::Poke => store!(8),
        Kind::Fence => fence,
        _ => return None,
    })
}

#[inline(always)]
fn widen<const FILL: u8>(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    let (value, unread) = (u64::from_le_bytes(word), 64 - 8 * bytes.len());
    match FILL {
        SIGN => ((value << unread) as i64 >> unread) as u64,
        ONES => value | NAN_BOX,
        _ => value,
    }
}

impl Issue<'_, '_> {
    #[inline(always)]
    fn address(&self) -> u64 {
        self.a().wrapping_add(self.imm())
    }

    /// The cycle in which the instruction is in the memory stage.
    #[inline(always)]
    fn memory_stage(&self) -> Cycle {
        self.clock + self.uncore.config.load_use
    }

    /// Marks a load's register as empty until its value arrives. The line is in the cache from
    /// `filled` on.
    #[inline(always)]
    fn await_line(&mut self, filled: Cycle, is_urgent: bool) {
        let bypassed = self.memory_stage() + 1;
        if filled > bypassed {
            self.thread.defer(self.op.rd, filled, Cause::Load);
            self.thread.missed[usize::from(self.op.rd) % 64] = bypassed;
        } else if is_urgent {
            self.thread.defer(self.op.rd, bypassed, Cause::LoadUse);
        }
    }

    /// Whether another thread could see the store before the chip has reached its cycle.
    #[inline(always)]
    fn is_early(&self, address: u64) -> bool {
        self.is_ahead() & (address >> REGION_BITS != u64::from(self.thread.region))
    }

    /// Books a store's way through the hierarchy, and returns when it is acknowledged.
    #[inline(always)]
    fn book_store(&mut self, address: u64, size: usize) -> Cycle {
        let issued = self.memory_stage();
        let store = self.uncore.hierarchy.store(
            self.core.index,
            address,
            size as u64,
            issued,
            self.uncore.now,
        );
        self.thread.stores_done = self.thread.stores_done.max(store.acknowledged);
        self.core.stalls[Cause::Store as usize] += store.accepted - issued;
        self.clock += store.accepted - issued;
        store.acknowledged
    }
}

handler! {
    /// The fast path of a load. One that is sure to hit makes no call on the host.
    fn load[const N: usize, const FILL: u8, const URGENT: bool](issue) {
        let address = issue.address();
        let Some(bytes) = issue.uncore.memory.readable::<N>(address) else {
            return issue.pass_to(any_load::<N, FILL>);
        };
        match issue.uncore.hierarchy.begin_load(issue.core.index, address, N as u64) {
            None => {
                issue.thread.registers[usize::from(issue.op.rd) % 64] = widen::<FILL>(bytes);
                issue.await_line(0, URGENT);
                issue.next()
            }
            Some(line) => {
                prefetch(bytes, 1);
                issue.uncore.missed_line = line;
                issue.pass_to(look_up::<N, FILL, URGENT>)
            }
        }
    }
}

handler! {
    /// Continues a load that needs a cache lookup. It reads the bytes last, to give the host time
    /// to fetch them.
    #[inline(never)]
    fn look_up[const N: usize, const FILL: u8, const URGENT: bool](issue) {
        let (line, at) = (issue.uncore.missed_line, issue.memory_stage());
        let filled = issue.uncore.hierarchy.load(issue.core.index, line, at);
        issue.await_line(filled, URGENT);
        let bytes = issue.uncore.memory.readable::<N>(issue.address());
        let value = widen::<FILL>(bytes.expect("the load has found them before"));
        issue.finish(value)
    }
}

/// The value of a load that may fault or grow a stack.
#[inline(never)]
fn checked_load<const FILL: u8>(issue: &mut Issue, size: usize) -> Option<u64> {
    let (address, uncore) = (issue.address(), &mut *issue.uncore);
    let value = uncore.memory.bytes(address, size, Access::Load).and_then(|bytes| {
        if let Some(checker) = &uncore.fences {
            checker.load(issue.thread, address, size as u64, issue.clock)?;
        }
        Ok(widen::<FILL>(bytes))
    });
    value.map_err(|fault| uncore.fault = Some(fault)).ok()
}

handler! {
    #[inline(never)]
    fn any_load[const N: usize, const FILL: u8](issue) {
        let Some(value) = checked_load::<FILL>(&mut issue, N) else {
            return issue.leave(Yield::Fault);
        };
        let (core, address, at) = (issue.core.index, issue.address(), issue.memory_stage());
        let hierarchy = &mut issue.uncore.hierarchy;
        let filled = hierarchy.begin_load(core, address, N as u64).map_or(0, |line| hierarchy.load(core, line, at));
        issue.await_line(filled, true);
        issue.finish(value)
    }
}

handler! {
    fn store[const N: usize](issue) {
        if issue.is_early(issue.address()) {
            return issue.pass_to(early_store);
        }
        issue.pass_to(store_now::<N>)
    }
}

handler! {
    /// Pauses a store until the chip has caught up, and meanwhile prefetches what it will need.
    #[inline(never)]
    fn early_store(issue) {
        let address = issue.address();
        if let Some(bytes) = issue.uncore.memory.readable::<1>(address) {
            prefetch(bytes, 1);
        }
        issue.uncore.hierarchy.prefetch_l2(issue.core.index, address);
        issue.pause()
    }
}

handler! {
    #[inline(never)]
    fn store_now[const N: usize](issue) {
        let (address, value) = (issue.address(), issue.b().to_le_bytes());
        let Some(bytes) = issue.uncore.memory.writable::<N>(address) else {
            return issue.pass_to(any_store::<N>);
        };
        bytes.copy_from_slice(&value[..N]);
        let at = issue.memory_stage();
        let Some(done) = issue.uncore.hierarchy.quick_store(issue.core.index, address, N as u64, at) else {
            return issue.pass_to(slow_store::<N>);
        };
        issue.thread.stores_done = issue.thread.stores_done.max(done);
        issue.next()
    }
}

handler! {
    /// Books a store whose bytes are in memory.
    #[inline(never)]
    fn slow_store[const N: usize](issue) {
        issue.book_store(issue.address(), N);
        issue.next()
    }
}

handler! {
    #[inline(never)]
    fn any_store[const N: usize](issue) {
        let (address, value) = (issue.address(), issue.b().to_le_bytes());
        if issue.is_early(address) {
            return issue.pause();
        }
        if let Err(fault) = issue.uncore.memory.store(address, &value[..N]) {
            return issue.fail(fault);
        }
        let acknowledged = issue.book_store(address, N);
        if let Some(checker) = &mut issue.uncore.fences {
            checker.store(issue.thread, address, N as u64, acknowledged, issue.uncore.now);
        }
        issue.next()
    }
}

handler! {
    fn fence(issue) {
        match issue.thread.stores_done {
            done if done > issue.clock => issue.wait(done, Cause::Store),
            _ => issue.next(),
        }
    }
}
