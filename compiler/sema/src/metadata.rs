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
    /// The keys of named boxes. Box names are unique in a file, so these hold in nested nets too.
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
    Interface::named(interface).ok_or_else(|| {
        Diagnostic::error(Code::Metadata, format!("unknown box interface `{interface}`"))
            .at(*span, "")
            .at(name.span, "it applies to this box")
            .help("the interfaces are C4SNet, raw and SAC4SNet")
    })
}

/// Where a box with the interface `SAC4SNet` has its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SacFunction {
    /// `None` if the metadata does not say.
    pub module: Option<String>,
    pub name: String,
    /// The metadata has a `SACdefaultmap`.
    pub names_cores: bool,
}

pub fn sac_function(box_name: &str, keys: &Keys) -> SacFunction {
    let value = |key| keys.get(key).map(|(value, _): &(String, Span)| value.trim().to_owned());
    SacFunction {
        module: value("SACmodule"),
        name: value("SACboxfun").unwrap_or_else(|| box_name.to_owned()),
        names_cores: keys.contains_key("SACdefaultmap"),
    }
}

/// The functions that compute the same as a box's own. Each has the key's position.
pub fn alternatives(keys: &Keys) -> Result<Vec<Name>, Diagnostic> {
    let Some((value, span)) = keys.get("alternatives") else { return Ok(Vec::new()) };
    let name = |text: &str| {
        let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !text.contains("__");
        is_name.then(|| Name { text: text.to_owned(), span: *span }).ok_or_else(|| {
            Diagnostic::error(Code::Metadata, format!("`{text}` is not a name that a box could have"))
                .at(*span, "")
                .help("list functions with commas between, like `<alternatives value=\"f_fast,f_small\"/>`")
        })
    };
    value.split(',').map(str::trim).map(name).collect()
}

pub fn concurrency(keys: &Keys) -> Result<Concurrency, Diagnostic> {
    let Some((value, span)) = keys.get("concurrency") else { return Ok(Concurrency::Unlimited) };
    value.trim().parse().ok().filter(|&calls| calls > 0).map(Concurrency::Capped).ok_or_else(|| {
        Diagnostic::error(Code::Metadata, format!("`{value}` is not a number of calls"))
            .at(*span, "")
            .help("write a positive number, like `<concurrency value=\"1\"/>`")
    })
}
