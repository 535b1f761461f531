//! The ports that carry a network's tags, and the Verilog names of everything that the user has named.

use snet_net::{Label, LabelKind, LabelSet, Labels, Module};

use crate::subset::{self, Refusal};

pub struct Interface {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// A value and its presence bit, on either side of a module.
#[derive(Clone)]
pub struct Port {
    /// `None` for the [origin](Interface::with_origin).
    pub label: Option<Label>,
    pub width: u32,
    value: String,
    presence: String,
}

/// A port that the module of a box must have.
pub struct BoxPort {
    pub name: String,
    pub width: u32,
    pub is_output: bool,
}

impl BoxPort {
    pub fn declaration(&self) -> String {
        let direction = if self.is_output { "output" } else { "input" };
        match self.width {
            1 => format!("{direction} {}", self.name),
            width => format!("{direction} [{}:0] {}", width - 1, self.name),
        }
    }
}

impl Interface {
    /// Fails with all that lies outside the hardware subset.
    pub fn of(module: &Module) -> Result<Interface, Vec<Refusal>> {
        subset::check(module)?;
        let inputs = module.inputs.iter().flat_map(LabelSet::iter).collect();
        let ports = |tags: &LabelSet| Port::all(tags, &module.labels);
        Ok(Interface { inputs: ports(&inputs), outputs: ports(&crate::outputs::tags(module)) })
    }

    /// Adds 64 bits that the outputs of a record inherit like a hidden tag. After a fault, the output shows
    /// those of the record that caused it. An input without them is refused, which lets a simulation end in a
    /// fault behind its last record.
    pub fn with_origin(mut self) -> Interface {
        let (value, presence) = ("_origin_value".into(), "_origin_present".into());
        let origin = Port { label: None, width: 64, value, presence };
        self.inputs.push(origin.clone());
        self.outputs.push(origin);
        self
    }
}

impl Port {
    /// A name in S-Net begins with a letter, so the long forms collide with no other port.
    fn of(label: Label, labels: &Labels) -> Port {
        let name = &labels[label].name;
        let is_taken = ["valid", "ready", "last"].contains(&&**name) || name.ends_with("_present");
        let long = |kind| (format!("_{kind}_{name}_value"), format!("_{kind}_{name}_present"));
        let (value, presence) = match labels[label].kind {
            LabelKind::BindingTag => long("btag"),
            _ if is_taken => long("tag"),
            _ => (name.clone(), format!("{name}_present")),
        };
        Port { label: Some(label), width: width(label, labels), value, presence }
    }

    /// Sorted by name.
    pub(crate) fn all(tags: &LabelSet, labels: &Labels) -> Vec<Port> {
        let mut tags = Vec::from_iter(tags.iter());
        tags.sort_by_key(|&tag| &labels[tag]);
        tags.into_iter().map(|tag| Port::of(tag, labels)).collect()
    }

    /// The side is `in` or `out`.
    pub fn value(&self, side: &str) -> String {
        format!("{side}_{}", self.value)
    }

    pub fn presence(&self, side: &str) -> String {
        format!("{side}_{}", self.presence)
    }
}

pub(crate) fn width(tag: Label, labels: &Labels) -> u32 {
    8 * labels.tag_type(tag).bytes()
}

pub fn parameter_name(parameter: Label, labels: &Labels) -> String {
    format!("param_{}", labels[parameter].name)
}

/// The name of a module as an escaped identifier, which equals the plain one but is never a keyword.
pub fn identifier(name: &str) -> String {
    format!("\\{name} ")
}
