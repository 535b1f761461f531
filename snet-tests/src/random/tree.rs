//! A random network as a tree, just detailed enough to print and to shrink.

use std::fmt::Write;

use crate::Dialect;

#[derive(Clone)]
pub enum Net {
    /// The identity or a synchrocell, as text.
    Leaf(String),
    /// A pattern, and cases of which the last has no guard.
    Filter(String, Vec<Case>),
    Call {
        name: String,
        signature: String,
        cap: Option<u32>,
    },
    /// Operands with `..`, `|` or `||` between them.
    Infix(&'static str, Vec<Net>),
    Postfix(Box<Net>, String),
    /// A net whose signature has this input type.
    Signed(Box<Net>, String),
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
}

impl Sample {
    pub fn source(&self, name: &str) -> String {
        if self.dialect == Dialect::Classic {
            return super::classic::source(self, name);
        }
        let mut source = String::new();
        let topology = self.net.print(&mut source);
        let signature = self.declared.as_ref().map(|inputs| self.net.signature(inputs));
        source + &format!("net {name}{}\nconnect {topology};\n", signature.unwrap_or_default())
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

    pub(super) fn signature(&self, inputs: &str) -> String {
        format!(" ({inputs} -> ...{})", if self.has_initialiser() { ", -> ..." } else { "" })
    }

    pub(super) fn metadata(name: &str, cap: u32) -> String {
        let key = format!(r#"<box name="{name}"><concurrency value="{cap}"/></box>"#);
        format!("<metadata>{key}</metadata>\n")
    }

    fn has_initialiser(&self) -> bool {
        match self {
            Net::Leaf(_) | Net::Filter(..) => false,
            Net::Call { signature, .. } => signature.starts_with("->"),
            Net::Infix(_, operands) => operands.iter().any(Net::has_initialiser),
            Net::Postfix(operand, _) | Net::Signed(operand, _) => operand.has_initialiser(),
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
            Net::Call { name, signature, cap } => {
                definitions.extend(cap.map(|cap| Net::metadata(name, cap)));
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
            Net::Signed(body, inputs) => {
                let topology = body.print(definitions);
                let name = format!("inner{}", definitions.lines().count());
                writeln!(definitions, "net {name}{}\nconnect {topology};", body.signature(inputs))
                    .expect("a string grows");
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
