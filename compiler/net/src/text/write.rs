//! Printing the shared pieces.

use std::collections::BTreeMap;

use super::{UNARY, binary_ops};
use crate::{
    BinaryOp, BoxDecl, Call, Cell, Concurrency, Destination, Exprs, Filter, Id, Interface, Label,
    LabelSet, LabelType, Module, Number, Observer, Op, Output, Parameter, Pattern, Read, Reduction,
    Route, Seed, Site, Source, Supply, Text, Value,
};

/// How deep operations nest in one line.
const MAX_INLINE_DEPTH: usize = 5;

/// Turns the pieces of one module into text.
pub struct Writer<'a> {
    module: &'a Module,
    boxes_named: BTreeMap<&'a str, usize>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut boxes_named = BTreeMap::new();
        for decl in module.boxes.values() {
            *boxes_named.entry(decl.name.as_str()).or_default() += 1;
        }
        Writer { module, boxes_named }
    }

    /// The lines with which a text of this dialect begins.
    pub fn declarations(&self, dialect: &str) -> String {
        let module = self.module;
        let mut text = format!("{dialect} {}\n", name(&module.name));
        text += &format!("labels {}\n", self.labels(module.labels.table().iter().map(|l| l.0)));
        for (label, ty) in module.labels.declared() {
            let ty = if let LabelType::Tag(ty) = ty {
                ty.name().into()
            } else {
                quoted(&ty.to_string())
            };
            text += &format!("type {} {ty}\n", self.label(label));
        }
        for (site, data) in module.sites.iter() {
            let file = quoted(&data.file);
            text += &format!("site {} {file}:{}:{}\n", self.site(site), data.line, data.column);
        }
        text.extend(module.boxes.values().map(|decl| self.box_declaration(decl)));
        text.extend(module.parameters.iter().map(|it| self.parameter_declaration(it)));
        let crate::Streams { from, to, columns } = &module.streams;
        for (key, format) in [("from", from), ("to", to)] {
            text.extend(format.map(|format| format!("{key} {}\n", quoted(&format.to_string()))));
        }
        if !columns.is_empty() {
            text += &format!("columns {}\n", self.labels(columns.iter().copied()));
        }
        let declared = if module.declared { " declared" } else { "" };
        let inputs = commas(module.inputs.iter().map(|input| self.label_set(input)));
        text + &format!("input {}{declared} [{inputs}]\n", self.site(module.site))
    }

    fn box_declaration(&self, decl: &BoxDecl) -> String {
        let tuple = |labels: &Vec<Label>| self.labels(labels.iter().copied());
        let input = decl.input.as_ref().map(|input| tuple(input) + " ").unwrap_or_default();
        let outputs = commas(decl.outputs.iter().map(tuple));
        let cap = match decl.concurrency {
            Concurrency::Unlimited => String::new(),
            Concurrency::Capped(calls) => format!(" capped {calls}"),
            Concurrency::Exclusive => " exclusive".to_owned(),
        };
        let interface = match decl.interface {
            Interface::C4SNet => "",
            Interface::Raw => " raw",
            Interface::Sac => " sac",
        };
        let replaceable = if decl.is_replaceable { " replaceable" } else { "" };
        let others = commas(decl.alternatives.iter().map(|&it| self.callee(it)));
        let others = if others.is_empty() { others } else { format!(" alternatives [{others}]") };
        let (name, site) = (name(&decl.name), self.site(decl.site));
        let taken =
            commas(decl.parameters.iter().map(|&(at, it)| format!("{at}: {}", self.label(it))));
        let taken = if taken.is_empty() { taken } else { format!(" params [{taken}]") };
        format!(
            "box {name} {site} {input}-> [{outputs}]{cap}{interface}{taken}{replaceable}{others}\n"
        )
    }

    fn parameter_declaration(&self, parameter: &Parameter) -> String {
        let supply = match parameter.supply {
            Supply::Required => String::new(),
            Supply::Number(it) => format!(" = {}", number(it)),
            Supply::Text(it) => format!(" = {}", text(it)),
            Supply::Made(call) => format!(" = call {}", self.call(call)),
        };
        format!("param {} {}{supply}\n", self.label(parameter.label), self.site(parameter.site))
    }

    fn parameter(&self, label: Label) -> String {
        format!("param({})", self.label(label))
    }

    pub fn site(&self, site: Site) -> String {
        format!("@{}", site.0)
    }

    pub fn label(&self, label: Label) -> String {
        self.module.labels.spell(label)
    }

    pub fn labels(&self, labels: impl IntoIterator<Item = Label>) -> String {
        format!("({})", commas(labels.into_iter().map(|label| self.label(label))))
    }

    pub fn label_set(&self, labels: &LabelSet) -> String {
        format!("{{{}}}", commas(labels.iter().map(|label| self.label(label))))
    }

    fn callee(&self, id: crate::BoxId) -> String {
        let callee = self.module.boxes[id].name.as_str();
        match self.boxes_named[callee] {
            1 => name(callee).to_string(),
            _ => format!("#{}", id.0),
        }
    }

    pub fn call(&self, call: Call) -> String {
        format!("{} {}", self.callee(call.callee), self.site(call.site))
    }

    pub fn cell(&self, cell: &Cell) -> String {
        let merges = if cell.merges { " merges" } else { "" };
        format!("{}{merges} {}", self.site(cell.site), self.patterns(&cell.patterns))
    }

    pub fn observer(&self, observer: &Observer) -> String {
        let mut words = vec![self.site(observer.site), observer.side.name().to_owned()];
        words.extend([name(&observer.position), observer.detail.name().to_owned()]);
        words.extend(observer.code.as_ref().map(|code| format!("code {}", quoted(code))));
        words.extend(observer.interactive.then(|| "interactive".to_owned()));
        words.push(match &observer.destination {
            Destination::File(path) => format!("file {}", quoted(path)),
            Destination::Tcp { address, port } => format!("tcp {} {port}", quoted(address)),
            Destination::Log => "log".to_owned(),
        });
        words.join(" ")
    }

    pub fn patterns(&self, patterns: &[Pattern]) -> String {
        format!("[{}]", commas(patterns.iter().map(|pattern| self.pattern(pattern))))
    }

    pub fn pattern(&self, pattern: &Pattern) -> String {
        let labels = self.label_set(&pattern.labels);
        let Some(guard) = &pattern.guard else { return labels };
        let values = Values::new(self, &guard.exprs, &[guard.holds]);
        let definitions: String = values.definitions().map(|line| line + " ").collect();
        format!("{labels} if {definitions}{}", values.value(guard.holds))
    }

    pub fn seed(&self, seed: &Seed, indent: &str) -> String {
        match seed {
            Seed::Values(filter) => format!("from {}", self.filter(filter, indent)),
            Seed::Call(call) => format!("from call {}", self.call(*call)),
        }
    }

    pub fn reduction(&self, (label, op): Reduction) -> String {
        let name = binary_ops(Site(0)).into_iter().find(|named| Some(named.1) == op);
        self.label(label) + &name.map(|(name, _)| format!(" = {name}")).unwrap_or_default()
    }

    pub fn routes(&self, routes: &[Route]) -> String {
        let route =
            |route: &Route| format!("{} -> {}", self.label_set(&route.labels), route.branch);
        format!("[{}]", commas(routes.iter().map(route)))
    }

    /// Several lines, of which all but the first begin with `indent`.
    pub fn filter(&self, filter: &Filter, indent: &str) -> String {
        let values = Values::new(self, &filter.exprs, &filter.roots().collect::<Vec<_>>());
        let cases = filter.cases.iter().map(|case| {
            let guard = case.guard.map(|guard| format!("if {} ", values.value(guard)));
            let outputs = commas(case.outputs.iter().map(|output| values.output(output)));
            format!("{}emit [{outputs}]", guard.unwrap_or_default())
        });
        let mut text: String = filter.sites.iter().map(|&site| self.site(site) + " ").collect();
        text += "{\n";
        text.extend(values.definitions().chain(cases).map(|line| format!("{indent}  {line}\n")));
        text + indent + "}"
    }

    fn read(&self, read: Read) -> String {
        self.label(read.label) + &read.check.map(|site| self.site(site)).unwrap_or_default()
    }
}

