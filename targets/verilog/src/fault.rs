//! The reasons for which a circuit stops.

use snet_net::{BoxId, Label, Module, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub site: Site,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    RefusedInput,
    DivisionByZero,
    FilterLacks(Label),
    SplitLacks(Label),
    NoBranch,
    BoxRefuses(BoxId),
    WrongVariant(BoxId),
    /// A record fits no pattern and no exit of a starred synchrocell.
    Endless,
    QueueOverflow,
    StackOverflow,
}

impl Cause {
    /// Whether a larger capacity would avoid it.
    pub fn is_overflow(self) -> bool {
        matches!(self, Cause::QueueOverflow | Cause::StackOverflow)
    }
}

impl Fault {
    pub fn describe(&self, module: &Module) -> String {
        let (spell, name) = (|it| module.labels.spell(it), |it: BoxId| &module.boxes[it].name);
        match self.cause {
            Cause::RefusedInput => format!("net `{}` cannot take a record", module.name),
            Cause::DivisionByZero => "division by zero".into(),
            Cause::FilterLacks(it) => {
                format!("the filter uses {}, which a record lacks", spell(it))
            }
            Cause::SplitLacks(it) => format!("the split needs {}, which a record lacks", spell(it)),
            Cause::NoBranch => "no branch can take a record".into(),
            Cause::BoxRefuses(it) => format!("box `{}` cannot take a record", name(it)),
            Cause::WrongVariant(it) => {
                format!("box `{}` emitted tags that are none of its variants", name(it))
            }
            Cause::Endless => {
                "the starred synchrocell can neither store nor release a record".into()
            }
            Cause::QueueOverflow => "overflow: too many records wait in the synchrocell".into(),
            Cause::StackOverflow => "overflow: too many records wait in the star".into(),
        }
    }
}
