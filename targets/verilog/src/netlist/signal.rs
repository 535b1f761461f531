//! The operations on signals, and the identities that fold them.

use std::ops::{BitAnd, BitOr, Not};

use super::{Driver, Id, Netlist, Node};

/// Division, the right shift and `Less` are signed. A shift's count may have any width, and other operands have
/// one width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
    LessUnsigned,
}

#[derive(Clone, Copy)]
pub struct Signal<'n> {
    pub(super) netlist: &'n Netlist,
    pub(super) id: Id,
}

impl<'n> Signal<'n> {
    pub fn netlist(self) -> &'n Netlist {
        self.netlist
    }

    pub fn width(self) -> u32 {
        self.netlist.0.borrow().nodes[self.id].1
    }

    pub fn as_constant(self) -> Option<u64> {
        if let Node::Constant(value) = self.node() { Some(value) } else { None }
    }

    pub(super) fn node(self) -> Node {
        self.netlist.0.borrow().nodes[self.id].0.clone()
    }

    /// A constant of this signal's width.
    pub fn constant(self, value: u64) -> Signal<'n> {
        self.netlist.constant(value, self.width())
    }

    pub fn apply(self, operator: Operator, other: Signal<'n>) -> Signal<'n> {
        use Operator::{Add, And, Equal, Less, LessUnsigned, Or, Subtract};
        let ones = u64::MAX >> (64 - self.width());
        match (operator, self.as_constant(), other.as_constant()) {
            (Equal, Some(a), Some(b)) => self.netlist.bit(a == b),
            (And | Or, ..) if self.id == other.id => self,
            (And, ..) if self.is_inverse_of(other) => self.constant(0),
            (Or, ..) if self.is_inverse_of(other) => self.constant(ones),
            (And, Some(0), _) | (Or | Add | Subtract, _, Some(0)) => self,
            (And, _, Some(0)) | (Or | Add, Some(0), _) => other,
            (And, _, Some(it)) | (Or, Some(it), _) if it == ones => self,
            (And, Some(it), _) | (Or, _, Some(it)) if it == ones => other,
            _ => {
                let compares = matches!(operator, Equal | Less | LessUnsigned);
                let width = if compares { 1 } else { self.width() };
                self.netlist.add(Node::Binary(operator, self.id, other.id), width)
            }
        }
    }

    fn is_inverse_of(self, other: Signal<'n>) -> bool {
        self.node() == Node::Not(other.id) || other.node() == Node::Not(self.id)
    }

    pub fn is(self, value: u64) -> Signal<'n> {
        match self.width() {
            1 if value == 0 => !self,
            _ => self.apply(Operator::Equal, self.constant(value)),
        }
    }

    /// Adds a narrower unsigned number, such as one bit.
    pub fn plus(self, other: Signal<'n>) -> Signal<'n> {
        self.apply(Operator::Add, other.resize(self.width()))
    }

    pub fn minus(self, other: Signal<'n>) -> Signal<'n> {
        self.apply(Operator::Subtract, other.resize(self.width()))
    }

    /// `self ? high : low`.
    pub fn select(self, high: Signal<'n>, low: Signal<'n>) -> Signal<'n> {
        match (self.as_constant(), high.width(), high.as_constant(), low.as_constant()) {
            _ if high.id == low.id => high,
            (Some(0), ..) => low,
            (Some(_), ..) => high,
            _ if high.id == self.id => self | low,
            _ if low.id == self.id => self & high,
            (_, 1, Some(0), _) => !self & low,
            (_, 1, Some(_), _) => self | low,
            (_, 1, _, Some(0)) => self & high,
            (_, 1, _, Some(_)) => !self | high,
            (_, width, ..) => self.netlist.add(Node::Mux(self.id, high.id, low.id), width),
        }
    }

    /// Keeps the low bits, or extends with zeros.
    pub fn resize(self, width: u32) -> Signal<'n> {
        match self.as_constant() {
            Some(value) => self.netlist.constant(value, width),
            None if width == self.width() => self,
            None => self.netlist.add(Node::Resize(self.id), width),
        }
    }

    /// Keeps the low bits, or extends with the sign.
    pub fn resize_signed(self, width: u32) -> Signal<'n> {
        let unused = 64 - self.width();
        match self.as_constant() {
            _ if width <= self.width() => self.resize(width),
            Some(it) => self.netlist.constant(((it << unused) as i64 >> unused) as u64, width),
            None => self.netlist.add(Node::SignExtend(self.id), width),
        }
    }

    /// Whether the signal is the same in every clock cycle, and passes no gate.
    pub fn is_static(self) -> bool {
        match self.node() {
            Node::Constant(_) | Node::Parameter(..) => true,
            Node::Resize(id) | Node::SignExtend(id) => Signal { id, ..self }.is_static(),
            _ => self.netlist.0.borrow().static_inputs.contains(&self.id),
        }
    }

    /// The value at the last clock edge at which `enable` was high. It is unspecified before the first.
    pub fn sampled(self, enable: Signal<'n>) -> Signal<'n> {
        if self.is_static() {
            return self;
        }
        let register = self.netlist.declare("data", self.width());
        register.load(self, enable);
        register
    }

    pub(super) fn drive(self, driver: Driver) {
        let previous = self.netlist.0.borrow_mut().drivers.insert(self.id, driver);
        assert!(previous.is_none(), "a signal has one driver");
    }

    /// Makes a declared signal a wire.
    pub fn assign(self, source: Signal<'n>) {
        self.drive(Driver::Wire(source.id));
    }

    /// Makes a declared signal a register without a reset.
    pub fn load(self, next: Signal<'n>, enable: Signal<'n>) {
        self.drive(Driver::Register { next: next.id, enable: enable.id, clear: None });
    }

    /// Makes a declared signal a register that the reset clears.
    pub fn update(self, next: Signal<'n>, enable: Signal<'n>) {
        let clear = Some(self.netlist.reset().id);
        self.drive(Driver::Register { next: next.id, enable: enable.id, clear });
    }

    /// Makes a declared signal a memory, with a word for each value of the address.
    pub fn write(self, address: Signal<'n>, data: Signal<'n>, enable: Signal<'n>) {
        self.drive(Driver::Memory { data: data.id, address: address.id, enable: enable.id });
    }

    /// Reads a memory within the clock cycle.
    pub fn read(self, address: Signal<'n>) -> Signal<'n> {
        self.netlist.add(Node::Read(self.id, address.id), self.width())
    }
}

impl<'n> BitAnd for Signal<'n> {
    type Output = Signal<'n>;

    fn bitand(self, other: Self) -> Self {
        self.apply(Operator::And, other)
    }
}

impl<'n> BitOr for Signal<'n> {
    type Output = Signal<'n>;

    fn bitor(self, other: Self) -> Self {
        self.apply(Operator::Or, other)
    }
}

impl<'n> Not for Signal<'n> {
    type Output = Signal<'n>;

    fn not(self) -> Self {
        match self.node() {
            Node::Constant(value) => self.constant(!value),
            Node::Not(id) => Signal { id, ..self },
            _ => self.netlist.add(Node::Not(self.id), self.width()),
        }
    }
}
