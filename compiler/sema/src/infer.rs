//! Infers the types that something depends on: those of choices' branches, and the top net's.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use snet_net::{Cell, LabelSet, Labels, Pattern};
use snet_syntax::{Code, Diagnostic, Diagnostics, Span};

use crate::cell::partners;
use crate::fold::Fold;
use crate::matching::{BestMatch, binds_alike, matches};
use crate::network::{Choice, Kind, Network, NodeId, Signed};
use crate::propagate::Propagation;
use crate::report;
use crate::signature::{Mapping, Signature};
use crate::types::{Algebra, Map, Outputs, Overflow, Type};

/// The most rounds of [`find_parts`]. Each resolves at least one more merging synchrocell.
const MAX_ROUNDS: usize = 32;

/// Routes every choice, and gives the top net's signature with all that could be inferred.
pub fn infer(network: &mut Network, labels: &Labels, found: &mut Diagnostics) -> Option<Signature> {
    find_parts(network, labels);
    infer_once(network, labels, found)
}

/// Finds the variants that each merging synchrocell stores. They depend on the inferred routes,
/// which in turn depend on what the cells emit. So each cell is first assumed never to fire, which
/// places no demands on its input for later components. Propagating variants then shows what it
/// stores, and inference is repeated.
fn find_parts(network: &mut Network, labels: &Labels) {
    let mut unknown = Vec::new();
    for (id, node) in network.nodes.iter() {
        if let Kind::Cell(cell @ Cell { merges: true, .. }) = &node.kind {
            let bare = |pattern: &Pattern| vec![(pattern.labels.clone(), Vec::new())];
            unknown.push((id, Vec::from_iter(cell.patterns.iter().map(bare))));
        }
    }
    for _ in 0..MAX_ROUNDS {
        let before = unknown.len();
        if before == 0 {
            break;
        }
        let signature = infer_once(network, labels, &mut Diagnostics::default());
        let cells = signature.map(|it| report::follow(network, &it, labels).cells);
        for (id, state) in cells.into_iter().flatten().filter(|cell| cell.1.is_full()) {
            network.parts.entry(id).or_insert_with(|| state.parts());
        }
        for node in network.nodes.values_mut() {
            if let Kind::Choice(choice) = &mut node.kind {
                choice.routes.take();
            }
        }
        unknown.retain(|(id, _)| !network.parts.contains_key(id));
        if unknown.len() == before {
            break;
        }
    }
    network.parts.extend(unknown);
}

fn infer_once(network: &Network, labels: &Labels, found: &mut Diagnostics) -> Option<Signature> {
    let mut inference = Inference {
        network,
        labels,
        algebra: Algebra::new(labels),
        choices: FxHashMap::default(),
        dead_end: None,
    };
    for (id, node) in network.nodes.iter() {
        if let Kind::Choice(choice) = &node.kind {
            let routed = inference.route(choice, node.span, found)?;
            inference.choices.insert(id, routed);
        }
    }
    let signature = match network.declared() {
        Some(top) => {
            let complete = |mapping: &Mapping| Mapping {
                outputs: inference.outputs(network.root, mapping).ok(),
                ..mapping.clone()
            };
            let mappings = top.signature.mappings.iter().map(complete).collect();
            Signature { mappings, partial: false }
        }
        None => inference.top(found),
    };
    if signature.inputs().next().is_none() {
        report::no_input(network, inference.dead_end, labels, found);
        return None;
    }
    Some(signature)
}

struct Inference<'a> {
    network: &'a Network,
    labels: &'a Labels,
    algebra: Algebra<'a>,
    choices: FxHashMap<NodeId, Rc<Type>>,
    /// The last serial composition that was left without any input variant, and the inputs that it
    /// had until then.
    dead_end: Option<(NodeId, Vec<LabelSet>)>,
}

