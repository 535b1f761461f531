//! Decides what the picture of a term shows.

use snet_net::{Cell, Fold, Label, Module, Pattern, Seed, Site, Term};
use snet_sema::{Dialect, Outline};

use crate::figure::{Class, Figure, Form};
use crate::nets::Net;
use crate::profile::Profile;
use crate::regions::Regions;
use crate::sites;
use crate::streams::Streams;
use crate::text::{Speller, fit_code, fit_title};

/// The most source positions in one tooltip.
const MAX_POSITIONS: usize = 12;

pub struct Subject<'a> {
    pub module: Module,
    pub view: View<'a>,
    /// Tells how the combinators are spelt.
    pub dialect: Dialect,
    pub profile: &'a Profile,
}

pub enum View<'a> {
    /// The module is as the front end gave it. Nets are shown from inside down to this depth.
    Source { outline: &'a Outline, depth: usize },
    /// The module may be optimised, and its fused regions are framed.
    Fused,
}

pub fn describe(Subject { mut module, view, dialect, profile }: Subject) -> Figure {
    let (outline, regions, depth) = match view {
        View::Source { outline, depth } => (outline, None, depth),
        View::Fused => {
            sites::distinguish(&mut module.body, &mut module.sites);
            (&Outline::default(), Some(&Regions::of(&module)), 0)
        }
    };
    let (module, speller) = (&module, Speller(&module.labels));
    let describer =
        Describer { module, speller, outline, dialect, profile, fused: regions.is_some() };
    let streams = Streams::of(module);
    let body =
        describer.row(&module.body, &streams, Inside { net: &Net::top(outline), depth, regions });
    let (mut title, mut tip) =
        (format!("net {}", module.name), describer.positions(&[module.site]));
    for (index, parameter) in module.parameters.iter().enumerate() {
        let shown = speller.parameter(parameter, module);
        title += &format!("{} {shown}", if index == 0 { "; param" } else { "," });
        tip += &format!("\nparam {shown}");
    }
    Figure { tip, ..Figure::framed(Class::Net, fit_title(&title), vec![body]) }
}

struct Describer<'a> {
    module: &'a Module,
    speller: Speller<'a>,
    outline: &'a Outline,
    dialect: Dialect,
    profile: &'a Profile,
    fused: bool,
}

/// The frames around a term.
#[derive(Clone, Copy)]
struct Inside<'a> {
    net: &'a Net<'a>,
    /// How many more levels of nets are opened.
    depth: usize,
    /// `None` if no region is to be framed here.
    regions: Option<&'a Regions>,
}

type Part<'a> = (&'a Term, &'a Streams);

