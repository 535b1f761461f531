//! Builds the [`Network`] from the top net down. Definitions that it does not reach go unchecked.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use snet_net::{BoxDecl, BoxId, Cell, Id, Label, LabelSet, Pattern, Site, SiteData, Table, Term};
use snet_syntax::ast::{self, Topology, TopologyKind};
use snet_syntax::{Code, Diagnostic, Span};

use crate::filter;
use crate::generic::{Given, Open};
use crate::network::{Branch, Choice, Kind, Loop, Network, Node, NodeId, Primitive, Signed};
use crate::scope::{Body, DefId, Definition, Program};
use crate::trail::Trail;

/// The limit on components, labels and operations together.
const MAX_SIZE: usize = 500_000;
/// The limit on components alone. Each may become a function, which costs more than an operation.
const MAX_COMPONENTS: usize = 50_000;
const MAX_DEPTH: usize = 2048;

pub struct Expander<'a> {
    pub program: &'a mut Program,
    pub size: usize,
    depth: usize,
    over_limit: bool,
    pub nodes: Table<NodeId, Node>,
    sites: Table<Site, SiteData>,
    pub boxes: Table<BoxId, BoxDecl>,
    pub symbols: BTreeMap<String, (BoxId, Span)>,
    /// The uses that the text being expanded is written in, outermost first.
    pub open: Vec<Open>,
    pub trail: Trail,
    /// The labels that have been mentioned inside the innermost net with a signature.
    mentioned: LabelSet,
    merging_cells: usize,
    replacement: Option<Replacement>,
    replaced: Replaced,
}

/// Makes the uses of the definition `of` expand to the definition `with`, for
/// `snetc check --replace`.
#[derive(Clone, Copy)]
pub struct Replacement {
    pub of: DefId,
    /// The uses inside this definition are left alone.
    pub outside: DefId,
    pub with: DefId,
}

/// The nodes of each use that was replaced. The last node of a range is its root.
pub type Replaced = Vec<RangeInclusive<NodeId>>;

/// Expands the top net. Errors that leave the types intact are reported, and still give a network.
pub fn expand(program: &mut Program, top: DefId) -> Option<Network> {
    expand_replacing(program, top, None).map(|(network, _)| network)
}

pub fn expand_replacing(
    program: &mut Program,
    top: DefId,
    replacement: Option<Replacement>,
) -> Option<(Network, Replaced)> {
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
        trail: Trail::default(),
        mentioned: LabelSet::new(),
        merging_cells: 0,
        replacement,
        replaced: Replaced::new(),
    };
    let site = expander.site(def.name.span);
    let root = expander.instance(top, &[], def.name.span).filter(|_| definitions_are_sound)?;
    let parameters = expander.parameters(top);
    expander.place_folds(root);
    let Expander { nodes, sites, boxes, replaced, .. } = expander;
    let declared = matches!(def.body, Body::Net { signature: Some(_), .. });
    let (name, parts) = (def.name.clone(), Default::default());
    Some((Network { nodes, root, name, site, declared, sites, boxes, parameters, parts }, replaced))
}

