//! What one run shows about all runs: which orders the language fixes, and which were luck.
//!
//! Streams are FIFO and processes keep order. So a record precedes another in every run if one
//! process made both it and the other, or an ancestor of the other, from inputs that are themselves
//! in a fixed order. Records that meet at a free merge come from different processes, and are
//! unordered. Causal exits need no rule of their own, because one process both lets a record leave
//! a star and sends the later ones into the stage.
//!
//! The answers err on one side only: an order may be fixed without this module seeing it.

use std::collections::{BTreeSet, HashMap};

use snet_net::{Table, id};

use super::Process;

id! {
    /// One record being put on one stream. Later events have higher numbers.
    Event
}

pub struct Origin {
    pub maker: Process,
    /// What the maker took: nothing if it is the input or an initialiser, several records for a
    /// join, with the one that completed it last.
    pub causes: Vec<Event>,
    pub order: Order,
}

/// How the maker orders its outputs.
#[derive(Clone, Copy)]
pub enum Order {
    /// As it took its inputs.
    Fifo,
    /// As their turns' records entered a deterministic combinator. An initialiser has no such record.
    Turn(Option<Event>),
}

#[derive(Default)]
pub struct History {
    pub(super) events: Table<Event, Origin>,
    /// A record that took a synchrocell's slot, and a later one that could have or that overwrote
    /// one of its values.
    pub(super) contests: Vec<(Event, Event)>,
    pub(super) outputs: Vec<Event>,
    known: HashMap<(Event, BTreeSet<Event>), bool>,
}

impl History {
    /// Whether every run gives the same multiset of outputs. Only synchrocells let order change
    /// contents, so that is so if no slot was won by luck.
    pub fn fixes_contents(&mut self) -> bool {
        self.contests.clone().into_iter().all(|(winner, loser)| self.precedes(winner, loser))
    }

    /// Whether every run gives these two outputs in this order, provided the contents are fixed.
    pub fn fixes_order(&mut self, first: usize, second: usize) -> bool {
        self.precedes(self.outputs[first], self.outputs[second])
    }

    fn precedes(&mut self, a: Event, b: Event) -> bool {
        self.precedes_last(a, BTreeSet::from([b]))
    }

    /// Whether `a` always comes before the last of some other events on its stream. A join comes
    /// after all its parts, so it may follow a record that no one part is sure to follow.
    fn precedes_last(&mut self, a: Event, mut others: BTreeSet<Event>) -> bool {
        others.remove(&a);
        if others.last() < Some(&a) {
            return false;
        }
        let question = (a, others);
        if let Some(&known) = self.known.get(&question) {
            return known;
        }
        let beside = self.ancestors_beside(a, &question.1);
        let causes = self.events[a].causes.clone();
        // What one step emits is in order.
        let fixed = beside.iter().any(|&b| b >= a && self.events[b].causes == causes)
            || match self.events[a].order {
                Order::Fifo => {
                    let later = beside.iter().flat_map(|&b| &self.events[b].causes);
                    let later: BTreeSet<_> = later.copied().collect();
                    !causes.is_empty()
                        && causes.iter().all(|&c| self.precedes_last(c, later.clone()))
                }
                Order::Turn(_) => beside.iter().any(|&b| self.released_in_order(a, b)),
            };
        self.known.insert(question, fixed);
        fixed
    }

    /// The nearest among some events and their ancestors that `a`'s maker made.
    fn ancestors_beside(&self, a: Event, events: &BTreeSet<Event>) -> Vec<Event> {
        let Origin { maker, causes, .. } = &self.events[a];
        // Nothing from before `a`'s first cause can show that `a` comes first.
        let oldest = *causes.first().unwrap_or(&a);
        let (mut found, mut pending) = (Vec::new(), events.clone());
        while let Some(event) = pending.pop_last().filter(|&event| event >= oldest) {
            if self.events[event].maker == *maker {
                found.push(event);
            } else {
                pending.extend(&self.events[event].causes);
            }
        }
        found
    }

    /// Whether a deterministic combinator always lets out `a` before `b`.
    fn released_in_order(&mut self, a: Event, b: Event) -> bool {
        let (Order::Turn(Some(x)), Order::Turn(Some(y))) =
            (self.events[a].order, self.events[b].order)
        else {
            return false;
        };
        let (first, second) =
            if x == y { (self.events[a].causes[0], self.events[b].causes[0]) } else { (x, y) };
        self.surely_caused(a, x) && self.surely_caused(b, y) && self.precedes(first, second)
    }

    /// Whether an event belongs to this record's turn in every run. A join takes the turn of the
    /// record that completes it, and which one that is may be luck.
    fn surely_caused(&mut self, mut event: Event, entered: Event) -> bool {
        while event != entered {
            let causes = self.events[event].causes.clone();
            let Some((&last, others)) = causes.split_last() else { return false };
            if !others.iter().all(|&other| self.precedes(other, last)) {
                return false;
            }
            event = last;
        }
        true
    }
}
