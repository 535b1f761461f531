//! Writes a figure in the language of Graphviz.

use crate::figure::{Class, Figure, Form};

const PREAMBLE: &str = r#"digraph network {
rankdir=LR;
graph [fontname="monospace", fontsize=10, labeljust=l];
node [fontname="monospace", fontsize=11];
edge [fontname="monospace", fontsize=9, arrowsize=0.7];
"#;

pub fn write(figure: &Figure) -> String {
    let mut graph = Graph { nodes: PREAMBLE.to_owned(), edges: String::new(), count: 0 };
    let input = graph.node("shape=point");
    let last = graph.figure(figure, input);
    let output = graph.node("shape=point");
    graph.edge(last, output, &figure.output, "");
    graph.nodes + &graph.edges + "}\n"
}

/// Edges come last, as one written inside a cluster would pull both its ends into it.
struct Graph {
    nodes: String,
    edges: String,
    count: usize,
}

impl Graph {
    fn node(&mut self, attributes: &str) -> usize {
        self.count += 1;
        self.nodes += &format!("n{} [{attributes}];\n", self.count);
        self.count
    }

    fn edge(&mut self, from: usize, to: usize, lines: &[String], more: &str) {
        let style = if lines.is_empty() { ", style=dashed" } else { "" };
        self.edges += &format!("n{from} -> n{to} [label={}{style}{more}];\n", quote(lines));
    }

    fn switch(&mut self, symbol: &str, figure: &Figure) -> usize {
        let (label, tip) = (escape(symbol), escape(&figure.tip));
        self.node(&format!(
            "shape=circle, margin=0, width=0.3, label=\"{label}\", tooltip=\"{tip}\""
        ))
    }

    /// Adds a figure that takes its input from a node, and gives the node that its output leaves.
    fn figure(&mut self, figure: &Figure, from: usize) -> usize {
        match &figure.form {
            Form::Component { class, title, lines } => {
                let label = quote(&Vec::from_iter(title.iter().chain(lines).cloned()));
                let outlines = if *class == Class::Cell { 2 } else { 1 };
                let look = look(*class, figure).join(", ");
                let node =
                    self.node(&format!("shape=box, peripheries={outlines}, label={label}, {look}"));
                self.edge(from, node, &figure.input, "");
                node
            }
            Form::Row => figure.operands.iter().fold(from, |from, part| self.figure(part, from)),
            Form::Choice { symbol } => self.fan(symbol, figure, from),
            Form::Split { symbol, tag } => self.fan(&format!("{symbol}{tag}"), figure, from),
            Form::Star { symbol, exits } => {
                let (switch, body) = (self.switch(symbol, figure), &figure.operands[0]);
                self.edge(from, switch, &figure.input, "");
                let last = self.figure(body, switch);
                self.edge(last, switch, &body.output, ", constraint=false");
                let exit = self.node("shape=point");
                self.edge(switch, exit, exits, "");
                exit
            }
            Form::Feedback { patterns } => {
                let (merge, body) = (self.node("shape=point"), &figure.operands[0]);
                self.edge(from, merge, &figure.input, "");
                let last = self.figure(body, merge);
                let switch = self.switch("\\", figure);
                self.edge(last, switch, &body.output, "");
                self.edge(switch, merge, patterns, ", constraint=false");
                switch
            }
            Form::Frame { class, title } => {
                self.count += 1;
                let (title, look) = (escape(title), look(*class, figure).join("; "));
                self.nodes +=
                    &format!("subgraph cluster{} {{\nlabel=\"{title}\"; {look};\n", self.count);
                let last = self.figure(&figure.operands[0], from);
                self.nodes += "}\n";
                last
            }
        }
    }

    fn fan(&mut self, symbol: &str, figure: &Figure, from: usize) -> usize {
        let (switch, merge) = (self.switch(symbol, figure), self.node("shape=point"));
        self.edge(from, switch, &figure.input, "");
        for branch in &figure.operands {
            let last = self.figure(branch, switch);
            self.edge(last, merge, &branch.output, "");
        }
        merge
    }
}

fn look(class: Class, figure: &Figure) -> [String; 4] {
    let (fill, stroke) = class.colours(figure.heat);
    let style = match class {
        Class::Filter | Class::Cell => "filled",
        Class::Net => "rounded",
        _ if class.is_dashed() => "rounded,dashed",
        _ => "rounded,filled",
    };
    [("style", style), ("fillcolor", &fill), ("color", stroke), ("tooltip", &escape(&figure.tip))]
        .map(|(key, value)| format!("{key}=\"{value}\""))
}

/// Each line flush left.
fn quote(lines: &[String]) -> String {
    format!("\"{}\"", lines.iter().map(|line| escape(line) + "\\l").collect::<String>())
}

/// Graphviz reads entities in strings, besides backslashes.
fn escape(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace('\n', r"\n").replace(char::is_control, "\u{fffd}")
}