/// Prints operations as nested calls. A value is written inside its only user, without a name, only
/// if parsing the text would give it the same number again. Going through the values backwards,
/// that is so for the last operand which has not been placed yet.
struct Values<'a> {
    writer: &'a Writer<'a>,
    exprs: &'a Exprs,
    is_inlined: Vec<bool>,
}

impl<'a> Values<'a> {
    /// `roots` are the uses that follow the definitions, in the order of the text.
    fn new(writer: &'a Writer, exprs: &'a Exprs, roots: &[Value]) -> Self {
        let mut uses = vec![0; exprs.len()];
        for value in exprs.values().flat_map(|op| op.operands()).chain(roots.iter().copied()) {
            uses[value.index()] += 1;
        }
        let mut is_inlined = vec![false; exprs.len()];
        let mut pending: Vec<_> = roots.iter().map(|&root| (root, 1)).collect();
        for (value, op) in exprs.iter().rev() {
            let (once, is_leaf) = (uses[value.index()] == 1, op.operands().next().is_none());
            let user = std::iter::from_fn(|| pending.pop()).find(|&(used, depth)| {
                used == value && once && (is_leaf || depth < MAX_INLINE_DEPTH)
            });
            is_inlined[value.index()] = user.is_some();
            let depth = user.map_or(0, |(_, depth)| depth) + 1;
            pending.extend(op.operands().map(|operand| (operand, depth)));
        }
        Values { writer, exprs, is_inlined }
    }

