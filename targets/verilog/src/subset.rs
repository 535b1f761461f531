//! Refuses what has no circuit.

use snet_net::{
    Call, Cell, Exprs, Filter, Label, LabelSet, Module, Op, Pattern, Seed, Site, Supply, TagType,
    Term,
};

#[derive(Debug)]
pub struct Refusal {
    pub site: Site,
    pub message: String,
    pub help: &'static str,
}

const USE_INTEGERS: &str = "hardware has only `int` and `long` tags";
const SCALE: &str = "use fixed-point arithmetic in an `int` or a `long`";

pub fn check(module: &Module) -> Result<(), Vec<Refusal>> {
    let mut checker = Checker { module, refusals: Vec::new(), refused: LabelSet::new() };
    for parameter in &module.parameters {
        checker.labels([parameter.label], parameter.site);
        if let Supply::Made(_) = parameter.supply {
            let help = "give it a default, or none to make it an input of the module";
            checker.refuse(parameter.site, "a parameter that a box makes", help);
        }
    }
    checker.term(&module.body);
    checker.labels(module.inputs.iter().flat_map(LabelSet::iter), module.site);
    if checker.refusals.is_empty() { Ok(()) } else { Err(checker.refusals) }
}

fn has_state(term: &Term) -> bool {
    term.any(&|it| matches!(it, Term::Cell(_) | Term::Zip(..) | Term::Fold(_)))
}

struct Checker<'m> {
    module: &'m Module,
    refusals: Vec<Refusal>,
    /// A label is refused only at its first use.
    refused: LabelSet,
}

impl Checker<'_> {
    /// One reason is enough for a construct.
    fn refuse(&mut self, site: Site, what: &str, help: &'static str) {
        if self.refusals.last().is_some_and(|last| last.site == site) {
            return;
        }
        self.refusals.push(Refusal {
            site,
            message: format!("{what} cannot become hardware"),
            help,
        });
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Filter(filter) => self.filter(filter),
            Term::Call(call) => self.call(call),
            Term::Cell(cell) => self.cell(cell),
            Term::Zip(cell, exits) => {
                self.cell(cell);
                self.patterns(exits, cell.site);
            }
            Term::Star(star) => {
                match &*star.body {
                    Term::Cell(cell) => self.starred_cell(cell, &star.patterns, star.site),
                    body if has_state(body) => self.refuse(
                        star.site,
                        "a star with a synchrocell or a fold in its stages",
                        "keep a state with `fold`, and pair streams with `[|{<a>},{<b>}|] * {<a>,<b>}`",
                    ),
                    _ => {}
                }
                self.term(&star.body);
                return self.patterns(&star.patterns, star.site);
            }
            Term::Feedback(feedback) => self.refuse(
                feedback.site,
                "a feedback",
                "write a loop with `*`, and keep a state with `fold`",
            ),
            Term::Split(split) if has_state(&split.body) => self.refuse(
                split.site,
                "a split with a state for each key",
                "route a fixed number of keys to the branches of a choice",
            ),
            Term::Split(split) => self.labels([split.tag], split.site),
            Term::Fold(fold) => {
                match &fold.seed {
                    Seed::Values(filter) => self.filter(filter),
                    Seed::Call(call) => self.call(call),
                }
                self.patterns(fold.until.as_slice(), fold.site);
            }
            Term::Observe(observer) => self.refuse(
                observer.site,
                "an observer",
                "leave out `--log` and the metadata key `observer`",
            ),
            Term::Choice(choice) => {
                choice.branches.iter().for_each(|branch| self.term(branch));
                return self
                    .labels(choice.routes.iter().flat_map(|it| it.labels.iter()), choice.site);
            }
            Term::Serial(_) | Term::Ordered(_) | Term::Hide(..) | Term::Place(..) => {}
        }
        term.operands().iter().for_each(|operand| self.term(operand));
    }

    fn filter(&mut self, filter: &Filter) {
        let site = filter.sites.first().copied().unwrap_or(self.module.site);
        self.labels(filter.reads().map(|read| read.label), site);
        for output in filter.outputs() {
            self.labels((&output.drop | &output.sets()).iter(), site);
        }
        self.expressions(&filter.exprs, site);
    }

    fn call(&mut self, &Call { callee, site }: &Call) {
        let decl = &self.module.boxes[callee];
        if decl.input.is_none() {
            let help = "send its records as input, or give a fold its first values in braces";
            self.refuse(site, "an initialiser", help);
        }
        if decl.name == self.module.name {
            self.refuse(
                site,
                "a box with the name of the top net",
                "rename one of the two modules",
            );
        }
        self.labels(decl.input.iter().chain(&decl.outputs).flatten().copied(), site);
    }

    fn cell(&mut self, cell: &Cell) {
        if cell.merges {
            let help = "write the network in the standard dialect";
            self.refuse(cell.site, "a synchrocell of the classic dialect", help);
        }
        self.patterns(&cell.patterns, cell.site);
    }

    /// A queue for each pattern stands for all stages, provided that no join enters a further one.
    fn starred_cell(&mut self, cell: &Cell, exits: &[Pattern], site: Site) {
        let joined: LabelSet = cell.patterns.iter().flat_map(|it| it.labels.iter()).collect();
        let binding = &joined & self.module.labels.binding();
        let takes_joins = |exit: &Pattern| {
            exit.guard.is_none()
                && exit.labels.is_subset(&joined)
                && binding.is_subset(&exit.labels)
        };
        if !exits.iter().any(takes_joins) {
            let help = "give the star an exit without a guard, of labels that the patterns have";
            self.refuse(site, "a starred synchrocell whose joined records may stay", help);
        } else if cell.patterns.iter().chain(exits).any(Pattern::can_fault) {
            let help = "divide in a filter before the synchrocell";
            self.refuse(site, "a starred synchrocell with a guard that can divide by zero", help);
        }
    }

    fn patterns(&mut self, patterns: &[Pattern], site: Site) {
        for pattern in patterns {
            self.labels(pattern.labels.iter(), site);
            pattern.guard.iter().for_each(|guard| self.expressions(&guard.exprs, site));
        }
    }

    /// Tags, fields and parameters are refused as labels.
    fn expressions(&mut self, exprs: &Exprs, site: Site) {
        let reads_double = exprs.values().any(|op| {
            matches!(op, Op::Tag(_, TagType::Double) | Op::Parameter(_, TagType::Double))
        });
        if !reads_double && exprs.types().values().any(|&ty| ty == TagType::Double) {
            self.refuse(site, "arithmetic on doubles", SCALE);
        }
    }

    fn labels(&mut self, labels: impl IntoIterator<Item = Label>, site: Site) {
        for label in labels {
            let (what, help) = match self.module.labels.type_of(label).tag() {
                _ if self.refused.contains(label) => continue,
                Some(TagType::Int | TagType::Long) => continue,
                Some(TagType::Double) => ("double", SCALE),
                None => ("field", USE_INTEGERS),
            };
            self.refused.insert(label);
            self.refuse(site, &format!("the {what} `{}`", self.module.labels.spell(label)), help);
        }
    }
}
