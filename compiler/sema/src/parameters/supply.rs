//! Computes the defaults of parameters, and checks the boxes that make them.

use snet_net::{Call, FieldType, Label, LabelSet, Parameter, Supply, Text};
use snet_syntax::ast::{self, Expr, ExprKind, Name};
use snet_syntax::{Code, Diagnostic};

use super::Declaration;
use crate::expand::Expander;
use crate::generic::Open;
use crate::scope::{Body, DefId};

impl Expander<'_> {
    /// The parameters of all files that have been read. One whose declaration is wrong is left as
    /// required.
    pub fn parameters(&mut self, top: DefId) -> Vec<Parameter> {
        self.open.push(Open { def: top, arguments: Vec::new() });
        let mut done = Vec::new();
        for label in self.program.parameters.order.clone() {
            let (mut supply, span) = (Supply::Required, self.program.parameters.span(label));
            for declaration in self.program.parameters.declarations[&label].clone() {
                match (supply, self.supply(label, &declaration, &done).unwrap_or(Supply::Required))
                {
                    (Supply::Required, own) => supply = own,
                    (Supply::Made(first), Supply::Made(own)) if first.callee == own.callee => {}
                    (_, own) if own == Supply::Required || own == supply => {}
                    _ => {
                        let shown = self.program.labels.spell(label);
                        let error = Diagnostic::error(
                            Code::Parameter,
                            format!("the parameter `{shown}` is declared with two values"),
                        )
                        .at(declaration.span, "")
                        .at(span, "the other one")
                        .help(format!("declare both alike, or one as just `param {shown};`"));
                        self.report(error);
                    }
                }
            }
            done.push(Parameter { label, supply, site: self.site(span) });
        }
        self.open.pop();
        done
    }

    /// `None` once an error is reported.
    fn supply(
        &mut self,
        label: Label,
        declaration: &Declaration,
        earlier: &[Parameter],
    ) -> Option<Supply> {
        let (ty, shown) = (self.program.labels.type_of(label), self.program.labels.spell(label));
        let error = match &*declaration.supply {
            ast::Supply::Required => return Some(Supply::Required),
            ast::Supply::Made(name) => {
                return self.maker(label, (name, declaration), earlier).map(Supply::Made);
            }
            ast::Supply::Number(expr) if let Some(name) = first_name(expr) => {
                Diagnostic::error(Code::Parameter, format!("a default cannot read `{}`", name.name))
                    .at(name.span, "a default is computed at compile time")
                    .help(format!(
                        "write a number, or let a box compute it: `param {shown} = compute;`"
                    ))
            }
            ast::Supply::Number(expr) => return self.evaluate(expr, ty.tag()?).map(Supply::Number),
            ast::Supply::Text(text)
                if ty.declared_field().is_none_or(|it| it.includes(FieldType::STRING)) =>
            {
                return Some(Supply::Text(Text::new(text)));
            }
            ast::Supply::Text(_) => Diagnostic::error(
                Code::Type,
                format!("`{shown}` is declared as {ty}, but its default is a string"),
            )
            .at(declaration.span, "")
            .help("declare it as `char[]`, or leave the default out"),
        };
        self.report(error);
        None
    }

    fn maker(
        &mut self,
        label: Label,
        (name, declaration): (&Name, &Declaration),
        earlier: &[Parameter],
    ) -> Option<Call> {
        let (shown, maker) = (self.program.labels.spell(label), &name.text);
        let form = format!(
            "declare it like `box {maker}(-> ({shown}));`, with earlier parameters as its inputs, if any"
        );
        let Some(id) = self.program.component_of(declaration.file, maker) else {
            let error = Diagnostic::error(Code::Undefined, format!("`{maker}` is not defined"))
                .at(name.span, "no box of this name stands at file level");
            self.report(error.help(form));
            return None;
        };
        self.program.used.insert(id);
        let def = self.program.defs[id].clone();
        let unfit = |why: &str| {
            Diagnostic::error(
                Code::Parameter,
                format!("`{maker}` cannot make the parameter `{shown}`"),
            )
            .at(name.span, "")
            .at(def.name.span, why)
            .help(form.clone())
        };
        let (mapping, output) = match &def.body {
            Body::Box { def: ast::BoxDef { mappings, .. } }
                if let [mapping] = &mappings[..]
                    && let [output] = &mapping.outputs[..] =>
            {
                (mapping, output)
            }
            body => {
                let is_net = matches!(body, Body::Net { .. });
                self.report(unfit(if is_net {
                    "this is a net, not a box"
                } else {
                    "it must have exactly one output variant"
                }));
                return None;
            }
        };

        self.open.push(Open { def: id, arguments: Vec::new() });
        let callee = self.declare_maker(&def.name, mapping, &def.keys);
        let emitted: LabelSet = output.labels.iter().map(|written| self.label(written)).collect();
        let inputs = mapping.input.iter().flat_map(|input| &input.labels);
        let inputs = Vec::from_iter(inputs.map(|written| (self.label(written), written.span)));
        self.open.pop();

        if !emitted.contains(label) {
            self.report(unfit(&format!("its output lacks `{shown}`")));
            return None;
        }
        for (written, other) in output.labels.iter().zip(self.boxes[callee].outputs[0].clone()) {
            let mut declarations =
                self.program.parameters.declarations.get(&other).into_iter().flatten();
            if !declarations.any(|it| it.maker().is_some_and(|it| it.text == *maker)) {
                let other = self.program.labels.spell(other);
                let error = Diagnostic::error(
                    Code::Parameter,
                    format!("`{maker}` emits `{other}`, which is no parameter that it makes"),
                )
                .at(written.span, "no record takes it anywhere")
                .help(format!("declare `param {other} = {maker};`, or leave the label out"));
                self.report(error);
            }
        }
        for (input, span) in
            inputs.into_iter().filter(|input| earlier.iter().all(|it| it.label != input.0))
        {
            let input = self.program.labels.spell(input);
            let error = Diagnostic::error(
                Code::Parameter,
                format!("`{maker}` takes `{input}`, which is no earlier parameter"),
            )
            .at(span, "")
            .at(name.span, format!("it makes `{shown}` before any record arrives"))
            .help(format!("declare `param {input};` above `{shown}`, or leave the label out"));
            self.report(error);
        }
        let made = earlier.iter().find_map(|parameter| match parameter.supply {
            Supply::Made(call) if call.callee == callee => Some(call),
            _ => None,
        });
        made.or_else(|| Some(Call { callee, site: self.site(name.span) }))
    }
}

fn first_name(expr: &Expr) -> Option<&ast::Label> {
    match &expr.kind {
        ExprKind::Tag(name) => Some(name),
        ExprKind::Number(_) | ExprKind::Bits(_) | ExprKind::Text(_) => None,
        ExprKind::Unary(_, operand) => first_name(operand),
        ExprKind::Binary(_, _, operands) => operands.iter().find_map(first_name),
        ExprKind::Conditional(operands) => operands.iter().find_map(first_name),
    }
}
