//! Word-level synchronous logic with one clock.
//!
//! Equal operations are one node, and constants are folded as nodes are made. Printing leaves out all that no
//! output depends on. So the builders of circuits can describe the general case and pay only for what is used.

mod print;
mod retime;
mod signal;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use retime::Mark;
pub use signal::{Operator, Signal};

use crate::BoxPort;

/// The index of a node. The operands of an operation have lower ones.
type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Constant(u64),
    Input(String),
    /// With its default.
    Parameter(String, u64),
    /// A wire, register or memory, which gets its [`Driver`] later. The text begins its name.
    Declared(&'static str),
    Not(Id),
    Binary(Operator, Id, Id),
    Mux(Id, Id, Id),
    /// Keeps the low bits, or extends with zeros.
    Resize(Id),
    SignExtend(Id),
    /// A memory and an address.
    Read(Id, Id),
}

impl Node {
    fn map(&self, mut f: impl FnMut(Id) -> Id) -> Node {
        match *self {
            Node::Not(a) => Node::Not(f(a)),
            Node::Binary(operator, a, b) => Node::Binary(operator, f(a), f(b)),
            Node::Mux(condition, a, b) => Node::Mux(f(condition), f(a), f(b)),
            Node::Resize(a) => Node::Resize(f(a)),
            Node::SignExtend(a) => Node::SignExtend(f(a)),
            Node::Read(memory, address) => Node::Read(f(memory), f(address)),
            _ => self.clone(),
        }
    }

    fn operands(&self) -> Vec<Id> {
        let mut operands = Vec::new();
        self.map(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }
}

#[derive(Clone, Copy)]
enum Driver {
    Wire(Id),
    /// `clear` takes precedence over `enable`.
    Register {
        next: Id,
        enable: Id,
        clear: Option<Id>,
    },
    Memory {
        data: Id,
        address: Id,
        enable: Id,
    },
    Instance,
}

struct Instance {
    module: String,
    connections: Vec<(String, Id)>,
}

#[derive(Default)]
struct Graph {
    /// Each with its width.
    nodes: Vec<(Node, u32)>,
    shared: HashMap<(Node, u32), Id>,
    drivers: BTreeMap<Id, Driver>,
    static_inputs: BTreeSet<Id>,
    outputs: Vec<(String, Id)>,
    instances: Vec<Instance>,
    /// Each precedes the nodes from its key on.
    comments: BTreeMap<Id, String>,
}

/// Combines the items in a tree of the least depth, which keeps their order.
pub fn balanced<T>(mut items: Vec<T>, combine: impl Fn(T, T) -> T + Copy) -> Option<T> {
    if items.len() < 2 {
        return items.pop();
    }
    let later = items.split_off(items.len() / 2);
    Some(combine(balanced(items, combine)?, balanced(later, combine)?))
}

#[derive(Default)]
pub struct Netlist(RefCell<Graph>);

impl Netlist {
    fn add(&self, node: Node, width: u32) -> Signal<'_> {
        let Graph { nodes, shared, .. } = &mut *self.0.borrow_mut();
        let id = match node {
            Node::Declared(_) => nodes.len(),
            _ => *shared.entry((node.clone(), width)).or_insert(nodes.len()),
        };
        if id == nodes.len() {
            nodes.push((node, width));
        }
        Signal { netlist: self, id }
    }

    /// Keeps the low bits of the value.
    pub fn constant(&self, value: u64, width: u32) -> Signal<'_> {
        self.add(Node::Constant(value & (u64::MAX >> (64 - width))), width)
    }

    pub fn bit(&self, value: bool) -> Signal<'_> {
        self.constant(value.into(), 1)
    }

    pub fn any<'n>(&'n self, bits: impl IntoIterator<Item = Signal<'n>>) -> Signal<'n> {
        balanced(Vec::from_iter(bits), |a, b| a | b).unwrap_or_else(|| self.bit(false))
    }

    pub fn all<'n>(&'n self, bits: impl IntoIterator<Item = Signal<'n>>) -> Signal<'n> {
        bits.into_iter().fold(self.bit(true), |all, bit| all & bit)
    }

    /// Ports are listed in the order of their first mention.
    pub fn input(&self, name: &str, width: u32) -> Signal<'_> {
        self.add(Node::Input(name.into()), width)
    }

    /// An input that the user holds constant, so that no register needs to copy it.
    pub fn static_input(&self, name: &str, width: u32) -> Signal<'_> {
        let input = self.input(name, width);
        self.0.borrow_mut().static_inputs.insert(input.id);
        input
    }

    pub fn clock(&self) -> Signal<'_> {
        self.input("clk", 1)
    }

    pub fn reset(&self) -> Signal<'_> {
        self.input("rst", 1)
    }

    pub fn parameter(&self, name: &str, default: u64, width: u32) -> Signal<'_> {
        self.add(Node::Parameter(name.into(), default & (u64::MAX >> (64 - width))), width)
    }

    pub fn output(&self, name: &str, signal: Signal) {
        self.0.borrow_mut().outputs.push((name.into(), signal.id));
    }

    /// Parameters count too.
    pub fn has_port(&self, name: &str) -> bool {
        let Graph { nodes, outputs, .. } = &*self.0.borrow();
        let is_it =
            |node: &Node| matches!(node, Node::Input(it) | Node::Parameter(it, _) if it == name);
        nodes.iter().any(|(node, _)| is_it(node)) || outputs.iter().any(|(port, _)| port == name)
    }

    /// A signal that can be used before one of [`Signal::assign`], [`Signal::load`], [`Signal::update`] and
    /// [`Signal::write`] makes it a wire, a register or a memory.
    pub fn declare(&self, name: &'static str, width: u32) -> Signal<'_> {
        self.add(Node::Declared(name), width)
    }

    /// The instance drives those of the connected signals that come from [`Netlist::instance_output`].
    pub fn instantiate(&self, module: &str, connections: Vec<(String, Signal)>) {
        let connections = connections.into_iter().map(|(port, it)| (port, it.id)).collect();
        self.0.borrow_mut().instances.push(Instance { module: module.into(), connections });
    }

    pub fn instance_output(&self, width: u32) -> Signal<'_> {
        let signal = self.declare("from_box", width);
        signal.drive(Driver::Instance);
        signal
    }

    /// The ports that each instantiated module must have.
    pub fn box_ports(&self) -> BTreeMap<String, Vec<BoxPort>> {
        let graph = &*self.0.borrow();
        let port = |(name, id): &(String, Id)| BoxPort {
            name: name.clone(),
            width: graph.nodes[*id].1,
            is_output: graph.is_instance_output(*id),
        };
        let ports = |it: &Instance| (it.module.clone(), it.connections.iter().map(port).collect());
        graph.instances.iter().map(ports).collect()
    }

    /// Heads the nodes that are made next.
    pub fn comment(&self, text: String) {
        let graph = &mut *self.0.borrow_mut();
        graph.comments.insert(graph.nodes.len(), text);
    }
}
