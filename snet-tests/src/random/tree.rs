//! A random network as a tree, just detailed enough to print and to shrink.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::Dialect;
use crate::harness::Target;

#[derive(Clone)]
pub enum Net {
    /// The identity or a synchrocell, as text.
    Leaf(String),
    /// A pattern, and cases of which the last has no guard.
    Filter(String, Vec<Case>),
    Call {
        name: String,
        signature: String,
        /// The keys of its metadata, as XML.
        keys: String,
    },
    /// Operands with `..`, `|` or `||` between them.
    Infix(&'static str, Vec<Net>),
    Postfix(Box<Net>, String),
    /// A fold's body, and the call of the initialiser that makes its state.
    Seeded(Box<Net>, Box<Net>),
    /// A net whose signature has this input type.
    Signed(Box<Net>, String),
    /// A net with these metadata keys, which ask for an observer.
    Observed(Box<Net>, String),
    /// A use of a generic net, whose labels and constants are leaves. Only printing makes these.
    Generic(String, Vec<Net>),
}

/// Which constructs a sample may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repertoire {
    /// Those that need only the portable boxes, and whose runs show all in their output.
    Portable,
    /// Also faults, observers, and slow, capped, exclusive and raw boxes.
    Native,
}

impl Repertoire {
    pub fn of(target: Target) -> Repertoire {
        match target {
            Target::Native => Repertoire::Native,
            Target::MicroGrid => Repertoire::Portable,
        }
    }
}

#[derive(Clone)]
pub struct Case {
    pub guard: Option<String>,
    /// The items of each output.
    pub outputs: Vec<Vec<String>>,
}

/// A whole program and its input.
#[derive(Clone)]
pub struct Sample {
    pub net: Net,
    /// The top net's input type, if it has a signature.
    pub declared: Option<String>,
    /// One record to a line, in the text format.
    pub input: Vec<String>,
    /// The tree's text is in the standard dialect either way.
    pub dialect: Dialect,
    /// A seed that chooses the parts which are printed as uses of generic nets, if any are.
    pub generic: Option<u64>,
    pub repertoire: Repertoire,
    /// What the generator put into it, for the census.
    pub constructs: BTreeSet<&'static str>,
}

impl Sample {
    /// The construct of the samples that declare types.
    pub const TYPED: &str = "declared types";

    /// The construct of those that declare parameters.
    pub const PARAMETERS: &str = "parameters";

    pub(super) fn declarations(&self) -> String {
        let all = [
            (Sample::TYPED, super::generate::DECLARATIONS),
            (Sample::PARAMETERS, super::generate::PARAMETERS),
        ];
        all.into_iter().filter(|it| self.constructs.contains(it.0)).map(|it| it.1).collect()
    }

    pub fn source(&self, name: &str) -> String {
        if self.dialect == Dialect::Classic {
            return super::classic::source(self, name);
        }
        let (generic, net) = self.as_printed(|net| net.print(&mut String::new()));
        let define = |(heading, body)| format!("net {heading} connect {body};\n");
        let mut source = self.declarations();
        source.extend(generic.into_iter().map(define));
        let topology = net.print(&mut source);
        let signature = self.declared.as_ref().map(|inputs| self.net.signature(inputs));
        source + &format!("net {name}{}\nconnect {topology};\n", signature.unwrap_or_default())
    }

    /// The heading and body of each generic net, and the network with their uses.
    pub(super) fn as_printed(&self, print: fn(&Net) -> String) -> (Vec<(String, String)>, Net) {
        match self.generic {
            Some(seed) => super::generic::rewrite(&self.net, seed, print),
            None => (Vec::new(), self.net.clone()),
        }
    }
}

impl Net {
    pub fn identity() -> Net {
        Net::Leaf("[]".into())
    }

    pub fn serial(parts: impl Into<Vec<Net>>) -> Net {
        Net::Infix("..", parts.into())
    }

    pub fn then(self, next: Net) -> Net {
        match self {
            Net::Infix("..", parts) => Net::serial([parts, vec![next]].concat()),
            first => Net::serial([first, next]),
        }
    }