impl Inference<'_> {
    /// Infers a choice's routes. If there are too many variants, it retries in
    /// [lean](Algebra::lean) mode with a warning, and then gives up with an error.
    fn route(
        &mut self,
        choice: &Choice,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Rc<Type>> {
        let help = "make nets with signatures of the longest branches";
        let mut result = self.choice(choice);
        if result.is_err() && !self.algebra.lean {
            (self.algebra.lean, self.algebra.steps) = (true, 0);
            result = self.choice(choice);
            if result.is_ok() {
                let message = "there are too many input variants to infer them all";
                let warning = Diagnostic::warning(Code::Limit, message).at(span, "").note(
                    "from here on, a variant that combines several optional ones is left out, \
                     and does not count towards a best match",
                );
                diagnostics.push(warning.help(help));
            }
        }
        let error = Diagnostic::error(Code::Limit, "there are too many variants to infer a type");
        result.map_err(|Overflow| diagnostics.push(error.at(span, "").help(help))).ok()
    }

    fn top(&mut self, diagnostics: &mut Diagnostics) -> Signature {
        let (root, span) = (self.network.root, self.network.name.span);
        let Ok(top) = self.infer(root) else {
            let warning = Diagnostic::warning(
                Code::Limit,
                "there are too many variants to infer a signature",
            )
            .at(span, "this net is not checked, and hides none of its input's labels")
            .help("declare a signature for it");
            diagnostics.push(warning);
            let mapping = |input| Mapping::inferred(Some(input), None, span);
            return Signature {
                mappings: self.entries(root).into_iter().map(mapping).collect(),
                partial: true,
            };
        };
        let maps = top.maps.entries().iter().map(|(input, map)| (Some(input), &map.outputs));
        let initial = top.initial.variants().next().map(|_| (None, &top.initial));
        let mapping = |(input, outputs): (Option<&LabelSet>, &Outputs)| {
            Mapping::inferred(input.cloned(), Some(outputs.variants().cloned().collect()), span)
        };
        let mut mappings: Vec<_> = maps.chain(initial).map(mapping).collect();
        mappings.sort_by_key(|mapping| mapping.input.as_ref().map_or(usize::MAX, LabelSet::len));
        Signature { mappings, partial: false }
    }

    /// The patterns that a record meets first in a subnet.
    fn entries(&self, id: NodeId) -> Vec<LabelSet> {
        let variants = |patterns: &[Pattern]| patterns.iter().map(|p| p.labels.clone()).collect();
        match &self.network.nodes[id].kind {
            Kind::Primitive(primitive) => primitive.input.iter().cloned().collect(),
            Kind::Cell(cell) => variants(&cell.patterns),
            Kind::Serial(parts) => self.entries(parts[0]),
            Kind::Choice(choice) => choice.routes().patterns().cloned().collect(),
            Kind::Star(star) => [variants(&star.patterns), self.entries(star.body)].concat(),
            Kind::Feedback(feedback) => self.entries(feedback.body),
            Kind::Fold(fold) => self.entries(fold.body).iter().map(|it| it - &fold.state).collect(),
            &Kind::Split { body, .. } | &Kind::Ordered(body) | &Kind::Place(_, body) => {
                self.entries(body)
            }
            Kind::Signed(net) => net.signature.inputs().map(|(input, _)| input.clone()).collect(),
        }
    }

    fn choice(&mut self, choice: &Choice) -> Result<Rc<Type>, Overflow> {
        let (mut maps, mut routes, mut initial) = (Vec::new(), Vec::new(), Outputs::default());
        for (index, branch) in choice.branches.iter().enumerate() {
            let inferred = self.infer(branch.body)?;
            self.algebra.spend(inferred.maps.entries().len())?;
            for (input, map) in inferred.maps.entries() {
                if branch.only.as_ref().is_none_or(|only| only.contains(input)) {
                    routes.push((input.clone(), index));
                    maps.push((input.clone(), map.clone()));
                }
            }
            initial.absorb(inferred.initial.clone());
        }
        choice.routes.get_or_init(|| self.prune(routes));
        Ok(Rc::new(Type::new(maps, initial)))
    }

    /// Leaves out the routes that never change where a record goes.
    fn prune(&self, mut routes: Vec<(LabelSet, usize)>) -> BestMatch<usize> {
        let mut seen = FxHashSet::default();
        routes.retain(|route| seen.insert(route.0.clone()));
        let mut kept = Vec::new();
        for run in BestMatch::new(routes).entries().chunk_by(|a, b| a.1 == b.1).rev() {
            let start = kept.len();
            for route in run.iter().rev() {
                let size = route.0.len();
                let later = kept[start..].iter().map(|(later, _): &(LabelSet, _)| later);
                let mut smaller = later.take_while(|later| later.len() < size);
                if !smaller.any(|s| s.is_subset(&route.0) && binds_alike(s, &route.0, self.labels))
                {
                    kept.push(route.clone());
                }
            }
        }
        kept.reverse();
        BestMatch::new(kept)
    }

    fn infer(&mut self, id: NodeId) -> Result<Rc<Type>, Overflow> {
        let inferred = match &self.network.nodes[id].kind {
            Kind::Primitive(primitive) => {
                let outputs = primitive.outputs.iter().map(|output| output.0.clone()).collect();
                written([(primitive.input.clone(), outputs)])
            }
            Kind::Cell(cell) if cell.merges => self.merging_cell(id, cell)?,
            Kind::Cell(cell) => synchrocell(cell),
            Kind::Serial(parts) => {
                let typed: Vec<_> = parts.iter().filter(|&&part| !self.is_monitor(part)).collect();
                let mut left = self.infer(**typed.first().unwrap_or(&&parts[0]))?;
                for &part in typed.into_iter().skip(1) {
                    let right = self.infer(part)?;
                    let both = self.algebra.serial(&left, &right)?;
                    let accepts = |of: &Type| !of.maps.entries().is_empty();
                    if accepts(&left)
                        && !accepts(&both)
                        && (accepts(&right) || self.dead_end.is_none())
                    {
                        let plain = left.maps.entries().iter().filter(|entry| !entry.1.enriched);
                        self.dead_end = Some((id, plain.map(|entry| entry.0.clone()).collect()));
                    }
                    left = Rc::new(both);
                }
                return Ok(left);
            }
            Kind::Choice(_) => return Ok(self.choices[&id].clone()),
            Kind::Star(star) => {
                let body = self.infer(star.body)?;
                self.algebra.star(&body, &star.patterns)?
            }
            Kind::Feedback(feedback) => {
                let body = self.infer(feedback.body)?;
                self.algebra.feedback(&body, &feedback.patterns)?
            }
            &Kind::Split { body, tag, .. } => {
                let body = self.infer(body)?;
                self.algebra.split(&body, tag)?
            }
            Kind::Fold(fold) => self.fold(id, fold)?,
            &Kind::Ordered(body) | &Kind::Place(_, body) => return self.infer(body),
            Kind::Signed(signed) => {
                let mappings = signed.signature.mappings.iter();
                let maps =
                    mappings.map(|m| Ok((m.input.clone(), self.net_outputs(id, signed, m)?)));
                written(maps.collect::<Result<Vec<_>, _>>()?)
            }
        };
        Ok(Rc::new(inferred))
    }

    fn fold(&mut self, id: NodeId, fold: &Fold) -> Result<Type, Overflow> {
        let (span, mut maps) = (self.network.nodes[id].span, Vec::new());
        let everything = self.labels.all();
        for (input, map) in self.infer(fold.body)?.maps.entries() {
            let input = &(input - &fold.state) | &fold.reads;
            let mapping = Mapping::inferred(Some(input.clone()), None, span);
            let mut outputs = Outputs::of(self.outputs(id, &mapping)?, &input);
            // A released state inherits nothing.
            outputs.absorb(Outputs::of([fold.released()], &everything));
            maps.push((input, Map { outputs, enriched: map.enriched }));
        }
        Ok(Type::new(maps, Outputs::default()))
    }

    fn is_monitor(&self, id: NodeId) -> bool {
        matches!(&self.network.nodes[id].kind, Kind::Primitive(primitive) if primitive.monitor)
    }

    /// The type of a merging synchrocell. A record may pass unchanged, or leave with the labels of
    /// its partners.
    fn merging_cell(&mut self, id: NodeId, cell: &Cell) -> Result<Type, Overflow> {
        let mut maps = Vec::new();
        for (slot, Pattern { labels: own, .. }) in cell.patterns.iter().enumerate() {
            let mut outputs = vec![own.clone()];
            if let Some(parts) = self.network.parts.get(&id) {
                let partners = partners(parts, slot, &mut self.algebra.steps).ok_or(Overflow)?;
                outputs.extend(partners.iter().map(|partner| own | partner));
            }
            maps.push((Some(own.clone()), outputs));
        }
        Ok(written(maps))
    }

    /// The outputs of one mapping of a net with a signature. If the net has a merging synchrocell,
    /// a declared output is replaced by the larger variants that really occur, since inheritance
    /// from one input does not account for their labels.
    fn net_outputs(
        &mut self,
        id: NodeId,
        net: &Signed,
        mapping: &Mapping,
    ) -> Result<Vec<LabelSet>, Overflow> {
        let Some(declared) = mapping.outputs.as_ref().filter(|_| net.merges) else {
            return self.outputs(id, mapping);
        };
        let real = self.outputs(id, &Mapping { outputs: None, ..mapping.clone() })?;
        let refine = |output: &LabelSet| {
            let larger = real.iter().filter(|real| matches(real, output, self.labels));
            let larger: Vec<_> = larger.cloned().collect();
            if larger.is_empty() { vec![output.clone()] } else { larger }
        };
        Ok(declared.iter().flat_map(refine).collect())
    }

    /// The declared outputs of one of a net's mappings, or else the ones that can occur.
    fn outputs(&mut self, net: NodeId, mapping: &Mapping) -> Result<Vec<LabelSet>, Overflow> {
        if let Some(outputs) = &mapping.outputs {
            return Ok(outputs.clone());
        }
        self.algebra.spend(0)?;
        let mut propagation = Propagation::new(self.network, self.labels);
        let outputs = propagation.outputs_of(net, mapping.input.as_ref(), mapping.span);
        self.algebra.spend(propagation.steps)?;
        if propagation.overflowed() { Err(Overflow) } else { Ok(outputs) }
    }
}

/// The type of something that consumes its input and nothing else.
fn written(maps: impl IntoIterator<Item = (Option<LabelSet>, Vec<LabelSet>)>) -> Type {
    let (mut entries, mut initial) = (Vec::new(), Outputs::default());
    for (input, variants) in maps {
        let outputs = Outputs::of(variants, input.as_ref().unwrap_or(&LabelSet::new()));
        match input {
            Some(input) => entries.push((input, Map { outputs, enriched: false })),
            None => initial.absorb(outputs),
        }
    }
    Type::new(entries, initial)
}

/// The type of a standard synchrocell. A record may pass unchanged, and the joined one inherits
/// from the record of the first pattern.
fn synchrocell(cell: &Cell) -> Type {
    let patterns = || cell.patterns.iter().map(|pattern| &pattern.labels);

    let passing = patterns().map(|pattern| (Some(pattern.clone()), vec![pattern.clone()]));
    written(passing.chain([(patterns().next().cloned(), vec![cell.labels()])]))
}
