//! `A fold {…} until p`, and the folds whose states can be kept in parts.

use crate::{
    BinaryOp, BoxDecl, BoxId, Call, Case, Exprs, Filter, Label, LabelSet, Labels, Op, Output,
    Pattern, Site, Table, TagType, Term, Value,
};

/// Takes one record at a time through its body, together with the labels of a state.
///
/// An output of the body has *written* a label if a box's variant or a filter's output lists it,
/// even with the value that it had. So bodies that are equal elsewhere may differ here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The body has no synchrocell, feedback, initialiser or fold. Placements inside it are
    /// ignored.
    pub body: Box<Term>,
    pub seed: Seed,
    /// Matched against the record that the state would be released as.
    pub until: Option<Pattern>,
    /// Whether each worker may keep a partial state. If so, [`Fold::reductions`] is `Some`.
    pub is_partial: bool,
    pub site: Site,
}

/// What gives a state its labels and their first values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seed {
    /// A filter with one output, which reads the first record that reaches the state.
    Values(Filter),
    /// An initialiser with one variant.
    Call(Call),
}

/// How records change one tag of a state: by an operation that is associative and commutative, with
/// an operand that does not depend on the state. `None` if they leave it as it is.
pub type Reduction = (Label, Option<BinaryOp>);

impl Seed {
    pub fn labels(&self, boxes: &Table<BoxId, BoxDecl>) -> LabelSet {
        match self {
            Seed::Values(filter) => filter.outputs().next().map(Output::sets).unwrap_or_default(),
            Seed::Call(call) => boxes[call.callee].output_labels(),
        }
    }

    pub fn reads(&self) -> LabelSet {
        match self {
            Seed::Values(filter) => filter.reads().map(|read| read.label).collect(),
            Seed::Call(_) => LabelSet::new(),
        }
    }
}

impl Fold {
    /// Whether its state exists from the start, if no split or star encloses it.
    pub fn begins_without_input(&self) -> bool {
        self.until.is_none() && self.seed.reads().is_empty()
    }

    /// The reduction of each label of the state, if the fold can keep partial states: records may
    /// be divided among several states in any way, and merging those gives the same bits. No record
    /// leaves such a fold, and its only possible fault is a missing label.
    pub fn reductions(&self, labels: &Labels) -> Option<Vec<Reduction>> {
        let (Seed::Values(seed), Term::Filter(step), None) = (&self.seed, &*self.body, &self.until)
        else {
            return None;
        };
        let first = seed.outputs().next()?;
        let state = first.sets();
        let may_divide_by_zero =
            |exprs: &Exprs| exprs.values().any(|op| op.read().is_none() && op.faults_itself(exprs));
        let sets_fields = seed.outputs().chain(step.outputs()).any(|it| !it.fields.is_empty());
        let may_leave =
            step.fan_out() > 1 || step.outputs().any(|it| it.sets().is_disjoint(&state));
        let uses = Uses::of(&step.exprs, &state);
        let guard_reads_state =
            step.cases.iter().filter_map(|case| case.guard).any(|guard| uses.state[guard]);
        if may_divide_by_zero(&seed.exprs)
            || may_divide_by_zero(&step.exprs)
            || sets_fields
            || may_leave
            || guard_reads_state
        {
            return None;
        }
        let reads_record =
            Uses::of(&seed.exprs, &seed.reads().map(|read| read.label).collect()).state;
        let reduction = |&(label, first): &(Label, Value)| {
            let mut op = None;
            for &(_, value) in step.outputs().flat_map(|it| &it.tags).filter(|it| it.0 == label) {
                uses.reduces(label, value, &mut op).then_some(())?;
            }
            let is_exact = labels.tag_type(label) != TagType::Double || op != Some(BinaryOp::Add);
            let may_be_reseeded =
                !reads_record[first] || starts_with_operand((seed, first), step, label, &state);
            (is_exact && may_be_reseeded).then_some((label, op))
        };
        first.tags.iter().map(reduction).collect()
    }
}

/// The operations whose result does not change if an operand is applied twice.
pub fn is_idempotent(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Min | BinaryOp::Max | BinaryOp::And | BinaryOp::Or)
}

/// Whether a label's first value is a tag that every record applies anyway, as in `{<low = x>}` for
/// `low min x`. Seeding several partial states then changes nothing. A record that seeds a state
/// and then faults would break this, so the step may read no other label.
fn starts_with_operand(
    (seed, first): (&Filter, Value),
    step: &Filter,
    label: Label,
    state: &LabelSet,
) -> bool {
    let tag_of = |exprs: &Exprs, value| {
        if let Op::Tag(read, _) = exprs[value] { Some(read.label) } else { None }
    };
    let (Some(operand), [Case { outputs, .. }]) = (tag_of(&seed.exprs, first), &step.cases[..])
    else {
        return false;
    };
    let known = state | &seed.reads().map(|read| read.label).collect();
    if !step.reads().all(|read| known.contains(read.label)) {
        return false;
    }
    let mut values = outputs.iter().flat_map(|it| &it.tags).filter(|it| it.0 == label);
    values.any(|&(_, value)| match step.exprs[value] {
        Op::Binary(op, a, b) if is_idempotent(op) && !state.contains(operand) => {
            [a, b].into_iter().any(|side| tag_of(&step.exprs, side) == Some(operand))
        }
        _ => false,
    })
}

struct Uses<'a> {
    exprs: &'a Exprs,
    /// Whether each value depends on the state.
    state: Table<Value, bool>,
}

impl<'a> Uses<'a> {
    fn of(exprs: &'a Exprs, labels: &LabelSet) -> Uses<'a> {
        let mut state = Table::default();
        for op in exprs.values() {
            let reads = op.read().is_some_and(|read| labels.contains(read.label));
            state.push(reads || op.operands().any(|operand| state[operand]));
        }
        Uses { exprs, state }
    }

    /// Whether `value` is the label's old value, combined with other values only by `op`. If `op`
    /// is `None`, it is set to the first operation found.
    fn reduces(&self, label: Label, value: Value, op: &mut Option<BinaryOp>) -> bool {
        let (mut pending, mut seen) = (vec![value], std::collections::BTreeSet::new());
        while let Some(value) = pending.pop() {
            let (found, operand) = match self.exprs[value] {
                _ if !seen.insert(value) => continue,
                Op::Tag(read, _) if read.label == label => continue,
                Op::Select(condition, a, b) if !self.state[condition] => {
                    pending.extend([a, b]);
                    continue;
                }
                Op::Binary(BinaryOp::Sub, a, b) if !self.state[b] => (BinaryOp::Add, a),
                Op::Binary(found, a, b) if self.state[a] != self.state[b] => {
                    (found, if self.state[a] { a } else { b })
                }
                _ => return false,
            };
            let commutes = matches!(found, BinaryOp::Add | BinaryOp::Xor) || is_idempotent(found);
            if !commutes || *op.get_or_insert(found) != found {
                return false;
            }
            pending.push(operand);
        }
        true
    }
}
