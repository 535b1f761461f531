//! A first-in, first-out queue of beats.

use super::Beat;
use crate::netlist::Signal;

/// The bits of a count from 0 to the capacity, and of an address below it.
pub fn widths(capacity: u32) -> (u32, u32) {
    (capacity.ilog2() + 1, capacity.max(2).next_power_of_two().ilog2())
}

pub struct Queue<'n> {
    pub count: Signal<'n>,
    pub is_full: Signal<'n>,
    /// The oldest beat. While the queue is empty it is the one on offer, which can be pushed and popped at once.
    pub head: Beat<'n>,
    push: Signal<'n>,
    front: Signal<'n>,
    back: Signal<'n>,
}

impl<'n> Queue<'n> {
    pub fn new(offered: &Beat<'n>, capacity: u32) -> Queue<'n> {
        let (netlist, (count_width, address_width)) = (offered.record.netlist(), widths(capacity));
        let (count, push) = (netlist.declare("count", count_width), netlist.declare("push", 1));
        let [front, back] = ["front", "back"].map(|name| netlist.declare(name, address_width));
        let head = offered.map(|data| {
            if data.is_static() {
                return data;
            }
            let memory = netlist.declare("queue", data.width());
            memory.write(back, data, push);
            count.is(0).select(data, memory.read(front))
        });
        Queue { count, is_full: count.is(capacity.into()), head, push, front, back }
    }

    /// `clear` empties it, and takes precedence.
    pub fn control(self, push: Signal<'n>, pop: Signal<'n>, clear: Signal<'n>) {
        let Queue { count, front, back, .. } = self;
        self.push.assign(push);
        let steps = [
            (count, count.plus(push).minus(pop)),
            (front, front.plus(pop)),
            (back, back.plus(push)),
        ];
        for (register, next) in steps {
            register.update(clear.select(next.constant(0), next), push.constant(1));
        }
    }
}
