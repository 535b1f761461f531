//! The uses of generic nets that led to a component, which messages about it point at.

use std::rc::Rc;

use snet_syntax::{Diagnostic, Span};

/// A message shows this many of the innermost steps, and the outermost one.
const MAX_SHOWN: usize = 3;

/// A linked list of steps, innermost first, whose copies share their tails. It is empty outside
/// generic nets.
#[derive(Clone, Default)]
pub struct Trail(Option<Rc<Step>>);

/// The use of a generic net, or the place in its definition where an argument is connected.
struct Step {
    span: Span,
    remark: String,
    outer: Trail,
}

impl Trail {
    pub fn then(&self, span: Span, remark: String) -> Trail {
        Trail(Some(Rc::new(Step { span, remark, outer: self.clone() })))
    }

    /// Adds the steps to a message, except at places that it already marks.
    pub fn explain(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let mut steps = std::iter::successors(self.0.as_deref(), |step| step.outer.0.as_deref());
        let innermost = Vec::from_iter(steps.by_ref().take(MAX_SHOWN));
        for step in innermost.into_iter().chain(steps.last()) {
            if diagnostic.labels.iter().all(|label| label.0 != step.span) {
                diagnostic = diagnostic.at(step.span, &step.remark);
            }
        }
        diagnostic
    }
}
