//! What one run shows about all runs: which orders the language fixes, and which depend on the
//! schedule.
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
    /// In the order in which it took its inputs.
    Fifo,
    /// In the order in which their ancestors entered a deterministic combinator. This holds the
    /// ancestor's arrival, which the output of an initialiser lacks.
    Sequenced(Option<Event>),
}

#[derive(Default)]
pub struct History {
    pub(super) events: Table<Event, Origin>,
    /// Pairs of events whose order affects the contents of the output: a record that took a
    /// synchrocell's slot, with a later one that could have taken it or that overwrote one of its
    /// values; and consecutive arrivals at a fold.
    pub(super) contests: Vec<(Event, Event)>,
    pub(super) outputs: Vec<Event>,
    /// How often folds have released their states because no process had work.
    pub(super) epoch: usize,
    /// The answers of `precedes_last` so far, by its first event.
    known: Vec<Vec<(Box<[Event]>, bool)>>,
    /// The answers of `surely_caused` so far.
    known_causes: HashMap<(Event, Event), bool>,
}

impl History {
    /// Whether every run gives the same multiset of outputs. Only synchrocells and folds let order
    /// change contents, so this holds if the order within each of the `contests` is fixed.
    pub fn fixes_contents(&mut self) -> bool {
        // Order is transitive, so it is enough that a record follows the previous one that found
        // the same slot taken. Along a star that question has mostly been answered for the stage
        // before.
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
                Order::Sequenced(_) => beside.iter().any(|&b| self.released_in_order(a, b)),
            };
        self.known[a.index()].push((others.into(), fixed));
        fixed
    }

    /// Searches from `events` back through their causes, and returns the first event on each path
    /// that the maker of `a` made. The search does not start at `a` itself.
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
        let (Order::Sequenced(Some(x)), Order::Sequenced(Some(y))) =
            (self.events[a].order, self.events[b].order)
        else {
            return false;
        };
        let (first, second) =
            if x == y { (self.events[a].causes[0], self.events[b].causes[0]) } else { (x, y) };
        self.surely_caused(a, x) && self.surely_caused(b, y) && self.precedes(first, second)
    }

    /// Whether an event has the sequence number of `entered` in every run. A join takes the number
    /// of the record that completes it, and which record that is may depend on the schedule.
    fn surely_caused(&mut self, mut event: Event, entered: Event) -> bool {
        // Only joins can make the answer false, so only the answers for joins are cached.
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
