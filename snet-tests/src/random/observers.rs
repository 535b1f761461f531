//! What observers must report.

use std::collections::{BTreeMap, BTreeSet};

use snet_net::{Detail, LabelData, LabelKind, Module, Observer, Site, Term};

use super::oracle::difference;
use crate::interpreter::Run;
use crate::record::{Field, Record, Value};

/// The file that all observers append to, in the host's working directory.
pub const FILE: &str = "observed.xml";

pub struct Message {
    /// The observer's position and side.
    origin: String,
    /// Each label, with its value if that is shown.
    items: Vec<(LabelData, Option<String>)>,
}

/// The messages of one run of the interpreter.
pub struct Observed {
    pub messages: Vec<Message>,
    /// For each origin, the labels that a signature hid from it in some record. A runtime's
    /// observers may show hidden labels, so these are not compared.
    hidden: BTreeMap<String, BTreeSet<LabelData>>,
}

impl Observed {
    pub fn of_run(module: &Module, run: &Run) -> Observed {
        let mut observers = BTreeMap::new();
        collect(&module.body, &mut observers);
        let mut observed = Observed { messages: Vec::new(), hidden: BTreeMap::new() };
        for ((site, record), frames) in run.observed.iter().zip(&run.observed_hidden) {
            let message = Message::about(record, observers[site]);
            let hidden = observed.hidden.entry(message.origin.clone()).or_default();
            hidden.extend(frames.iter().flat_map(|frame| frame.0.keys().cloned()));
            observed.messages.push(message);
        }
        observed
    }

    /// Compares the multisets.
    pub fn judge(&self, found: &[Message]) -> Result<(), String> {
        let [expected, found] = [&self.messages[..], found]
            .map(|all| Vec::from_iter(all.iter().map(|it| self.line(it))));
        match difference(expected.iter().map(String::as_str), found.iter().map(String::as_str)) {
            Some(difference) => Err(format!("the observers' messages differ: {difference}")),
            None => Ok(()),
        }
    }

    /// The part of a message that is compared, such as `fan0 before {<t=1>, f}`.
    fn line(&self, Message { origin, items }: &Message) -> String {
        let hidden = self.hidden.get(origin);
        let shown = items.iter().filter(|(label, _)| !hidden.is_some_and(|it| it.contains(label)));
        let item = |(LabelData { name, kind }, value): &(_, Option<String>)| {
            let text =
                value.as_ref().map_or_else(|| name.clone(), |value| format!("{name}={value}"));
            match kind {
                LabelKind::Field => text,
                LabelKind::Tag => format!("<{text}>"),
                LabelKind::BindingTag => format!("<#{text}>"),
            }
        };
        let mut items: Vec<_> = shown.map(item).collect();
        items.sort_unstable();
        format!("{origin} {{{}}}", items.join(", "))
    }
}

fn collect<'m>(term: &'m Term, observers: &mut BTreeMap<Site, &'m Observer>) {
    if let Term::Observe(observer) = term {
        observers.insert(observer.site, observer);
    }
    term.operands().iter().for_each(|operand| collect(operand, observers));
}

impl Message {
    fn about(record: &Record, Observer { position, side, detail, .. }: &Observer) -> Message {
        let shown = |value: &Value| match value {
            Value::Tag(value) if *detail != Detail::Labels => Some(value.to_string()),
            Value::Double(bits) if *detail != Detail::Labels => {
                Some(crate::record::show_double(*bits))
            }
            Value::Field(field) if *detail == Detail::AllValues => Some(field.to_string()),
            _ => None,
        };
        let items = record.0.iter().map(|(label, value)| (label.clone(), shown(value)));
        Message { origin: format!("{position} {}", side.name()), items: items.collect() }
    }

    /// Reads the observers' file.
    pub fn parse_all(xml: &str) -> Result<Vec<Message>, String> {
        let texts = xml.trim_end().split_terminator("</observer>");
        texts
            .map(|text| Message::parse(text).ok_or_else(|| format!("not a message: {text}")))
            .collect()
    }

    fn parse(text: &str) -> Option<Message> {
        let (head, record) = text.split_once("<record")?;
        let mut items = Vec::new();
        for element in record.split('<').skip(1).filter(|element| !element.starts_with('/')) {
            let (start, content) = element.split_once('>')?;
            let kind = match start.split(' ').next()? {
                "field" => LabelKind::Field,
                "tag" => LabelKind::Tag,
                "btag" => LabelKind::BindingTag,
                _ => return None,
            };
            let label = LabelData { name: attribute(start, "label")?.to_owned(), kind };
            let value =
                Field::from_xml_string(content).map_or(content.to_owned(), |it| it.to_string());
            items.push((label, (!start.ends_with('/')).then_some(value)));
        }
        let origin = format!("{} {}", attribute(head, "position")?, attribute(head, "type")?);
        Some(Message { origin, items })
    }
}

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!(" {name}=\""))?.1.split('"').next()
}
