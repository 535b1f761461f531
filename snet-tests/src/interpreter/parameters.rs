//! The values of a run's parameters.

use std::ops::Deref;

use snet_net::{Call, Label, Labels, Module, Supply};

use super::expressions::typed;
use super::primitives::check_type;
use super::{Boxes, Fault};
use crate::record::{Field, Record, Value};

/// What is the same in every step of a run: the program's labels, and the parameters among them.
pub struct Constants {
    labels: Labels,
    pub parameters: Record,
}

impl Deref for Constants {
    type Target = Labels;

    fn deref(&self) -> &Labels {
        &self.labels
    }
}

impl Constants {
    /// Completes the given parameters with the defaults, and calls the makers.
    pub fn new(module: &Module, boxes: &Boxes, given: &Record) -> Result<Constants, Fault> {
        let mut constants = Constants { labels: module.labels.clone(), parameters: given.clone() };
        for parameter in &module.parameters {
            let label = &module.labels[parameter.label];
            let value = match parameter.supply {
                _ if constants.parameters.0.contains_key(label) => continue,
                Supply::Required => panic!("the parameter {label:?} is not given"),
                Supply::Number(number) => typed(number.bits(), number.ty()).into(),
                Supply::Text(text) => Value::Field(Field::string(text.bytes())),
                Supply::Made(call) => {
                    let made = constants.make(module, boxes, call)?;
                    constants.parameters.0.extend(made.0);
                    continue;
                }
            };
            constants.parameters.0.insert(label.clone(), value);
        }
        Ok(constants)
    }

    fn make(
        &self,
        module: &Module,
        boxes: &Boxes,
        Call { callee, site }: Call,
    ) -> Result<Record, Fault> {
        let decl = &module.boxes[callee];
        let emitted: Result<Vec<_>, _> =
            boxes.call(decl, self, &Record::default()).0.into_iter().collect();
        match emitted.as_deref() {
            Ok([made]) => {
                decl.outputs[0]
                    .iter()
                    .try_for_each(|&label| check_type(made, label, site, self))?;
                Ok(made.clone())
            }
            Ok(_) => Err(Fault::BoxFailed(site)),
            Err(fault) => Err(fault.at(site)),
        }
    }

    pub fn parameter(&self, label: Label) -> &Value {
        &self.parameters.0[&self[label]]
    }
}