    pub fn under(self, operator: String) -> Net {
        Net::Postfix(Box::new(self), operator)
    }

    /// Operands come first.
    pub(super) fn visit(&mut self, change: &mut impl FnMut(&mut Net)) {
        match self {
            Net::Leaf(_) | Net::Filter(..) | Net::Call { .. } => {}
            Net::Infix(_, operands) | Net::Generic(_, operands) => {
                operands.iter_mut().for_each(|net| net.visit(change))
            }
            Net::Postfix(operand, _)
            | Net::Seeded(operand, _)
            | Net::Signed(operand, _)
            | Net::Observed(operand, _) => operand.visit(change),
        }
        change(self);
    }

    pub(super) fn signature(&self, inputs: &str) -> String {
        format!(" ({inputs} -> ...{})", if self.has_initialiser() { ", -> ..." } else { "" })
    }

    /// The metadata of a `box` or a `net`, if it has any keys.
    pub(super) fn metadata(element: &str, name: &str, keys: &str) -> Option<String> {
        let text = format!("<metadata><{element} name=\"{name}\">{keys}</{element}></metadata>\n");
        (!keys.is_empty()).then_some(text)
    }

    fn has_initialiser(&self) -> bool {
        match self {
            Net::Leaf(_) | Net::Filter(..) => false,
            Net::Call { signature, .. } => signature.starts_with("->"),
            Net::Infix(_, operands) | Net::Generic(_, operands) => {
                operands.iter().any(Net::has_initialiser)
            }
            Net::Postfix(operand, _)
            | Net::Seeded(operand, _)
            | Net::Signed(operand, _)
            | Net::Observed(operand, _) => operand.has_initialiser(),
        }
    }

    /// Returns the topology, and appends the definitions that it needs.
    fn print(&self, definitions: &mut String) -> String {
        match self {
            Net::Leaf(text) => text.clone(),
            Net::Filter(pattern, cases) => {
                let cases: Vec<_> = cases.iter().map(Case::print).collect();
                format!("[{pattern} -> {}]", cases.join(" else "))
            }
            // A box that stands at several places is defined at the first.
            Net::Call { name, .. } if definitions.contains(&format!("box {name}(")) => name.clone(),
            Net::Call { name, signature, keys } => {
                definitions.extend(Net::metadata("box", name, keys));
                writeln!(definitions, "box {name}({signature});").expect("a string grows");
                name.clone()
            }
            Net::Infix(operator, operands) => {
                let operands: Vec<_> = operands.iter().map(|net| net.print(definitions)).collect();
                format!("({})", operands.join(&format!("\n  {operator} ")))
            }
            Net::Postfix(operand, operator) => {
                format!("({} {operator})", operand.print(definitions))
            }
            Net::Seeded(body, seed) => {
                format!("({} fold {})", body.print(definitions), seed.print(definitions))
            }
            Net::Generic(name, arguments) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|net| net.print(definitions)).collect();
                format!("{name}[{}]", arguments.join("; "))
            }
            Net::Signed(body, inputs) => {
                let topology = body.print(definitions);
                let name = format!("inner{}", definitions.lines().count());
                writeln!(definitions, "net {name}{}\nconnect {topology};", body.signature(inputs))
                    .expect("a string grows");
                name
            }
            Net::Observed(body, keys) => {
                let topology = body.print(definitions);
                let name = format!("inner{}", definitions.lines().count());
                definitions.extend(Net::metadata("net", &name, keys));
                writeln!(definitions, "net {name}\nconnect {topology};").expect("a string grows");
                name
            }
        }
    }
}

impl Case {
    pub(super) fn print(&self) -> String {
        let outputs: Vec<_> =
            self.outputs.iter().map(|o| format!("{{{}}}", o.join(", "))).collect();
        match &self.guard {
            Some(guard) => format!("if <{guard}> then {}", outputs.join("; ")),
            None => outputs.join("; "),
        }
    }
}