    fn definitions(&self) -> impl Iterator<Item = String> {
        let named = self.exprs.iter().filter(|(value, _)| !self.is_inlined[value.index()]);
        named.map(|(value, &op)| format!("%{} = {}", value.0, self.operation(op)))
    }

    fn value(&self, value: Value) -> String {
        match self.is_inlined[value.index()] {
            true => self.operation(self.exprs[value]),
            false => format!("%{}", value.0),
        }
    }

    fn operation(&self, op: Op) -> String {
        fn name_of<T: PartialEq>(names: &[(&str, T)], op: T) -> String {
            names.iter().find(|named| named.1 == op).expect("each operation has a name").0.into()
        }
        let name = match op {
            Op::Const(constant) => return number(constant),
            Op::Parameter(label, _) => return self.writer.parameter(label),
            Op::ParameterIs(label, it) => {
                return format!("is({}, {})", self.writer.parameter(label), text(it));
            }
            Op::Tag(read, _) => return self.writer.read(read),
            Op::IsText(read, it) => return format!("is({}, {})", self.writer.read(read), text(it)),
            Op::Unary(op, _) => name_of(&UNARY, op),
            Op::Binary(op @ (BinaryOp::Div(site) | BinaryOp::Rem(site)), ..) => {
                name_of(&binary_ops(site), op) + &self.writer.site(site)
            }
            Op::Binary(op, ..) => name_of(&binary_ops(Site(0)), op),
            Op::Select(..) => "select".to_owned(),
        };
        format!("{name}({})", commas(op.operands().map(|operand| self.value(operand))))
    }

    fn output(&self, output: &Output) -> String {
        let set = |label, value: String| format!("{} = {value}", self.writer.label(label));
        let drops = output.drop.iter().map(|label| format!("-{}", self.writer.label(label)));
        let tags = output.tags.iter().map(|&(label, value)| set(label, self.value(value)));
        let source = |source: Source| match source {
            Source::Label(read) => self.writer.read(read),
            Source::Checked(read, site) => {
                format!("{} checked {}", self.writer.read(read), self.writer.site(site))
            }
            Source::Text(it) => text(it),
            Source::Parameter(label, None) => self.writer.parameter(label),
            Source::Parameter(label, Some(site)) => {
                format!("{} checked {}", self.writer.parameter(label), self.writer.site(site))
            }
        };
        let fields = output.fields.iter().map(|&(label, it)| set(label, source(it)));
        format!("{{{}}}", commas(drops.chain(tags).chain(fields)))
    }
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn number(number: Number) -> String {
    if let Number::Long(long) = number { format!("{long}L") } else { number.to_string() }
}

fn name(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word { text.to_owned() } else { quoted(text) }
}

/// In quotes if it is printable ASCII, and else in hexadecimal.
fn text(text: Text) -> String {
    match str::from_utf8(text.bytes()) {
        Ok(plain) if plain.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => quoted(plain),
        _ => format!("x\"{}\"", String::from_iter(text.bytes().iter().map(|b| format!("{b:02x}")))),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
