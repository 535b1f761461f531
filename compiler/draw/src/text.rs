//! Variants, patterns and filters in source syntax, as short lines.

use snet_net::{
    BinaryOp, Case, Cube, Exprs, Filter, Label, LabelKind, LabelSet, Labels, Op, Output, Pattern,
    Shape, UnaryOp, Value,
};
use snet_net::{Number, Parameter, Read, Source, Supply};

/// The most characters in a line of a component, and in a line on a stream.
const CODE_WIDTH: usize = 40;
const TYPE_WIDTH: usize = 26;
const MAX_CODE_LINES: usize = 14;
const MAX_TYPE_LINES: usize = 7;
/// A variant with more labels than this cannot fit on a stream, and is shown as a count.
const MAX_TYPE_LABELS: usize = 100;
/// Fused filters share values, so an expression written out can be exponentially long.
const MAX_EXPRESSION: usize = 120;

/// Breaks a line, and indents what follows the first break.
fn wrap(line: &str, width: usize) -> Vec<String> {
    let hanging = " ".repeat(line.len() - line.trim_start().len() + 2);
    let room = width - hanging.len();
    let (mut lines, mut current) = (Vec::new(), String::new());
    let words = line.split_inclusive([' ', ',']).flat_map(|word| {
        let fits = word.chars().count() <= room;
        word.split_inclusive(move |c| !fits && "+-*/%".contains(c))
    });
    for word in words {
        if !current.trim().is_empty() && (current.clone() + word).trim_end().chars().count() > width
        {
            lines.push(std::mem::replace(&mut current, hanging.clone()));
        }
        for c in word.chars() {
            if c != ' ' && current.chars().count() >= width {
                lines.push(std::mem::replace(&mut current, hanging.clone()));
            }
            current.push(c);
        }
    }
    lines.into_iter().chain([current]).map(|line| line.trim_end().to_owned()).collect()
}

fn fit(lines: &[String], width: usize, most: usize) -> Vec<String> {
    let mut fitted: Vec<_> = lines.iter().flat_map(|line| wrap(line, width)).collect();
    if fitted.len() > most {
        let note = format!("… {} more lines", fitted.len() - most + 1);
        fitted.splice(most - 1.., [note]);
    }
    fitted
}

pub fn fit_code(lines: &[String]) -> Vec<String> {
    fit(lines, CODE_WIDTH, MAX_CODE_LINES)
}

/// One line of a component's width.
pub fn fit_title(title: &str) -> String {
    match title.char_indices().nth(CODE_WIDTH) {
        Some((end, _)) => format!("{}…", &title[..end]),
        None => title.to_owned(),
    }
}

#[derive(Clone, Copy)]
pub struct Speller<'a>(pub &'a Labels);

