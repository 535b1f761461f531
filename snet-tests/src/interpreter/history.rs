//! What one run shows about all runs: which orders the language fixes, and which were luck.
//!
//! Streams are FIFO and processes keep order. So a record precedes another in every run if one
//! process made both it and the other, or an ancestor of the other, from inputs that are themselves
//! in a fixed order. Records that meet at a free merge come from different processes, and are
//! unordered. Causal exits need no rule of their own, because one process both lets a record leave
//! a star and sends the later ones into the stage.
//!
//! The answers err on one side only: an order may be fixed without this module seeing it.

use std::collections::{BinaryHeap, HashMap};

use snet_net::{Id, Table, id};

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
    pub epoch: usize,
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
    /// one of its values. Also a record that entered a fold, and the next.
    pub(super) contests: Vec<(Event, Event)>,
    pub(super) outputs: Vec<Event>,
    /// How often folds have released their states because nothing moved.
    pub(super) epoch: usize,
    /// The answers of `precedes_last` so far, by its first event.
    known: Vec<Vec<(Box<[Event]>, bool)>>,
    /// The answers of `surely_caused` so far.
    known_causes: HashMap<(Event, Event), bool>,
}

impl History {
    /// Whether every run gives the same multiset of outputs. Only synchrocells and folds let order
    /// change contents, so that is so if no slot was won by luck, and no state met its records in a lucky order.
    pub fn fixes_contents(&mut self) -> bool {
        // Order is transitive, so it is enough that a loser follows the slot's previous loser. Along
        // a star that question has mostly been answered for the stage before.
        let mut previous = HashMap::new();
        self.contests.clone().into_iter().all(|(winner, loser)| {
            let earlier = previous.insert(winner, loser);
            earlier.is_some_and(|earlier| self.precedes(earlier, loser))
                || self.precedes(winner, loser)
        })
    }

    /// Whether every run gives these two outputs in this order, provided the contents are fixed.
    pub fn fixes_order(&mut self, first: usize, second: usize) -> bool {
        self.precedes(self.outputs[first], self.outputs[second])
    }

    fn precedes(&mut self, a: Event, b: Event) -> bool {
        self.precedes_last(a, &[b])
    }

    /// Whether `a` always comes before the last of some other events on its stream. A join comes
    /// after all its parts, so it may follow a record that no one part is sure to follow.
    /// The others are in ascending order.
    fn precedes_last(&mut self, a: Event, others: &[Event]) -> bool {
        if others.last() <= Some(&a) {
            return false;
        }
        if others.iter().any(|&other| self.events[other].epoch > self.events[a].epoch) {
            return true;
        }
        self.known.resize_with(self.events.len(), Vec::new);
        if let Some(&(_, known)) = self.known[a.index()].iter().find(|it| *it.0 == *others) {
            return known;
        }
        let beside = self.ancestors_beside(a, others);
        let causes = &self.events[a].causes;
        // What one step emits is in order.
        let fixed = beside.iter().any(|&b| b >= a && self.events[b].causes == *causes)
            || match self.events[a].order {
                Order::Fifo => {
                    let later = beside.iter().flat_map(|&b| &self.events[b].causes);
                    let mut later: Vec<_> = later.copied().collect();
                    later.sort_unstable();
                    later.dedup();
                    let mut indices = 0..causes.len();
                    !causes.is_empty()
                        && indices.all(|n| self.precedes_last(self.events[a].causes[n], &later))
                }
                Order::Turn(_) => beside.iter().any(|&b| self.released_in_order(a, b)),
            };
        self.known[a.index()].push((others.into(), fixed));
        fixed
    }

    /// The nearest among some events other than `a`, and their ancestors, that `a`'s maker made.
    fn ancestors_beside(&self, a: Event, events: &[Event]) -> Vec<Event> {
        let Origin { maker, causes, .. } = &self.events[a];
        // Nothing from before `a`'s first cause can show that `a` comes first.
        let oldest = *causes.first().unwrap_or(&a);
        let mut pending = BinaryHeap::from_iter(events.iter().copied().filter(|&it| it != a));
        let (mut found, mut previous) = (Vec::new(), None);
        while let Some(event) = pending.pop().filter(|&event| event >= oldest) {
            if previous.replace(event) == Some(event) {
                continue;
            } else if self.events[event].maker == *maker {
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
        // Only joins can make the answer false, so only theirs are worth remembering.
        while let [cause] = self.events[event].causes[..]
            && event != entered
        {
            event = cause;
        }
        if event == entered {
            return true;
        } else if let Some(&known) = self.known_causes.get(&(event, entered)) {
            return known;
        }
        let causes = self.events[event].causes.clone();
        let is_sure = causes.split_last().is_some_and(|(&last, others)| {
            others.iter().all(|&other| self.precedes(other, last))
                && self.surely_caused(last, entered)
        });
        self.known_causes.insert((event, entered), is_sure);
        is_sure
    }
}
