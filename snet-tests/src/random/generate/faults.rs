//! Faults that no optimisation may drop, for some of the records.

use super::filters::{mapping, set, written};
use super::labels::*;
use super::themes::Theme;
use super::{Generator, Net, Sample, Typed};

/// A tag that only the faulty component names, and that some input records lack.
const NEEDED: &str = "<needed>";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlannedFault {
    Division,
    WrongVariant,
    /// A box calls `C4SNetFail`.
    Failure,
    /// One of those three in the step of a state, which may lose the state.
    InStep,
    /// The same in the body of a fold, which is the last part of the network.
    InFold,
    /// An input record that the top net's signature or binding tags exclude.
    RefusedInput,
    /// A record that a box, a split or a choice cannot take.
    Refused,
    /// A record that a starred synchrocell can neither store nor release.
    Endless,
}

impl PlannedFault {
    pub const ALL: [PlannedFault; 11] = {
        use PlannedFault::*;
        [
            Division,
            WrongVariant,
            InStep,
            Refused,
            Endless,
            RefusedInput,
            InStep,
            Failure,
            Failure,
            InFold,
            InFold,
        ]
    };
}

impl Generator {
    pub(super) fn faulty(&mut self, flow: &Flow, fault: PlannedFault) -> Typed {
        match fault {
            PlannedFault::Division => self.on_fresh_tag(flow, Self::division),
            PlannedFault::WrongVariant => self.on_fresh_tag(flow, Self::wrong_variant),
            PlannedFault::Failure => self.on_fresh_tag(flow, Self::failure),
            PlannedFault::InStep => self.state(flow),
            PlannedFault::InFold => self.fold(flow),
            PlannedFault::RefusedInput => (Net::identity(), flow.clone()),
            PlannedFault::Refused => (self.component_needing_tag(), flow.clone()),
            PlannedFault::Endless => self.on_fresh_tag(flow, Self::endless),
        }
    }

    /// A net that faults for some values of a state's item, or `None` if the theme plans no fault
    /// here.
    pub(super) fn fault_in_step(&mut self, item: &str) -> Option<Net> {
        (self.theme
            == Theme::Fault(if self.is_in_fold {
                PlannedFault::InFold
            } else {
                PlannedFault::InStep
            }))
        .then(|| self.pick([Self::division, Self::wrong_variant, Self::failure])(self, item))
    }

    /// An expression that is zero for some values of the tag.
    fn sometimes_zero(&mut self, tag: &str) -> String {
        format!("(({} + {}) % {})", name(tag), self.rng.u32(..9), self.pick([5, 7, 11, 29]))
    }

    /// A box takes the quotient, so the optimiser must keep the division.
    fn division(&mut self, tag: &str) -> Net {
        let quotient = format!("1000 {} {}", self.pick(["/", "%"]), self.sometimes_zero(tag));
        mapping(&[tag], &[&set(tag, quotient)]).then(self.call_on("change", tag))
    }

    fn wrong_variant(&mut self, tag: &str) -> Net {
        mapping(&[tag], &[&set(tag, self.sometimes_zero(tag))]).then(self.call_on("stumble", tag))
    }

    fn failure(&mut self, tag: &str) -> Net {
        let kind = self.pick(["balk", "balk", "regret"]);
        mapping(&[tag], &[&set(tag, self.sometimes_zero(tag))]).then(self.call_on(kind, tag))
    }

    /// A box, a split or a choice that cannot take a record without [`NEEDED`].
    fn component_needing_tag(&mut self) -> Net {
        let tag = self.pick(TAGS);
        match self.rng.u32(..3) {
            0 => self.call("change", format!("({NEEDED}) -> ({tag})")),
            1 => Net::identity().under(format!("{} {NEEDED}", self.pick(["!", "!!"]))),
            _ => {
                let branches =
                    [NEEDED, "<absent>"].map(|it| mapping(&[it], &[&set(tag, name(it))]));
                Net::Infix(self.pick(["|", "||"]), branches.into())
            }
        }
    }

    fn endless(&mut self, tag: &str) -> Net {
        let (left, right) = (self.fresh_tag(), self.fresh_tag());
        let parts = [set(&left, self.sometimes_zero(tag)), set(&right, name(tag))];
        let cell = Net::Leaf(format!("[| {{{left}}} if <{} != 0>, {{{right}}} |]", name(&left)));
        let sum = set(tag, format!("{} * 31 + {}", name(&left), name(&right)));
        Net::serial([
            written(&[tag], &[("", &[&[&parts[0]], &[&parts[1]]])]),
            cell.under(format!("* {{{left}, {right}}}")),
            mapping(&[&left, &right], &[&sum]),
        ])
    }

    /// Changes the input if the planned fault needs a record that is refused.
    pub(super) fn spoil_input(&mut self, sample: &mut Sample, inputs: &Flow) {
        let spoilt = self.rng.usize(..sample.input.len());
        let add = |record: &mut String, item: &str| record.insert_str(1, &format!("{item}, "));
        match self.theme {
            Theme::Fault(PlannedFault::RefusedInput) if spoilt.is_multiple_of(2) => {
                add(&mut sample.input[spoilt], "<#stray=1>");
            }
            Theme::Fault(PlannedFault::RefusedInput) => {
                sample.declared = Some(alternatives(inputs));
                sample.input[spoilt] = "{<id=-1>, x=(int)1}\n".into();
            }
            Theme::Fault(PlannedFault::Refused) => {
                // A signature would have the record refused on entry.
                sample.declared = None;
                for (number, record) in sample.input.iter_mut().enumerate() {
                    if number != spoilt && self.chance(95) {
                        add(record, &set(NEEDED, number % 4));
                    }
                }
            }
            _ => {}
        }
    }
}