impl Speller<'_> {
    pub fn label(self, label: Label) -> String {
        match self.0[label].kind {
            LabelKind::Field => self.operand(label),
            _ => format!("<{}>", self.operand(label)),
        }
    }

    fn operand(self, label: Label) -> String {
        let mark = if self.0[label].kind == LabelKind::BindingTag { "#" } else { "" };
        format!("{mark}{}", snet_flow::source_name(&self.0[label].name))
    }

    /// By name, and without those that are hidden.
    fn sorted(self, set: &LabelSet) -> Vec<Label> {
        let mut labels: Vec<_> = set.iter().filter(|&l| self.0.table().get(l).is_some()).collect();
        labels.sort_by_key(|&label| &self.0[label]);
        labels
    }

    pub fn list(self, labels: &[Label]) -> String {
        labels.iter().map(|&label| self.label(label)).collect::<Vec<_>>().join(", ")
    }

    pub fn record(self, set: &LabelSet) -> String {
        format!("{{{}}}", self.list(&self.sorted(set)))
    }

    /// A `?` marks a label that only some of the records have.
    pub fn variants(self, shape: &Shape) -> Vec<String> {
        let variant = |cube: &Cube| {
            if cube.may.len() > MAX_TYPE_LABELS {
                return format!("{{up to {} labels}}", cube.may.len());
            }
            let label =
                |label| self.label(label) + if cube.must.contains(label) { "" } else { "?" };
            format!(
                "{{{}}}",
                Vec::from_iter(self.sorted(&cube.may).into_iter().map(label)).join(",")
            )
        };
        let mut variants: Vec<_> = shape.cubes().iter().map(variant).collect();
        variants.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        variants.dedup();
        fit(&variants, TYPE_WIDTH, MAX_TYPE_LINES)
    }

    /// A parameter as it is declared, without the word `param`.
    pub fn parameter(
        self,
        &Parameter { label, supply, .. }: &Parameter,
        module: &snet_net::Module,
    ) -> String {
        match supply {
            Supply::Required => self.label(label),
            Supply::Number(number) => format!("<{}={number}>", self.operand(label)),
            Supply::Text(text) => format!("{}={text}", self.label(label)),
            Supply::Made(call) => {
                format!("{} = {}", self.label(label), module.boxes[call.callee].name)
            }
        }
    }

    pub fn patterns(self, patterns: &[Pattern]) -> Vec<String> {
        let pattern = |Pattern { labels, guard }: &Pattern| {
            let guard = guard.as_ref().map(|it| format!(" if {}", self.guard(&it.exprs, it.holds)));
            self.record(labels) + &guard.unwrap_or_default()
        };
        patterns.iter().map(pattern).collect()
    }

    /// A filter that the optimiser made has no written pattern. It gets the labels that it uses.
    pub fn filter(self, filter: &Filter, written: Option<&LabelSet>) -> Vec<String> {
        let used = || {
            let dropped = filter.outputs().flat_map(|output| output.drop.iter());
            dropped.chain(filter.reads().map(|read| read.label)).collect()
        };
        let pattern = written.cloned().unwrap_or_else(used);
        let mut lines = vec![format!("{} ->", self.record(&pattern))];
        for (index, Case { guard, outputs }) in filter.cases.iter().enumerate() {
            let otherwise = if index > 0 { "else " } else { "" };
            let test = guard.map(|guard| format!("if {} then ", self.guard(&filter.exprs, guard)));
            let head = format!("{otherwise}{}", test.unwrap_or_default());
            let action: Vec<_> = outputs.iter().map(|o| self.output(filter, &pattern, o)).collect();
            let action = if action.is_empty() { vec!["nothing".to_owned()] } else { action };
            let whole = format!("{head}{}", action.join("; "));
            if whole.len() <= CODE_WIDTH {
                lines.push(whole);
            } else {
                let indent = if head.is_empty() { "" } else { "  " };
                lines.push(head);
                lines.extend(action.join(";\n").lines().map(|line| format!("{indent}{line}")));
            }
        }
        lines.retain(|line| !line.is_empty());
        let short = lines.len() == 2 && lines.concat().len() < CODE_WIDTH / 2;
        if short { vec![lines.join(" ")] } else { lines }
    }

    /// The braces behind `fold`.
    pub fn first_values(self, seed: &Filter) -> String {
        seed.outputs().map(|output| self.output(seed, &LabelSet::new(), output)).collect()
    }

    fn output(self, filter: &Filter, pattern: &LabelSet, output: &Output) -> String {
        let kept = &(pattern - &output.drop) - &output.sets();
        let fields = output.fields.iter().map(|&(label, source)| match source {
            Source::Text(text) => format!("{}={text}", self.label(label)),
            Source::Parameter(parameter, _) => {
                format!("{}={}", self.label(label), self.label(parameter))
            }
            Source::Label(read) | Source::Checked(read, _) if read.label == label => {
                self.label(label)
            }
            Source::Label(read) | Source::Checked(read, _) => {
                format!("{}={}", self.label(label), self.label(read.label))
            }
        });
        let tags = output.tags.iter().map(|&(label, value)| match filter.exprs[value] {
            Op::Tag(read, _) if read.label == label => self.label(label),
            _ => format!(
                "<{}={}>",
                self.operand(label),
                self.expression(&filter.exprs, value, false)
            ),
        });
        let kept = self.sorted(&kept).into_iter().map(|label| self.label(label));
        format!("{{{}}}", Vec::from_iter(fields.chain(tags).chain(kept)).join(", "))
    }

    fn guard(self, exprs: &Exprs, holds: Value) -> String {
        format!("<{}>", self.expression(exprs, holds, true))
    }

    fn expression(self, exprs: &Exprs, value: Value, truth: bool) -> String {
        let mut writer = Expression { speller: self, exprs, text: String::new() };
        writer.value(value, truth, 0);
        writer.text
    }
}

struct Expression<'a> {
    speller: Speller<'a>,
    exprs: &'a Exprs,
    text: String,
}

