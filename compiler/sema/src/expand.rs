//! Builds the [`Network`] from the top net down. Definitions that it does not reach go unchecked.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use snet_net::{
    BoxDecl, BoxId, Call, Cell, Concurrency, Label, LabelSet, Pattern, Site, SiteData, Table, Term,
};
use snet_syntax::ast::{self, Topology, TopologyKind};
use snet_syntax::{Code, Diagnostic, Span};

use crate::filter;
use crate::metadata::{self, Keys};
use crate::network::{Branch, Choice, Kind, Loop, Network, Node, NodeId, Primitive, Signed};
use crate::scope::{Body, DefId, Program};
use crate::signature::{intern, show_label};

/// Of components, labels and operations together.
const MAX_SIZE: usize = 500_000;
const MAX_DEPTH: usize = 2048;

pub struct Expander<'a> {
    pub program: &'a mut Program,
    pub size: usize,
    depth: usize,
    over_limit: bool,
    nodes: Table<NodeId, Node>,
    sites: Table<Site, SiteData>,
    boxes: Table<BoxId, BoxDecl>,
    symbols: BTreeMap<String, (BoxId, Span)>,
    /// The nets being expanded, outermost first.
    open: Vec<DefId>,
    /// Inside the innermost signature.
    mentioned: LabelSet,
}

/// Mistakes that leave the types intact are reported, and still give a network.
pub fn expand(program: &mut Program, top: DefId) -> Option<Network> {
    let definitions_are_sound = !program.diagnostics.has_errors();
    let def = program.defs[top].clone();
    let mut expander = Expander {
        program,
        size: 0,
        depth: 0,
        over_limit: false,
        nodes: Table::default(),
        sites: Table::default(),
        boxes: Table::default(),
        symbols: BTreeMap::new(),
        open: Vec::new(),
        mentioned: LabelSet::new(),
    };
    let site = expander.site(def.name.span);
    let root = expander.instance(top, def.name.span).filter(|_| definitions_are_sound)?;
    let Expander { nodes, sites, boxes, .. } = expander;
    let declared = matches!(def.body, Body::Net { signature: Some(_), .. });
    Some(Network { nodes, root, name: def.name.clone(), site, declared, sites, boxes })
}