impl Expander<'_> {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.program.diagnostics.push(self.trail.explain(diagnostic));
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
        let label = self.substituted(label);
        if !self.program.parameters.contains(label) {
            self.mentioned.insert(label);
        }
        self.size += 1;
        label
    }

    /// The labels without the parameters, which play no part in matching.
    pub fn record(&mut self, record: &ast::Record) -> LabelSet {
        self.size += 1;
        let labels: LabelSet = record.labels.iter().map(|label| self.label(label)).collect();
        &labels - &self.program.parameters.labels
    }

    pub fn add(&mut self, kind: Kind, span: Span) -> NodeId {
        let runs = |id: &NodeId| self.nodes[*id].spontaneous;
        let spontaneous = match &kind {
            Kind::Primitive(primitive) => primitive.input.is_none(),
            Kind::Cell(_) | Kind::Star(_) | Kind::Split { .. } | Kind::Fold(_) => false,
            Kind::Serial(parts) => parts.iter().any(runs),
            Kind::Choice(choice) => choice.branches.iter().any(|branch| runs(&branch.body)),
            Kind::Feedback(Loop { body, .. })
            | Kind::Signed(Signed { body, .. })
            | Kind::Ordered(body)
            | Kind::Place(_, body) => runs(body),
        };
        self.nodes.push(Node {
            kind,
            span,
            trail: self.trail.clone(),
            spontaneous,
            observers: Vec::new(),
        })
    }

    /// If the network exceeds a limit: the adjective for the message, and a description of the
    /// limit.
    fn excess(&self) -> Option<(&'static str, String)> {
        if self.nodes.len() > MAX_COMPONENTS {
            Some(("large", format!("{MAX_COMPONENTS} components and combinators")))
        } else if self.size > MAX_SIZE {
            Some(("large", format!("{MAX_SIZE} components, labels and operations")))
        } else if self.depth > MAX_DEPTH {
            Some(("deep", format!("{MAX_DEPTH} levels of nets and combinators")))
        } else {
            None
        }
    }

    pub fn topology(&mut self, topology: &Topology) -> Option<NodeId> {
        self.size += 1;
        if !self.over_limit
            && let Some((message, note)) = self.excess()
        {
            self.over_limit = true;
            let error = Diagnostic::error(Code::Limit, format!("the network is too {message}"))
                .at(self.program.defs[self.open[0].def].name.span, "")
                .note(format!("each use of a net is a copy, and the limit is {note}"))
                .help("repeat a net with `*` or `!` instead of naming it many times");
            self.program.diagnostics.push(error);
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
                if let Some(formal) = self.program.argument_named(name, self.user()) {
                    return self.connect_argument(formal, span);
                }
                let def = self.program.resolve(name, span, self.user())?;
                return self.instance(def, &[], span);
            }
            TopologyKind::Generic { name, arguments } => {
                let def = self.generic_net(name)?;
                return self.instance(def, arguments, span);
            }
            TopologyKind::Identity => {
                let none = LabelSet::new;
                let (term, input, outputs) = (Term::IDENTITY, Some(none()), vec![(none(), None)]);
                let identity = Primitive { term, input, needs: none(), outputs, monitor: false };
                (Kind::Primitive(identity), false)
            }
            TopologyKind::Filter(filter) => {
                (Kind::Primitive(filter::filter(self, filter, span)), false)
            }
            TopologyKind::Cell { patterns, merges } => {
                (Kind::Cell(self.cell(patterns, *merges, span)?), false)
            }
            TopologyKind::Serial(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.topology(part)).collect();
                (Kind::Serial(parts.into_iter().collect::<Option<_>>()?), false)
            }
            TopologyKind::Choice { branches, ordered } => {
                let branches: Vec<_> = branches.iter().map(|branch| self.branch(branch)).collect();
                let branches = branches.into_iter().collect::<Option<_>>()?;
                let (routes, site) = (OnceCell::new(), self.site(span));
                (Kind::Choice(Choice { branches, routes, of_box: None, site }), *ordered)
            }
            TopologyKind::Star { body, exits, ordered } => {
                (Kind::Star(self.repeat(body, exits, span)?), *ordered)
            }
            TopologyKind::Feedback { body, patterns } => {
                (Kind::Feedback(self.repeat(body, patterns, span)?), false)
            }
            TopologyKind::Split { body, tag, ordered, placed } => {
                let (body, tag, site) = (self.topology(body)?, self.label(tag), self.site(span));
                self.forbid_parameter_as_key(tag, span);
                if self.program.labels.tag_type(tag) == snet_net::TagType::Double {
                    let message = format!(
                        "a split's tag must be an integer, and `{}` is a double",
                        self.program.labels.spell(tag)
                    );
                    let error = Diagnostic::error(Code::Type, message).at(span, "");
                    self.report(
                        error.help("split on another tag, set like `<bin = long(x * 10)>`"),
                    );
                }
                (Kind::Split { body, tag, placed: *placed, site }, *ordered)
            }
            TopologyKind::Fold { body, seed, until } => {
                (Kind::Fold(self.fold(body, seed, until.as_ref(), span)?), false)
            }
            TopologyKind::Place { body, rank } => {
                let (body, rank) = (self.topology(body), self.rank(rank));
                (Kind::Place(rank?, body?), false)
            }
        };
        let name = match kind {
            Kind::Primitive(_) => Some("filter"),
            Kind::Cell(_) => Some("synchrocell"),
            _ => None,
        };
        let node = self.add(kind, span);
        if let Some(name) = name {
            self.log_if_asked(node, name, span);
        }
        Some(if ordered { self.add(Kind::Ordered(node), span) } else { node })
    }

    fn rank(&mut self, rank: &ast::Expr) -> Option<u32> {
        let problem = match &rank.kind {
            ast::ExprKind::Tag(name) => match self.constant_in_place_of(name) {
                Some(snet_net::Number::Int(value @ 0..)) => return Some(value.cast_unsigned()),
                Some(value) => format!("the node number `{}` is {value}", name.name),
                None => format!("`{}` is not a constant", name.name),
            },
            _ => return self.evaluate(rank, ast::TagType::Int).map(|it| it.bits() as u32),
        };
        let help = "nodes count from 0: write `A @ 1`, or `A !@ <t>` to place replicas by a tag";
        self.report(Diagnostic::error(Code::Argument, problem).at(rank.span, "").help(help));
        None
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

    fn cell(&mut self, patterns: &[ast::Pattern], merges: bool, span: Span) -> Option<Cell> {
        if let Some(surplus) = patterns.get(Cell::MAX_PATTERNS) {
            let error = Diagnostic::error(Code::Limit, "the synchrocell has too many patterns")
                .at(surplus.record.span, format!("more than {}", Cell::MAX_PATTERNS))
                .help("join the records in two steps");
            self.report(error);
            return None;
        }
        self.merging_cells += usize::from(merges);
        Some(Cell { patterns: self.patterns(patterns), merges, site: self.site(span) })
    }

    fn instance(&mut self, id: DefId, arguments: &[ast::Argument], span: Span) -> Option<NodeId> {
        let is_open = |def| self.open.iter().any(|open| open.def == def);
        let replacement = self
            .replacement
            .filter(|replacement| id == replacement.of && !is_open(replacement.outside));
        let (id, first) =
            (replacement.map_or(id, |replacement| replacement.with), NodeId::new(self.nodes.len()));
        self.program.used.insert(id);
        let def = self.program.defs[id].clone();
        let arguments = self.bind(id, arguments, span)?;
        let node = self.enter(id, arguments, span)?;
        self.observe(node, &def, span);
        self.log_if_asked(node, &def.name.text, span);
        self.replaced.extend(replacement.map(|_| first..=node));
        Some(node)
    }

    /// Expands a definition with the arguments of one use.
    fn enter(&mut self, id: DefId, arguments: Vec<Given>, span: Span) -> Option<NodeId> {
        let def = self.program.defs[id].clone();
        if let Some(first) = self.open.iter().position(|open| open.def == id) {
            let cycle = self.open[first..].iter().map(|open| open.def).chain([id]);
            let names: Vec<_> = cycle.map(|id| self.program.defs[id].name.text.as_str()).collect();
            let error = Diagnostic::error(Code::Cycle, format!("`{}` uses itself", def.name.text))
                .at(span, "")
                .note(format!("the cycle is {}", names.join(" -> ")))
                .help("nets cannot be recursive; repeat one with `*` or `\\`");
            self.report(error);
            return None;
        }
        let trail = self.trail.clone();
        if !arguments.is_empty() {
            self.trail = trail.then(span, format!("in this use of `{}`", def.name.text));
        }
        self.open.push(Open { def: id, arguments });
        let node = self.definition(&def, span);
        if let (Some(closed), Some(_)) = (self.open.pop(), node) {
            self.warn_of_unused_arguments(&closed);
        }
        self.trail = trail;
        node
    }

    fn definition(&mut self, def: &Definition, span: Span) -> Option<NodeId> {
        let (topology, signature) = match &def.body {
            Body::Box { def: declared } => return Some(self.use_box(declared, &def.keys, span)),
            Body::Net { topology, signature, .. } => (topology, signature),
        };
        let outer = signature.as_ref().map(|_| std::mem::take(&mut self.mentioned));
        let cells_before = self.merging_cells;
        let first_site = self.sites.len();
        let body = self.topology(topology);
        let (name, sites) = (self.title(&def.name.text, span), first_site..self.sites.len());
        self.program.outline.nets.push(crate::NetUse { name, sites });
        let Some((signature, outer)) = signature.as_ref().zip(outer) else { return body };
        let signature = self.substituted_signature(signature);
        let signature = self.without_parameters(signature);
        let visible = signature.visible();
        let hidden = &(&self.mentioned - &visible) - self.program.labels.binding();
        self.mentioned = &(&self.mentioned | &visible) | &outer;
        self.size += signature.mappings.len();
        let merges = self.merging_cells > cells_before;
        let signed = Signed { name: def.name.clone(), signature, hidden, merges, body: body? };
        Some(self.add(Kind::Signed(signed), span))
    }
}
