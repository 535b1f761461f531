//! Which metadata keys apply to which box or net.

use std::collections::BTreeMap;
use std::rc::Rc;

use snet_net::{Concurrency, Interface};
use snet_syntax::ast::{Element, Name};
use snet_syntax::{Code, Diagnostic, Diagnostics, Span};

/// Each key's value, and where it is set.
pub type Keys = BTreeMap<String, (String, Span)>;

/// The metadata in force at one point of the source. Every net starts from a copy.
#[derive(Clone, Default)]
pub struct Metadata {
    defaults: Rc<Keys>,
    box_defaults: Rc<Keys>,
    net_defaults: Rc<Keys>,
    /// Box names are unique, so these hold in nested nets too.
    boxes: Rc<BTreeMap<String, Keys>>,
    nets: Rc<BTreeMap<String, Vec<Element>>>,
}

impl Metadata {
    pub fn add(&mut self, elements: Vec<Element>, diagnostics: &mut Diagnostics) {
        for element in elements {
            let keys = match (element.tag.text.as_str(), element.name) {
                ("default", _) => Rc::make_mut(&mut self.defaults),
                ("boxdefault", _) => Rc::make_mut(&mut self.box_defaults),
                ("netdefault", _) => Rc::make_mut(&mut self.net_defaults),
                ("box", Some(name)) => Rc::make_mut(&mut self.boxes).entry(name).or_default(),
                ("net", Some(name)) => {
                    Rc::make_mut(&mut self.nets).entry(name).or_default().extend(element.children);
                    continue;
                }
                (tag @ ("box" | "net"), None) => {
                    let error = Diagnostic::error(Code::Metadata, format!("`<{tag}>` has no name"));
                    let help = format!("write `<{tag} name=\"...\">`, or `<{tag}default>` for all");
                    diagnostics.push(error.at(element.tag.span, "").help(help));
                    continue;
                }
                // A net's own keys, which `of_net` reads.
                _ => continue,
            };
            keys.extend(element.children.iter().map(entry));
        }
    }

    /// What is in force at the start of a net's body.
    pub fn inside(&self, net: &str, diagnostics: &mut Diagnostics) -> Metadata {
        let mut inner = Metadata { nets: Rc::default(), ..self.clone() };
        inner.add(self.nets.get(net).cloned().unwrap_or_default(), diagnostics);
        inner
    }

    pub fn of_box(&self, name: &str) -> Keys {
        let layers = [Some(&*self.defaults), Some(&*self.box_defaults), self.boxes.get(name)];
        layers.into_iter().flatten().flatten().map(|(k, v)| (k.clone(), v.clone())).collect()
    }

    pub fn of_net(&self, name: &str) -> Keys {
        let defaults = self.defaults.iter().chain(&*self.net_defaults);
        let own = self.nets.get(name).into_iter().flatten().map(entry);
        defaults.map(|(k, v)| (k.clone(), v.clone())).chain(own).collect()
    }
}

fn entry(key: &Element) -> (String, (String, Span)) {
    (key.tag.text.clone(), (key.value.clone(), key.tag.span))
}

pub fn interface(name: &Name, keys: &Keys, default: Interface) -> Result<Interface, Diagnostic> {
    let Some((interface, span)) = keys.get("interface") else { return Ok(default) };
    let error = match interface.as_str() {
        "C4SNet" => return Ok(Interface::C4SNet),
        "raw" => return Ok(Interface::Raw),
        "SAC4SNet" => Diagnostic::error(Code::Unsupported, "SAC4SNet boxes are not supported")
            .note("they need the run-time libraries of the SaC compiler"),
        _ => Diagnostic::error(Code::Metadata, format!("unknown box interface `{interface}`")),
    };
    Err(error
        .at(*span, "")
        .at(name.span, "it applies to this box")
        .help("write the box in C, and set the interface to C4SNet or raw"))
}

pub fn concurrency(keys: &Keys) -> Result<Concurrency, Diagnostic> {
    let Some((value, span)) = keys.get("concurrency") else { return Ok(Concurrency::Unlimited) };
    value.trim().parse().ok().filter(|&calls| calls > 0).map(Concurrency::Capped).ok_or_else(|| {
        Diagnostic::error(Code::Metadata, format!("`{value}` is not a number of calls"))
            .at(*span, "")
            .help("write a positive number, like `<concurrency value=\"1\"/>`")
    })
}