impl Expression<'_> {
    const UNARY: u8 = 12;

    /// Writes a value, in parentheses if it binds more loosely than `least`. `truth` says that it
    /// is a condition, in which a select may be written as `&&` or `||`.
    fn value(&mut self, value: Value, truth: bool, least: u8) {
        let is = |value: Value, constant| truth && self.exprs[value] == Op::int(constant);
        match self.exprs[value] {
            _ if self.text.len() > MAX_EXPRESSION => self.text.push('…'),
            Op::Const(constant) if (constant.bits() as i64) < 0 && least > 0 => {
                self.text += &format!("({constant})")
            }
            Op::Const(constant) => self.text += &constant.to_string(),
            Op::Tag(Read { label, .. }, _) | Op::Parameter(label, _) => {
                self.text += &self.speller.operand(label)
            }
            Op::IsText(Read { label, .. }, text) | Op::ParameterIs(label, text) => {
                let test = format!("{} == {text}", self.speller.operand(label));
                self.text +=
                    &if least > operator(BinaryOp::Eq).1 { format!("({test})") } else { test };
            }
            Op::Unary(UnaryOp::Cast(ty), operand) => {
                self.text += ty.name();
                self.sequence(true, &[("", operand, false, 0)]);
            }
            Op::Unary(op, operand) => {
                let symbol = match op {
                    UnaryOp::Neg => "-",
                    UnaryOp::Abs => "abs ",
                    UnaryOp::Complement => "~",
                    _ => "!",
                };
                let needs_parentheses = least >= Self::UNARY || op == UnaryOp::Neg && least > 0;
                self.sequence(
                    needs_parentheses,
                    &[(symbol, operand, op == UnaryOp::Not, Self::UNARY)],
                );
            }
            // The optimiser turns the subtraction of a constant into an addition.
            Op::Binary(BinaryOp::Add, a, b)
                if let Op::Const(Number::Int(constant @ ..0)) = self.exprs[b] =>
            {
                let level = operator(BinaryOp::Add).1;
                self.text.extend((level < least).then_some('('));
                self.value(a, false, level);
                if !self.text.ends_with('…') {
                    self.text += &constant.to_string();
                    self.text.extend((level < least).then_some(')'));
                }
            }
            Op::Binary(op, a, b) => self.infix(operator(op), [a, b], false, least),
            Op::Select(a, b, no) if is(no, 0) => self.infix((" && ", 2), [a, b], true, least),
            Op::Select(a, yes, b) if is(yes, 1) => self.infix((" || ", 1), [a, b], true, least),
            Op::Select(test, yes, no) => {
                self.sequence(
                    least > 0,
                    &[("", test, true, 1), (" ? ", yes, truth, 1), (" : ", no, truth, 0)],
                );
            }
        }
    }

    fn infix(&mut self, (symbol, level): (&str, u8), [a, b]: [Value; 2], truth: bool, least: u8) {
        self.sequence(level < least, &[("", a, truth, level), (symbol, b, truth, level + 1)]);
    }

    /// Each operand with the text before it, and the arguments of [`Self::value`].
    fn sequence(&mut self, parenthesised: bool, operands: &[(&str, Value, bool, u8)]) {
        self.text.extend(parenthesised.then_some('('));
        for &(before, value, truth, least) in operands {
            if !self.text.ends_with('…') {
                self.text += before;
                self.value(value, truth, least);
            }
        }
        self.text.extend((parenthesised && !self.text.ends_with('…')).then_some(')'));
    }
}

/// An operator's spelling and precedence.
fn operator(op: BinaryOp) -> (&'static str, u8) {
    match op {
        BinaryOp::Eq => (" == ", 3),
        BinaryOp::Ne => (" != ", 3),
        BinaryOp::Lt => (" < ", 4),
        BinaryOp::Le => (" <= ", 4),
        BinaryOp::Gt => (" > ", 4),
        BinaryOp::Ge => (" >= ", 4),
        BinaryOp::Or => (" | ", 5),
        BinaryOp::Xor => (" ^ ", 6),
        BinaryOp::And => (" & ", 7),
        BinaryOp::Shl => (" << ", 8),
        BinaryOp::Shr => (" >> ", 8),
        BinaryOp::Add => ("+", 9),
        BinaryOp::Sub => ("-", 9),
        BinaryOp::Mul => ("*", 10),
        BinaryOp::Div(_) | BinaryOp::FloatDiv => ("/", 10),
        BinaryOp::Rem(_) => ("%", 10),
        BinaryOp::Min => (" min ", 11),
        BinaryOp::Max => (" max ", 11),
    }
}