impl Describer<'_> {
    fn row(&self, term: &Term, streams: &Streams, inside: Inside) -> Figure {
        let mut parts = Vec::new();
        self.splice((term, streams), &mut parts);
        self.on(streams, streams, Figure::row(self.parts(&parts, inside)))
    }

    /// Lists the parts of a row. In the source, one without a site is only a wire.
    fn splice<'t>(&self, (term, streams): Part<'t>, parts: &mut Vec<Part<'t>>) {
        if matches!(term, Term::Serial(_)) {
            term.operands().iter().zip(&streams.operands).for_each(|it| self.splice(it, parts));
        } else if self.fused || term.first_site().is_some() {
            parts.push((term, streams));
        }
    }

    /// Neighbours that belong to one net or one region share a frame.
    fn parts(&self, parts: &[Part], inside: Inside) -> Vec<Figure> {
        let frames: Vec<_> = (parts.iter())
            .map(|(term, _)| {
                (inside.net.holding(term), inside.regions.and_then(|it| it.owners(term)))
            })
            .collect();
        let (mut figures, mut rest) = (Vec::new(), parts);
        for run in frames.chunk_by(|a, b| {
            a.0.map(std::ptr::from_ref) == b.0.map(std::ptr::from_ref) && a.1 == b.1
        }) {
            let parts;
            (parts, rest) = rest.split_at(run.len());
            match (run[0], inside.regions) {
                ((Some(net), _), _) => figures.push(self.net(net, parts, inside)),
                ((_, Some(owners)), Some(regions)) if !is_lone_station(parts) => {
                    let body = self.parts(parts, Inside { regions: None, ..inside });
                    let title = regions.title(owners);
                    let figure = Figure::framed(Class::Region, fit_title(&title), body);
                    figures.push(Figure { tip: title, ..figure });
                }
                _ => figures.extend(parts.iter().map(|&part| self.term(part, inside, false))),
            }
        }
        figures
    }

    fn net(&self, net: &Net, parts: &[Part], inside: Inside) -> Figure {
        let title = fit_title(&format!("net {}", net.name));
        let figure = if let Some(depth) = inside.depth.checked_sub(1) {
            Figure::framed(Class::Net, title, self.parts(parts, Inside { net, depth, ..inside }))
        } else {
            let mut within = Vec::new();
            parts.iter().for_each(|(term, _)| sites::all(term, &mut within));
            self.component(Class::Net, Some(title), Vec::new(), &within)
        };
        self.on(parts[0].1, parts[parts.len() - 1].1, figure)
    }

    /// `ordered` tells that the term is the operand of [`Term::Ordered`].
    fn term(&self, (term, streams): Part, inside: Inside, ordered: bool) -> Figure {
        let (speller, own) = (self.speller, term.sites());
        let operands = || {
            let operands = term.operands().iter().zip(&streams.operands);
            Vec::from_iter(operands.map(|(term, streams)| self.row(term, streams, inside)))
        };
        let doubled = ordered != (self.dialect == Dialect::Classic);
        let spelt = |single, double| if doubled { double } else { single };
        let scope = |title: String| Figure::framed(Class::Scope, fit_title(&title), operands());
        let figure = match term {
            Term::Filter(filter) => {
                let written = own.first().and_then(|site| self.outline.patterns.get(site));
                let title = (own.len() > 1).then(|| format!("{} filters", own.len()));
                self.component(Class::Filter, title, speller.filter(filter, written), own)
            }
            Term::Call(call) => {
                let decl = &self.module.boxes[call.callee];
                let arguments = decl.input.as_ref().map(|_| decl.arguments());
                let lines = self.box_signature(arguments.as_deref(), &decl.outputs);
                self.component(Class::Box, Some(fit_title(&decl.name)), lines, own)
            }
            Term::Cell(cell) => self.cell(cell, &[]),
            Term::Zip(cell, exits) => self.cell(cell, exits),
            Term::Observe(observer) => {
                let place = format!("{} {}", observer.side.name(), observer.position);
                self.component(Class::Observer, Some("observer".to_owned()), vec![place], own)
            }
            Term::Serial(_) => self.row(term, streams, inside),
            Term::Choice(_) => Figure::new(Form::Choice { symbol: spelt("|", "||") }, operands()),
            Term::Star(star) => {
                let exits = fit_code(&speller.patterns(&star.patterns));
                Figure::new(Form::Star { symbol: spelt("*", "**"), exits }, operands())
            }
            Term::Feedback(feedback) => {
                let patterns = fit_code(&speller.patterns(&feedback.patterns));
                Figure::new(Form::Feedback { patterns }, operands())
            }
            Term::Split(split) => {
                let symbol = if split.placed { spelt("!@", "!!@") } else { spelt("!", "!!") };
                let tag = fit_title(&speller.label(split.tag));
                Figure::new(Form::Split { symbol, tag }, operands())
            }
            Term::Ordered(body) => match **body {
                Term::Choice(_) | Term::Star(_) | Term::Split(_) => {
                    return self.term((body, &streams.operands[0]), inside, true);
                }
                _ => scope("in order".to_owned()),
            },
            Term::Fold(fold) => {
                let state =
                    self.component(Class::Cell, Some("state".to_owned()), self.state(fold), own);
                let state = Figure {
                    output: streams
                        .operands
                        .first()
                        .map(|it| speller.variants(&it.input))
                        .unwrap_or_default(),
                    ..state
                };
                Figure::framed(
                    Class::Scope,
                    "fold".to_owned(),
                    [state].into_iter().chain(operands()).collect(),
                )
            }
            Term::Place(rank, _) => scope(format!("@ {rank}")),
            Term::Hide(labels, _) if self.fused => {
                scope(format!("hides {}", speller.record(labels)))
            }
            // The net's frame already stands for what its signature hides.
            Term::Hide(..) => return operands().remove(0),
        };
        self.on(streams, streams, Figure { tip: self.positions(own), ..figure })
    }

    fn state(&self, fold: &Fold) -> Vec<String> {
        let first = match &fold.seed {
            Seed::Values(filter) => self.speller.first_values(filter),
            Seed::Call(call) => {
                let labels = self.speller.record(&fold.seed.labels(&self.module.boxes));
                format!("{labels} from {}", self.module.boxes[call.callee].name)
            }
        };
        let until = self
            .speller
            .patterns(fold.until.as_slice())
            .into_iter()
            .map(|it| format!("until {it}"));
        [first].into_iter().chain(until).collect()
    }

    fn box_signature(&self, input: Option<&[Label]>, outputs: &[Vec<Label>]) -> Vec<String> {
        let tuple = |labels: &[Label]| format!("({})", self.speller.list(labels));
        let marks = std::iter::once("->").chain(std::iter::repeat(" |"));
        let outputs = marks.zip(outputs).map(|(mark, output)| format!("{mark} {}", tuple(output)));
        let lines: Vec<_> = input.map(tuple).into_iter().chain(outputs).collect();
        let short = lines.len() == 2 && lines.concat().len() < 20;
        if short { vec![lines.join(" ")] } else { lines }
    }

    /// The figure of a synchrocell. With exits, it stands for the star around the cell too.
    fn cell(&self, cell: &Cell, exits: &[Pattern]) -> Figure {
        let mut lines = self.speller.patterns(&cell.patterns);
        lines.extend(self.speller.patterns(exits).iter().map(|exit| format!("* {exit}")));
        self.component(Class::Cell, None, lines, &[cell.site])
    }

    fn component(
        &self,
        class: Class,
        title: Option<String>,
        lines: Vec<String>,
        sites: &[Site],
    ) -> Figure {
        let heat = self.profile.share(sites.iter().map(|&site| &self.module.sites[site]));
        let mut lines = fit_code(&lines);
        lines.extend(heat.map(|share| format!("{:.1}% of the time", 100. * share)));
        Figure { heat, ..Figure::new(Form::Component { class, title, lines }, Vec::new()) }
    }

    /// Puts a figure between the input of one term and the output of another.
    fn on(&self, first: &Streams, last: &Streams, figure: Figure) -> Figure {
        let [input, output] = [&first.input, &last.output].map(|it| self.speller.variants(it));
        Figure { input, output, ..figure }
    }

    fn positions(&self, sites: &[Site]) -> String {
        let shown = sites.iter().take(MAX_POSITIONS).map(|&it| self.module.sites[it].to_string());
        let more = (sites.len() > MAX_POSITIONS).then(|| "…".to_owned());
        Vec::from_iter(shown.chain(more)).join("\n")
    }
}

/// A box or a cell with nothing fused behind it needs no frame.
fn is_lone_station(parts: &[Part]) -> bool {
    matches!(parts, [(Term::Call(_) | Term::Cell(_) | Term::Zip(..), _)])
}
