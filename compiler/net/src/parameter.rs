//! Parameters: labels whose values are fixed for a run, and which are on no record.

use crate::{BoxDecl, Call, Label, Module, Number, Site, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub label: Label,
    pub supply: Supply,
    pub site: Site,
}

/// Where a parameter's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// Whoever starts the run must give it.
    Required,
    /// A tag's default, in the tag's type.
    Number(Number),
    /// A field's default.
    Text(Text),
    /// The value comes from a *maker*: a box without an input, which is called once before the run
    /// and emits one record. Its only variant has just the parameters that this call supplies.
    Made(Call),
}

impl Module {
    /// The position of a parameter among all of them.
    pub fn parameter(&self, label: Label) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.label == label)
    }

    /// The call of each maker, in the order in which they run.
    pub fn makers(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        for parameter in &self.parameters {
            if let Supply::Made(call) = parameter.supply
                && !calls.contains(&call)
            {
                calls.push(call);
            }
        }
        calls
    }
}

impl BoxDecl {
    /// What its function takes after the handle: the labels of its input, with its parameters among
    /// them.
    pub fn arguments(&self) -> Vec<Label> {
        let mut arguments = self.input.clone().unwrap_or_default();
        self.parameters.iter().for_each(|&(position, label)| arguments.insert(position, label));
        arguments
    }
}