impl Expander<'_> {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.program.diagnostics.push(diagnostic);
    }

    pub fn site(&mut self, span: Span) -> Site {
        let position = self.program.sources.position(span);
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        let file = position.path.display().to_string();
        self.sites.push(SiteData {
            file,
            line: narrow(position.line),
            column: narrow(position.column),
        })
    }

    pub fn label(&mut self, label: &ast::Label) -> Label {
        let label = intern(label, &mut self.program.labels);
        self.mentioned.insert(label);
        self.size += 1;
        label
    }

    pub fn record(&mut self, record: &ast::Record) -> LabelSet {
        self.size += 1;
        record.labels.iter().map(|label| self.label(label)).collect()
    }

    fn add(&mut self, kind: Kind, span: Span) -> NodeId {
        let runs = |id: &NodeId| self.nodes[*id].spontaneous;
        let spontaneous = match &kind {
            Kind::Primitive(primitive) => primitive.input.is_none(),
            Kind::Cell(_) | Kind::Star(_) | Kind::Split { .. } => false,
            Kind::Serial(parts) => parts.iter().any(runs),
            Kind::Choice(choice) => choice.branches.iter().any(|branch| runs(&branch.body)),
            Kind::Feedback(Loop { body, .. })
            | Kind::Signed(Signed { body, .. })
            | Kind::Ordered(body)
            | Kind::Place(_, body) => runs(body),
        };
        self.nodes.push(Node { kind, span, spontaneous })
    }

    fn topology(&mut self, topology: &Topology) -> Option<NodeId> {
        self.size += 1;
        if !self.over_limit && (self.size > MAX_SIZE || self.depth > MAX_DEPTH) {
            self.over_limit = true;
            let (message, note) = match self.size > MAX_SIZE {
                true => ("large", format!("{MAX_SIZE} components, labels and operations")),
                false => ("deep", format!("{MAX_DEPTH} levels of nets and combinators")),
            };
            let error = Diagnostic::error(Code::Limit, format!("the network is too {message}"))
                .at(self.program.defs[self.open[0]].name.span, "")
                .note(format!("each use of a net is a copy, and the limit is {note}"))
                .help("repeat a net with `*` or `!` instead of naming it many times");
            self.report(error);
        }
        if self.over_limit {
            return None;
        }
        self.depth += 1;
        let node = self.construct(topology);
        self.depth -= 1;
        node
    }

    fn construct(&mut self, &Topology { ref kind, span }: &Topology) -> Option<NodeId> {
        let (kind, ordered) = match kind {
            TopologyKind::Name(name) => {
                let def = self.program.resolve(name, span, self.open[self.open.len() - 1])?;
                return self.instance(def, span);
            }
            TopologyKind::Identity => {
                let none = LabelSet::new;
                let (term, input, outputs) = (Term::IDENTITY, Some(none()), vec![(none(), None)]);
                (Kind::Primitive(Primitive { term, input, needs: none(), outputs }), false)
            }
            TopologyKind::Filter(filter) => {
                (Kind::Primitive(filter::filter(self, filter, span)), false)
            }
            TopologyKind::Cell(patterns) => (Kind::Cell(self.cell(patterns, span)?), false),
            TopologyKind::Serial(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.topology(part)).collect();
                (Kind::Serial(parts.into_iter().collect::<Option<_>>()?), false)
            }
            TopologyKind::Choice { branches, ordered } => {
                let branches: Vec<_> = branches.iter().map(|branch| self.branch(branch)).collect();
                let branches = branches.into_iter().collect::<Option<_>>()?;
                let choice = Choice { branches, routes: OnceCell::new(), site: self.site(span) };
                (Kind::Choice(choice), *ordered)
            }
            TopologyKind::Star { body, exits, ordered } => {
                (Kind::Star(self.repeat(body, exits, span)?), *ordered)
            }
            TopologyKind::Feedback { body, patterns } => {
                (Kind::Feedback(self.repeat(body, patterns, span)?), false)
            }
            TopologyKind::Split { body, tag, ordered, placed } => {
                let (body, tag, site) = (self.topology(body)?, self.label(tag), self.site(span));
                (Kind::Split { body, tag, placed: *placed, site }, *ordered)
            }
            TopologyKind::Place { body, rank } => (Kind::Place(*rank, self.topology(body)?), false),
        };
        let node = self.add(kind, span);
        Some(if ordered { self.add(Kind::Ordered(node), span) } else { node })
    }

    fn branch(&mut self, branch: &ast::Branch) -> Option<Branch> {
        let only = branch.only.as_ref().map(|only| only.iter().map(|r| self.record(r)).collect());
        Some(Branch { body: self.topology(&branch.body)?, only, span: branch.body.span })
    }

    fn patterns(&mut self, patterns: &[ast::Pattern]) -> Vec<Pattern> {
        patterns.iter().map(|pattern| filter::pattern(self, pattern)).collect()
    }

    fn repeat(&mut self, body: &Topology, patterns: &[ast::Pattern], span: Span) -> Option<Loop> {
        let (body, patterns) = (self.topology(body), self.patterns(patterns));
        Some(Loop { body: body?, patterns, site: self.site(span) })
    }

    fn cell(&mut self, patterns: &[ast::Pattern], span: Span) -> Option<Cell> {
        if let Some(surplus) = patterns.get(Cell::MAX_PATTERNS) {
            let error = Diagnostic::error(Code::Limit, "the synchrocell has too many patterns")
                .at(surplus.record.span, format!("more than {}", Cell::MAX_PATTERNS))
                .help("join the records in two steps");
            self.report(error);
            return None;
        }
        Some(Cell { patterns: self.patterns(patterns), merges: false, site: self.site(span) })
    }

    fn instance(&mut self, id: DefId, span: Span) -> Option<NodeId> {
        self.program.used.insert(id);
        let def = self.program.defs[id].clone();
        let (topology, signature) = match &def.body {
            Body::Box { def, keys } => return Some(self.call(def, keys, span)),
            Body::Net { topology, signature, .. } => (topology, signature),
        };
        if let Some(first) = self.open.iter().position(|&open| open == id) {
            let cycle = self.open[first..].iter().chain([&id]);
            let names: Vec<_> = cycle.map(|&id| self.program.defs[id].name.text.as_str()).collect();
            let error = Diagnostic::error(Code::Cycle, format!("`{}` uses itself", def.name.text))
                .at(span, "")
                .note(format!("the cycle is {}", names.join(" -> ")))
                .help("nets cannot be recursive; repeat one with `*` or `\\`");
            self.report(error);
            return None;
        }
        let outer = signature.as_ref().map(|_| std::mem::take(&mut self.mentioned));
        self.open.push(id);
        let body = self.topology(topology);
        self.open.pop();
        let Some((signature, outer)) = signature.clone().zip(outer) else { return body };
        let visible = signature.visible();
        let hidden = &(&self.mentioned - &visible) - self.program.labels.binding();
        self.mentioned = &(&self.mentioned | &visible) | &outer;
        self.size += signature.mappings.len();
        let signed = Signed { name: def.name.clone(), signature, hidden, body: body? };
        Some(self.add(Kind::Signed(signed), span))
    }

    fn call(&mut self, def: &ast::BoxDef, keys: &Keys, span: Span) -> NodeId {
        let call = Call { callee: self.declare(def, keys), site: self.site(span) };
        let input = def.input.as_ref().map(|input| self.record(input));
        let marked = def.input.iter().flat_map(|input| &input.labels).filter(|label| label.passes);
        let passing: LabelSet = marked.map(|label| self.label(label)).collect();
        let outputs = def.outputs.iter().map(|o| (&self.record(o) | &passing, Some(o.span)));
        let outputs = outputs.collect();
        let needs = input.clone().unwrap_or_default();
        self.add(Kind::Primitive(Primitive { term: Term::Call(call), input, needs, outputs }), span)
    }

    /// Files may share a box, as it is one C function, if they agree on its signature.
    fn declare(&mut self, def: &ast::BoxDef, keys: &Keys) -> BoxId {
        let name = &def.name;
        let known = self.symbols.get(&name.text).copied();
        if let Some((id, _)) = known.filter(|&(_, span)| span == name.span) {
            return id;
        }
        let input = def.input.as_ref().map(|input| self.arguments(input));
        let outputs: Vec<_> = def.outputs.iter().map(|output| self.arguments(output)).collect();
        let concurrency = metadata::check_interface(name, keys)
            .and_then(|()| metadata::concurrency(keys))
            .unwrap_or_else(|error| {
                self.report(error);
                Concurrency::Unlimited
            });
        if let Some((id, first)) = known {
            let earlier = &self.boxes[id];
            if (&earlier.input, &earlier.outputs, earlier.concurrency)
                != (&input, &outputs, concurrency)
            {
                let message = format!("two different boxes are called `{}`", name.text);
                let error = Diagnostic::error(Code::Duplicate, message)
                    .at(name.span, "")
                    .at(first, "the other one")
                    .help("a box's name is its C symbol: rename one, or declare both alike");
                self.report(error);
            }
            return id;
        }
        let site = self.site(name.span);
        let decl = BoxDecl { name: name.text.clone(), input, outputs, concurrency, interface: Default::default(), site };
        let id = self.boxes.push(decl);
        self.symbols.insert(name.text.clone(), (id, name.span));
        self.warn_of_marks(def);
        id
    }

    fn warn_of_marks(&mut self, def: &ast::BoxDef) {
        for label in def.input.iter().flat_map(|input| &input.labels).filter(|label| label.passes) {
            let emits = |output: &ast::Record| {
                output.labels.iter().any(|l| l.name == label.name && l.kind == label.kind)
            };
            if !def.outputs.iter().all(emits) {
                let message = format!("`{}` does not pass through the box", label.name);
                let warning = Diagnostic::warning(Code::Signature, message)
                    .at(label.span, "the mark `=` only affects type inference")
                    .help("list the label in every output, and let the box emit it");
                self.report(warning);
            }
        }
    }

    fn arguments(&mut self, record: &ast::Record) -> Vec<Label> {
        let labels: Vec<_> = record.labels.iter().map(|label| self.label(label)).collect();
        let mut seen = LabelSet::new();
        for (&label, written) in labels.iter().zip(&record.labels) {
            if seen.contains(label) {
                let shown = show_label(label, &self.program.labels);
                let error =
                    Diagnostic::error(Code::Duplicate, format!("`{shown}` is listed twice"));
                self.report(error.at(written.span, "").help("a record has each label once"));
            }
            seen.insert(label);
        }
        labels
    }
}
