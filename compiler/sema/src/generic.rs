//! Substitutes the arguments of a generic net at one of its uses.
//!
//! An argument means what it does where it is written. A label or a constant is resolved there at
//! once. A topology is expanded wherever the net connects it, with the open nets cut back to those
//! around the use. So a net's arguments never capture names in the topologies that it is given, and
//! a net in its own argument is not a cycle.

use std::rc::Rc;

use snet_net::{Label, Number};
use snet_syntax::ast::{self, Argument, Formal, FormalKind, LabelKind, Topology, TopologyKind};
use snet_syntax::{Code, Diagnostic, Span};

use crate::expand::Expander;
use crate::formals::{FormalId, show_formal};
use crate::network::NodeId;
use crate::scope::{DefId, ScopeId};
use crate::signature::Signature;

/// A use of a box or net that is being expanded.
pub struct Open {
    pub def: DefId,
    /// One for each argument that it declares.
    pub arguments: Vec<Given>,
}

pub struct Given {
    value: Value,
    span: Span,
    used: bool,
}

#[derive(Clone)]
enum Value {
    Topology(Rc<Topology>),
    Label(Label),
    Constant(Number),
}

impl Expander<'_> {
    /// The definition whose text is being expanded.
    pub fn user(&self) -> DefId {
        self.open[self.open.len() - 1].def
    }

    fn scope(&self) -> ScopeId {
        self.program.scope_inside(self.user())
    }

    /// Whether the text being expanded lies in a generic net.
    pub fn sees_arguments(&self) -> bool {
        self.program.generic_scopes(self.scope()).next().is_some()
    }

    /// The definition that a name with arguments refers to. `None` once an error is reported.
    pub fn generic_net(&mut self, name: &ast::Name) -> Option<DefId> {
        let Some(formal) = self.program.argument_named(&name.text, self.user()) else {
            return self.program.resolve(&name.text, name.span, self.user());
        };
        let error =
            Diagnostic::error(Code::Argument, format!("`{}` takes no arguments", name.text))
                .at(name.span, "")
                .at(self.program.formal(formal).name.span, "it is an argument itself")
                .help("give a generic net its arguments before passing it, as in `f[g[A]]`");
        self.report(error);
        None
    }

    /// Checks a use's arguments against the definition. `None` once an error is reported.
    pub fn bind(&mut self, id: DefId, arguments: &[Argument], span: Span) -> Option<Vec<Given>> {
        let scope = self.program.formals_scope(id);
        let declared = scope.map_or(0, |scope| self.program.formals(scope).list.len());
        if declared != arguments.len() {
            self.report(self.wrong_count(id, declared, arguments.len(), span));
            return None;
        }
        let Some(scope) = scope else { return Some(Vec::new()) };
        self.size += declared;
        let given = arguments.iter().enumerate().map(|(index, argument)| {
            let value = self.value(argument, FormalId { scope, index }, id)?;
            Some(Given { value, span: argument.span(), used: false })
        });
        Vec::from_iter(given).into_iter().collect()
    }

    fn wrong_count(&self, id: DefId, declared: usize, given: usize, span: Span) -> Diagnostic {
        let (name, heading) = (&self.program.defs[id].name, self.program.heading(id));
        let count = |n| match n {
            0 => "no arguments".to_owned(),
            1 => "1 argument".to_owned(),
            _ => format!("{n} arguments"),
        };
        let message = format!("`{}` takes {}", name.text, count(declared));
        let error = Diagnostic::error(Code::Argument, message);
        if self.open.is_empty() {
            let help =
                format!("name a net that uses it, like `net top connect {}[...];`", name.text);
            return error.at(span, "a generic net is only checked where it is used").help(help);
        }
        let help = match declared {
            0 => "leave out the brackets, or declare arguments as in `net f[body; <key>]`".into(),
            _ => format!("give one for each in `{heading}`, with `;` between them"),
        };
        error
            .at(span, format!("this gives {}", count(given)))
            .at(name.span, "defined here")
            .help(help)
    }

    fn value(&mut self, argument: &Argument, formal: FormalId, net: DefId) -> Option<Value> {
        match (self.program.formal(formal).kind, argument) {
            (FormalKind::Topology, Argument::Topology(topology)) => {
                Some(Value::Topology(topology.clone()))
            }
            (FormalKind::Label(kind), Argument::Label(label)) if label.kind == kind => {
                Some(Value::Label(self.substituted(label)))
            }
            (FormalKind::Constant(of), Argument::Constant(expr)) => {
                self.evaluate(expr, of).map(Value::Constant)
            }
            (FormalKind::Constant(of), Argument::Topology(topology))
                if let TopologyKind::Name(name) = &topology.kind =>
            {
                self.evaluate(&ast::Expr::named(name, topology.span), of).map(Value::Constant)
            }
            _ => {
                self.report(self.wrong_kind(argument, self.program.formal(formal), net));
                None
            }
        }
    }

    fn wrong_kind(&self, argument: &Argument, formal: &Formal, net: DefId) -> Diagnostic {
        let (found, name) = match argument {
            Argument::Label(label) => (FormalKind::Label(label.kind), label.name.as_str()),
            Argument::Constant(_) => (FormalKind::Constant(ast::TagType::Int), "name"),
            Argument::Topology(topology) => match &topology.kind {
                TopologyKind::Name(name) => (FormalKind::Topology, name.as_str()),
                _ => (FormalKind::Topology, "name"),
            },
        };
        let help = match formal.kind {
            FormalKind::Topology => "give a box, a net, a filter or a combination of them".into(),
            FormalKind::Constant(_) => "give a number, like `3`".into(),
            kind @ FormalKind::Label(_) => {
                let name = ast::Name { text: name.to_owned(), span: argument.span() };
                format!("write it like `{}`", show_formal(&Formal { name, kind }))
            }
        };
        let (net, wanted) = (&self.program.defs[net].name.text, noun(formal.kind));
        let message = format!("`{net}` takes {wanted} for `{}`", formal.name.text);
        Diagnostic::error(Code::Argument, message)
            .at(argument.span(), format!("this is {}", noun(found)))
            .at(formal.name.span, "declared here")
            .help(help)
    }

    /// The value of an argument, and how many nets are open around the use that gave it. `None`,
    /// after an error, if a definition inside a generic net is being expanded outside any use of
    /// that net.
    fn given(&mut self, formal: FormalId) -> Option<(Value, usize)> {
        let declares = |open: &Open| self.program.formals_scope(open.def) == Some(formal.scope);
        let Some(depth) = self.open.iter().rposition(declares) else {
            let (name, declared) =
                (&self.program.defs[self.user()].name, self.program.formal(formal));
            let message =
                format!("`{}` depends on the argument `{}`", name.text, declared.name.text);
            let error = Diagnostic::error(Code::Argument, message)
                .at(name.span, "it has no meaning outside a use of the generic net")
                .at(declared.name.span, "declared here")
                .help("name a net that uses the generic one instead");
            self.report(error);
            return None;
        };
        let given = &mut self.open[depth].arguments[formal.index];
        given.used = true;
        Some((given.value.clone(), depth))
    }

    /// The label that a written one stands for in this use.
    pub fn substituted(&mut self, written: &ast::Label) -> Label {
        let formal = self.program.label_formal(written, self.scope());
        match formal.and_then(|formal| self.given(formal)) {
            Some((Value::Label(label), _)) => label,
            _ => self.program.use_label(written, self.scope()),
        }
    }

    /// The constant argument that a name in an expression refers to, if it does.
    pub fn constant_formal(&self, name: &ast::Label) -> Option<FormalId> {
        let fits = |kind| {
            matches!(kind, FormalKind::Constant(_)) || kind == FormalKind::Label(LabelKind::Tag)
        };
        let formal = self.program.find_formal(&name.name, self.scope(), fits)?;
        let is_constant = matches!(self.program.formal(formal).kind, FormalKind::Constant(_));
        (is_constant && name.kind == LabelKind::Tag).then_some(formal)
    }

    pub fn constant_in_place_of(&mut self, name: &ast::Label) -> Option<Number> {
        match self.given(self.constant_formal(name)?) {
            Some((Value::Constant(value), _)) => Some(value),
            _ => Some(Number::Int(0)),
        }
    }

    /// Expands the topology that was given for an argument, which the net connects at `span`.
    pub fn connect_argument(&mut self, formal: FormalId, span: Span) -> Option<NodeId> {
        let (Value::Topology(topology), depth) = self.given(formal)? else {
            let formal = self.program.formal(formal);
            let message =
                format!("`{}` is {}, not a component", formal.name.text, noun(formal.kind));
            let error = Diagnostic::error(Code::Argument, message)
                .at(span, "")
                .at(formal.name.span, "declared here")
                .help(
                    "an argument that is a topology is declared by its name alone: `net f[body]`",
                );
            self.report(error);
            return None;
        };
        let remark = format!("connected here, as `{}`", self.program.formal(formal).name.text);
        let (inner, trail) = (self.open.split_off(depth), self.trail.clone());
        self.trail = trail.then(span, remark);
        let node = self.topology(&topology);
        self.trail = trail;
        self.open.extend(inner);
        node
    }

    /// A net's signature with the labels of this use in place of its arguments.
    pub fn substituted_signature(&mut self, signature: &Rc<Signature>) -> Rc<Signature> {
        if !self.sees_arguments() {
            return signature.clone();
        }
        Rc::new(signature.relabelled(|label| {
            self.size += 1;
            let formal = self.program.stand_ins.get(&label).copied();
            match formal.and_then(|formal| self.given(formal)) {
                Some((Value::Label(given), _)) => given,
                _ => self.program.as_written(label),
            }
        }))
    }

    /// What a picture calls the use at `span`: the name, with its arguments as they are written.
    pub fn title(&self, name: &str, span: Span) -> String {
        const MAX_CHARACTERS: usize = 200;
        let written = self.program.sources.text_of(span);
        // A use that comes from a macro has the place of the macro's name.
        match written.and_then(|text| text.strip_prefix(name)).map(str::trim_start) {
            Some(arguments) if arguments.starts_with('[') => {
                let arguments = String::from_iter(arguments.chars().take(MAX_CHARACTERS));
                name.to_owned() + &Vec::from_iter(arguments.split_whitespace()).join(" ")
            }
            _ => name.to_owned(),
        }
    }

    /// Warns of arguments that a use never needs. An unused topology is never checked, so its
    /// mistakes would go unnoticed.
    pub fn warn_of_unused_arguments(&mut self, Open { def, arguments }: &Open) {
        let Some(scope) = self.program.formals_scope(*def) else { return };
        for (index, given) in arguments.iter().enumerate().filter(|(_, given)| !given.used) {
            let Formal { name, kind } = self.program.formal(FormalId { scope, index });
            let help = match kind {
                FormalKind::Constant(_) => {
                    "read it in an expression, without `<` and `>`, or remove it"
                }
                _ => "use it in the net, or remove it from the definition and its uses",
            };
            let message = format!("the argument `{}` is never used", name.text);
            let warning = Diagnostic::warning(Code::Unused, message)
                .at(name.span, "")
                .at(given.span, "this has no effect")
                .help(help);
            self.program.diagnostics.push(warning);
        }
    }
}

fn noun(kind: FormalKind) -> &'static str {
    match kind {
        FormalKind::Topology => "a topology",
        FormalKind::Label(LabelKind::Field) => "a field",
        FormalKind::Label(LabelKind::Tag) => "a tag",
        FormalKind::Label(LabelKind::BindingTag) => "a binding tag",
        FormalKind::Constant(_) => "a constant",
    }
}
