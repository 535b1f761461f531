//! Writes a netlist as Verilog-2005.
//!
//! Each operation is a wire of its own with operands of exact widths, so Verilog's rules for extending operands
//! and for signedness never apply across operations.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use super::{Driver, Graph, Id, Netlist, Node, Operator};
use crate::identifier;

impl Netlist {
    pub fn print(&self, module: &str) -> String {
        let clock = self.clock().id;
        let graph = &*self.0.borrow();
        Printer { graph, module, live: graph.live(clock) }.to_string()
    }
}

impl Graph {
    /// The nodes that an output or an input of an instance depends on.
    fn live(&self, clock: Id) -> BTreeSet<Id> {
        let connected = self.connections().filter(|id| !self.is_instance_output(*id));
        let mut pending = Vec::from_iter(self.outputs.iter().map(|it| it.1).chain(connected));
        let mut live = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if !live.insert(id) {
                continue;
            }
            pending.extend(match self.drivers.get(&id) {
                Some(&Driver::Wire(source)) => vec![source],
                Some(&Driver::Register { next, enable, clear }) => {
                    [next, enable, clock].into_iter().chain(clear).collect()
                }
                Some(&Driver::Memory { data, address, enable }) => {
                    vec![data, address, enable, clock]
                }
                Some(Driver::Instance) | None => self.nodes[id].0.operands(),
            });
        }
        live
    }

    fn connections(&self) -> impl Iterator<Item = Id> {
        self.instances.iter().flat_map(|instance| &instance.connections).map(|it| it.1)
    }

    pub(super) fn is_instance_output(&self, id: Id) -> bool {
        matches!(self.drivers.get(&id), Some(Driver::Instance))
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    module: &'a str,
    live: BTreeSet<Id>,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.heading(f)?;
        self.logic(f)?;
        self.instances(f)?;
        self.registers(f)?;
        for (port, id) in &self.graph.outputs {
            writeln!(f, "  assign {port} = {};", self.name(*id))?;
        }
        self.unused(f)?;
        writeln!(f, "endmodule")
    }
}

