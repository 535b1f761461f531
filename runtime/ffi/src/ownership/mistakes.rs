//! The messages for mistakes of ownership.

use std::sync::{Arc, Mutex};

/// One call of a box.
pub struct Call {
    pub name: String,
    pub site: String,
    pub record: Option<String>,
    pub mistake: Arc<FirstMistake>,
}

/// How a box came by a field.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Taken {
        label: String,
    },
    Parameter {
        label: String,
    },
    /// The place is a `file:line`.
    Made {
        place: Option<String>,
    },
}

/// What a box has done with a field.
#[derive(Default)]
pub struct History {
    pub emitted_as: Option<String>,
    pub is_freed: bool,
}

pub enum Mistake<'a> {
    Frees,
    Uses,
    Emits { label: &'a str },
    Changes,
}

impl Origin {
    /// The field as a message about `culprit` calls it.
    fn describe(&self, owner: &Call, culprit: &Call) -> String {
        let other = (owner.name != culprit.name).then(|| format!("box `{}`", owner.name));
        match (self, other) {
            (Origin::Taken { label }, None) => format!("its field `{label}`"),
            (Origin::Taken { label }, Some(other)) => format!("the field `{label}` of {other}"),
            (Origin::Parameter { label }, _) => format!("the parameter `{label}`"),
            (Origin::Made { place }, other) => {
                let place = place.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
                format!("a field that {} made{place}", other.as_deref().unwrap_or("it"))
            }
        }
    }
}

impl Call {
    pub fn message(&self, action: &str) -> String {
        let record = self.record.as_ref().map(|it| format!(", for the record {it}"));
        format!("{}: box `{}` {action}{}", self.site, self.name, record.unwrap_or_default())
    }

    pub fn blame(
        &self,
        mistake: Mistake,
        (owner, origin): (&Call, &Origin),
        history: &History,
    ) -> String {
        let field = origin.describe(owner, self);
        let before = match (&history.emitted_as, history.is_freed) {
            (Some(label), false) => format!("after it emitted it as `{label}`"),
            _ => "after it freed it".to_owned(),
        };
        self.message(&match (mistake, &history.emitted_as) {
            (Mistake::Frees, _) if history.is_freed => format!("freed {field} twice"),
            (Mistake::Frees, _) => format!("freed {field} {before}"),
            (Mistake::Uses, _) => format!("used {field} {before}"),
            (Mistake::Emits { label }, _) => format!("emitted {field} as `{label}` {before}"),
            (Mistake::Changes, _) if matches!(origin, Origin::Parameter { .. }) => {
                format!("changed {field} instead of a copy from C4SNetDeepCopy")
            }
            (Mistake::Changes, None) => format!("changed {field} while it was shared"),
            (Mistake::Changes, Some(label)) => {
                format!("changed {field} while it was shared with the output `{label}`")
            }
        })
    }

    /// The message for `count` leaked fields of one origin and output label, of which this call
    /// leaked one.
    pub fn leaked(&self, origin: &Origin, emitted_as: Option<&str>, count: usize) -> String {
        let field = origin.describe(self, self);
        let action = match emitted_as {
            Some(label) => format!("leaked a reference to {field}, which it emitted as `{label}`"),
            None => format!("leaked {field}"),
        };
        let others =
            if count > 1 { format!(" ({count} such fields in all)") } else { String::new() };
        self.message(&action) + &others
    }
}

/// A network's first mistake, with its field's address, until a holder of a frame's lock raises it.
#[derive(Default)]
pub struct FirstMistake(Mutex<Option<(usize, String)>>);

impl FirstMistake {
    pub fn note(&self, field: usize, message: String) {
        self.0.lock().unwrap().get_or_insert((field, message));
    }

    /// Like `note`, but replaces what was said of the same field.
    pub fn refine(&self, field: usize, message: String) {
        let mut first = self.0.lock().unwrap();
        first.take_if(|(address, _)| *address == field);
        first.get_or_insert((field, message));
    }

    pub fn take(&self) -> Option<String> {
        self.0.lock().unwrap().take().map(|(_, message)| message)
    }
}
