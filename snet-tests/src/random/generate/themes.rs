//! Each seed has a theme: a construct that all its drafts contain. Left to chance, the constructs
//! that often make a draft racy or long would be rare in the drafts that are kept.

use super::boxes::{ARRAY_BOXES, EXCLUSIVE_BOX, RAW_BOXES, SLOW_BOX};
use super::faults::PlannedFault;
use super::filters::{mapping, set};
use super::labels::*;
use super::{Generator, Net, Repertoire, Typed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Theme {
    Plain,
    State,
    StateInStar,
    LongLoop,
    Nest,
    /// Records with so many more labels.
    Wide(usize),
    Fault(PlannedFault),
    Observer,
    Slow,
    Capped,
    Exclusive,
    Raw,
    /// Boxes in a row, which become a chain when they are inlined.
    Row,
}

impl Theme {
    pub fn of(seed: u64, repertoire: Repertoire) -> Theme {
        use Theme::*;
        // The number of themes shares no factor with the number of sizes, so all pairs occur.
        let (round, position) = (seed as usize / 23, seed % 23);
        let fault = |nth| Fault(PlannedFault::ALL[(2 * round + nth) % PlannedFault::ALL.len()]);
        match position {
            1 | 5 | 9 | 13 | 17 => State,
            21 => StateInStar,
            2 | 14 => LongLoop,
            3 | 15 => Nest,
            7 => Wide(if round % 2 == 0 { 41 + round % 13 } else { 65 + round % 71 }),
            4 | 12 | 16 => Row,
            _ if repertoire == Repertoire::Portable => Plain,
            6 => fault(0),
            18 => fault(1),
            10 => Observer,
            11 => Slow,
            19 => Capped,
            22 => Exclusive,
            20 => Raw,
            _ => Plain,
        }
    }
}

impl Generator {
    /// Lets the constructs of other themes occur too, so that they meet each other.
    pub(super) fn choose_extras(&mut self) {
        // A fault downstream of a fold would stop the release of its states at a point that depends
        // on the schedule.
        self.has_folds &= !self.plans_fault();
        self.has_arrays = self.chance(30);
        if self.has_arrays {
            self.extra_boxes.extend(ARRAY_BOXES);
        }
        if self.repertoire == Repertoire::Portable {
            return;
        }
        self.has_observers = self.theme == Theme::Observer || self.chance(4);
        if self.theme == Theme::Slow || self.chance(20) {
            self.extra_boxes.push(SLOW_BOX);
        }
        if self.theme == Theme::Exclusive || self.chance(5) {
            self.extra_boxes.push(EXCLUSIVE_BOX);
        }
        if self.theme == Theme::Raw {
            self.extra_boxes.extend(RAW_BOXES);
        }
    }

    /// A random net with the theme's construct in it or behind it. `None` if that fits nowhere.
    pub(super) fn themed_net(&mut self, flow: &Flow, size: u32) -> Option<Net> {
        // These constructs have several combinators of their own.
        let is_large =
            matches!(self.theme, Theme::State | Theme::StateInStar | Theme::LongLoop | Theme::Nest);
        let (mut net, mut after) = self.net(flow, if is_large { size / 2 } else { size });
        let is_unbound = |flow: &Flow| !flow.iter().flatten().any(|label| is_binding(label));
        if self.theme_is_pending
            && !matches!(self.theme, Theme::Plain | Theme::Fault(PlannedFault::InFold))
        {
            let construct = is_unbound(&after).then(|| self.pending_construct(&after))??;
            (net, after) = (net.then(construct.0), construct.1);
        }
        let lacks_fold = self.has_folds && !self.constructs.contains("fold");
        if lacks_fold || self.theme == Theme::Fault(PlannedFault::InFold) {
            net = net.then(is_unbound(&after).then(|| self.fold(&after))?.0);
        }
        Some(net)
    }

    /// The theme's construct, if the draft lacks it and it can stand here. The flow must have no
    /// binding tag.
    pub(super) fn pending_construct(&mut self, flow: &Flow) -> Option<Typed> {
        if !self.theme_is_pending || self.is_in_fold {
            return None;
        }
        let construct = match self.theme {
            Theme::Plain | Theme::Wide(_) | Theme::Fault(PlannedFault::InFold) => return None,
            Theme::StateInStar if self.loops == 0 => {
                let star = self.repeat(flow, 1, false);
                return (!self.theme_is_pending).then_some(star);
            }
            Theme::State | Theme::StateInStar => self.state(flow),
            Theme::LongLoop => self.long_loop(flow),
            Theme::Nest => self.on_fresh_tag(flow, Self::nest_in_star),
            Theme::Fault(fault) => self.faulty(flow, fault),
            Theme::Observer => {
                let (net, after) = self.on_fresh_tag(flow, |this, tag| this.call_on("fan", tag));
                (self.observed(net), after)
            }
            Theme::Slow => self.on_fresh_tag(flow, |this, tag| this.call_on("slow", tag)),
            // The box counts its calls for each replica, and knows only the replicas of its own
            // split.
            Theme::Capped if self.replicators > 0 => return None,
            Theme::Capped => self.on_fresh_tag(flow, Self::capped),
            Theme::Exclusive => self.on_fresh_tag(flow, Self::exclusive),
            Theme::Row => self.row(flow),
            Theme::Raw => {
                let shape = self.pick(RAW_BOXES);
                self.box_of(shape, flow)?
            }
        };
        self.theme_is_pending = false;
        Some(construct)
    }

    /// A box that checks its cap, alone or under a split whose tag tells it its replica.
    fn capped(&mut self, tag: &str) -> Net {
        self.records = Some(self.rng.usize(10..80));
        let (key, kind) = (self.fresh_tag(), self.pick(["single", "single", "dual"]));
        let call = self.call(kind, format!("({tag}, {key}) -> ({tag})"));
        let replicas = self.pick([1, 2, 3, 8]);
        let keyed = mapping(&[tag], &[tag, &set(&key, format!("abs({} % {replicas})", name(tag)))]);
        let split = format!("{} {key}", self.pick(["!", "!!"]));
        keyed.then(if replicas == 1 { call } else { call.under(split) })
    }

    /// One exclusive box at several places or in several replicas.
    fn exclusive(&mut self, tag: &str) -> Net {
        self.records = Some(self.rng.usize(10..80));
        let call = self.call_on("alone", tag);
        let (choice, split) = (self.pick(["|", "||"]), self.pick(["!", "!!"]));
        match self.rng.u32(..3) {
            0 => call.clone().then(call),
            1 => self.fork_on(&[tag], choice, [call.clone(), call]),
            _ => call.under(format!("{split} {tag}")),
        }
    }

    pub(super) fn observed(&mut self, net: Net) -> Net {
        Net::Observed(Box::new(net), self.observer_keys())
    }

    pub(super) fn observer_keys(&mut self) -> String {
        let side = self.pick(["before", "after", "both"]);
        let data = self.pick(["labels", "tagvalues", "allvalues", "allvalues"]);
        let keys = [("file", crate::random::observers::FILE), ("type", side), ("data", data)];
        let keys = keys.map(|(key, value)| format!(r#"<observer_{key} value="{value}"/>"#));
        format!("<observer/>{}", keys.concat())
    }
}