impl Printer<'_> {
    fn width(&self, id: Id) -> u32 {
        self.graph.nodes[id].1
    }

    fn range(&self, id: Id) -> String {
        if self.width(id) == 1 { String::new() } else { format!("[{}:0] ", self.width(id) - 1) }
    }

    fn name(&self, id: Id) -> String {
        match &self.graph.nodes[id] {
            (Node::Constant(value), width) => format!("{width}'d{value}"),
            (Node::Input(name) | Node::Parameter(name, _), _) => name.clone(),
            (Node::Declared(name), _) => format!("{name}__{id}"),
            _ => format!("n__{id}"),
        }
    }

    /// `None` for a node that is no operation.
    fn expression(&self, id: Id) -> Option<String> {
        let name = |id| self.name(id);
        Some(match self.graph.nodes[id] {
            (Node::Not(a), _) => format!("~{}", name(a)),
            (Node::Binary(operator, a, b), _) => binary(operator, &name(a), &name(b)),
            (Node::Mux(c, a, b), _) => format!("{} ? {} : {}", name(c), name(a), name(b)),
            (Node::Resize(a), to) if to < self.width(a) => format!("{}[{}:0]", name(a), to - 1),
            (Node::Resize(a), to) => format!("{{{}'d0, {}}}", to - self.width(a), name(a)),
            (Node::SignExtend(a), to) => {
                let (from, a) = (self.width(a), name(a));
                format!("{{{{{}{{{a}[{}]}}}}, {a}}}", to - from, from - 1)
            }
            (Node::Read(memory, address), _) => format!("{}[{}]", name(memory), name(address)),
            _ => return None,
        })
    }

    fn heading(&self, f: &mut Formatter) -> fmt::Result {
        let (mut parameters, mut ports) = (Vec::new(), Vec::new());
        for (id, (node, width)) in self.graph.nodes.iter().enumerate() {
            match node {
                Node::Input(name) => ports.push(format!("  input  wire {}{name}", self.range(id))),
                Node::Parameter(name, default) => parameters
                    .push(format!("  parameter {}{name} = {width}'d{default}", self.range(id))),
                _ => {}
            }
        }
        let outputs = self.graph.outputs.iter();
        ports.extend(outputs.map(|(name, id)| format!("  output wire {}{name}", self.range(*id))));
        write!(f, "module {}", identifier(self.module))?;
        if !parameters.is_empty() {
            write!(f, "#(\n{}\n) ", parameters.join(",\n"))?;
        }
        writeln!(f, "(\n{}\n);", ports.join(",\n"))
    }

    fn logic(&self, f: &mut Formatter) -> fmt::Result {
        let mut comment = None;
        for id in 0..self.graph.nodes.len() {
            comment = self.graph.comments.get(&id).or(comment);
            if !self.live.contains(&id) && !self.graph.is_instance_output(id) {
                continue;
            }
            let signal = format!("{}{}", self.range(id), self.name(id));
            let declaration = match (self.graph.drivers.get(&id), self.expression(id)) {
                (Some(Driver::Wire(_) | Driver::Instance), _) => format!("wire {signal}"),
                (Some(Driver::Register { .. }), _) => format!("reg {signal}"),
                (Some(&Driver::Memory { address, .. }), _) => {
                    format!("reg {signal} [0:{}]", (1u64 << self.width(address)) - 1)
                }
                (None, Some(expression)) => format!("wire {signal} = {expression}"),
                (None, None) => continue,
            };
            if let Some(comment) = comment.take() {
                writeln!(f, "\n  // {}", comment.escape_debug())?;
            }
            writeln!(f, "  {declaration};")?;
        }
        writeln!(f)?;
        for (id, driver) in self.drivers() {
            if let Driver::Wire(source) = driver {
                writeln!(f, "  assign {} = {};", self.name(id), self.name(source))?;
            }
        }
        Ok(())
    }

    fn drivers(&self) -> impl Iterator<Item = (Id, Driver)> {
        self.live.iter().filter_map(|id| Some((*id, *self.graph.drivers.get(id)?)))
    }

    fn instances(&self, f: &mut Formatter) -> fmt::Result {
        for (number, instance) in self.graph.instances.iter().enumerate() {
            let connect = |(port, id): &(String, Id)| format!("    .{port}({})", self.name(*id));
            let connections = Vec::from_iter(instance.connections.iter().map(connect)).join(",\n");
            writeln!(
                f,
                "\n  {}box__{number} (\n{connections}\n  );",
                identifier(&instance.module)
            )?;
        }
        Ok(())
    }

    /// Registers with one enable and one reset share a block.
    fn registers(&self, f: &mut Formatter) -> fmt::Result {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, driver) in self.drivers() {
            let (control, target, source) = match driver {
                Driver::Register { next, enable, clear } => ((enable, clear), self.name(id), next),
                Driver::Memory { data, address, enable } => {
                    ((enable, None), format!("{}[{}]", self.name(id), self.name(address)), data)
                }
                Driver::Wire(_) | Driver::Instance => continue,
            };
            groups.entry(control).or_default().push((target, source));
        }
        for ((enable, clear), members) in groups {
            write!(f, "\n  always @(posedge clk)\n    ")?;
            if let Some(clear) = clear {
                writeln!(f, "if ({}) begin", self.name(clear))?;
                for (target, source) in &members {
                    writeln!(f, "      {target} <= {}'d0;", self.width(*source))?;
                }
                write!(f, "    end else ")?;
            }
            if self.graph.nodes[enable].0 != Node::Constant(1) {
                write!(f, "if ({}) ", self.name(enable))?;
            }
            writeln!(f, "begin")?;
            for (target, source) in &members {
                writeln!(f, "      {target} <= {};", self.name(*source))?;
            }
            writeln!(f, "    end")?;
        }
        writeln!(f)
    }

    /// Tells a linter which ports and bits are ignored on purpose.
    fn unused(&self, f: &mut Formatter) -> fmt::Result {
        let ignored = |(id, (node, width)): (Id, &(Node, u32))| match node {
            Node::Resize(a) if self.live.contains(&id) && *width < self.width(*a) => Some(*a),
            _ if self.live.contains(&id) => None,
            Node::Input(_) | Node::Parameter(..) => Some(id),
            _ => self.graph.is_instance_output(id).then_some(id),
        };
        let ignored = BTreeSet::from_iter(self.graph.nodes.iter().enumerate().filter_map(ignored));
        ignored
            .into_iter()
            .try_for_each(|id| writeln!(f, "  wire unused__{id} = &{};", self.name(id)))
    }
}

fn binary(operator: Operator, a: &str, b: &str) -> String {
    let (sign, is_signed) = match operator {
        Operator::And => ("&", false),
        Operator::Or => ("|", false),
        Operator::Xor => ("^", false),
        Operator::Add => ("+", false),
        Operator::Subtract => ("-", false),
        Operator::Multiply => ("*", false),
        Operator::Divide => ("/", true),
        Operator::Remainder => ("%", true),
        Operator::ShiftLeft => ("<<", false),
        Operator::ShiftRight => return format!("$signed({a}) >>> {b}"),
        Operator::Equal => ("==", false),
        Operator::Less => ("<", true),
        Operator::LessUnsigned => ("<", false),
    };
    if is_signed { format!("$signed({a}) {sign} $signed({b})") } else { format!("{a} {sign} {b}") }
}
