//! The syntax tree. It records what a construct means and not how it was spelt, so it is not tied
//! to one concrete syntax. Chains of one operator are lists, which keeps the tree shallow.

use std::rc::Rc;

pub use snet_label::{LabelKind, LabelType, Number, TagType};

use crate::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub enum Def {
    Type(Name, Vec<Named<Record>>),
    Signature(Name, Vec<Named<Mapping>>),
    Box(BoxDef),
    Net(NetDef),
    /// `tag long a, b;` or `field char[] s;`, with at least one label.
    Declaration(LabelType, Vec<Label>),
    /// `param <level = 6>;`, `param path;` or `param table = load;`
    Parameter(Label, Supply),
    /// The children of a `<metadata>` element.
    Metadata(Vec<Element>),
}

/// Where a parameter's value comes from.
#[derive(Debug)]
pub enum Supply {
    Required,
    /// A tag's default.
    Number(Expr),
    /// A field's default.
    Text(Vec<u8>),
    /// The box that makes it.
    Made(Name),
}

/// Written out, or the name of a list of such things.
#[derive(Debug)]
pub enum Named<T> {
    Literal(T),
    Name(Name),
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub kind: LabelKind,
    /// Written with `=`, which claims that the label passes through.
    pub passes: bool,
    pub span: Span,
}

/// Labels in written order: a variant, a pattern, or the arguments of a box.
#[derive(Clone, Debug)]
pub struct Record {
    pub labels: Vec<Label>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Mapping {
    /// Empty for what initialisers emit.
    pub inputs: Vec<Named<Record>>,
    /// `None` if they are to be inferred.
    pub outputs: Option<Vec<Named<Record>>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct BoxDef {
    pub name: Name,
    /// At least one.
    pub mappings: Vec<BoxMapping>,
    pub body: Option<InlineCode>,
}

#[derive(Debug)]
pub struct BoxMapping {
    /// `None` for an initialiser.
    pub input: Option<Record>,
    pub outputs: Vec<Record>,
}

#[derive(Debug)]
pub struct InlineCode {
    pub language: Name,
    pub code: String,
    /// Where the code starts.
    pub span: Span,
}

#[derive(Debug)]
pub struct NetDef {
    pub name: Name,
    /// Empty unless the net is generic.
    pub formals: Vec<Formal>,
    pub signature: Option<Vec<Named<Mapping>>>,
    pub defs: Vec<Def>,
    pub topology: Topology,
}

/// An argument as the definition of a generic net declares it.
#[derive(Debug)]
pub struct Formal {
    pub name: Name,
    pub kind: FormalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormalKind {
    Topology,
    Label(LabelKind),
    Constant(TagType),
}

/// An argument as a use of a generic net gives it.
#[derive(Debug)]
pub enum Argument {
    /// A lone name is parsed as a topology, even if it names a constant.
    Topology(Rc<Topology>),
    Label(Label),
    Constant(Expr),
}

impl Argument {
    pub fn span(&self) -> Span {
        match self {
            Argument::Topology(topology) => topology.span,
            Argument::Label(label) => label.span,
            Argument::Constant(expr) => expr.span,
        }
    }
}

#[derive(Debug)]
pub struct Topology {
    pub kind: TopologyKind,
    /// For a postfix combinator, the operator and what follows it.
    pub span: Span,
}

#[derive(Debug)]
pub enum TopologyKind {
    Name(String),
    /// A use of a generic net, with at least one argument.
    Generic {
        name: Name,
        arguments: Vec<Argument>,
    },
    Identity,
    Filter(Filter),
    /// It `merges` if the result has all labels of all the records that it stored.
    Cell {
        patterns: Vec<Pattern>,
        merges: bool,
    },
    Serial(Vec<Topology>),
    Choice {
        branches: Vec<Branch>,
        ordered: bool,
    },
    Star {
        body: Box<Topology>,
        exits: Vec<Pattern>,
        ordered: bool,
    },
    Feedback {
        body: Box<Topology>,
        patterns: Vec<Pattern>,
    },
    Split {
        body: Box<Topology>,
        tag: Label,
        ordered: bool,
        placed: bool,
    },
    Fold {
        body: Box<Topology>,
        seed: Seed,
        until: Option<Pattern>,
    },
    Place {
        body: Box<Topology>,
        /// A number, or the name of a constant.
        rank: Expr,
    },
}

/// What gives a fold's state its labels and their first values.
#[derive(Debug)]
pub enum Seed {
    Values(Output),
    /// A name.
    Box(Box<Topology>),
}

#[derive(Debug)]
pub struct Branch {
    /// The variants written before the branch, as in `<{a}> A`.
    pub only: Option<Vec<Record>>,
    pub body: Topology,
}

#[derive(Debug)]
pub struct Pattern {
    pub record: Record,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub struct Filter {
    pub pattern: Record,
    /// The last case, and only the last, has no guard.
    pub cases: Vec<Case>,
}

#[derive(Debug)]
pub struct Case {
    pub guard: Option<Expr>,
    pub outputs: Vec<Output>,
}

#[derive(Debug)]
pub struct Output {
    pub items: Vec<Item>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item {
    Field { label: Label, source: Label },
    Text { label: Label, text: Vec<u8> },
    Tag { label: Label, value: Option<Expr> },
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The expression that is only a name.
    pub fn named(name: &str, span: Span) -> Expr {
        let label = Label { name: name.to_owned(), kind: LabelKind::Tag, passes: false, span };
        Expr { kind: ExprKind::Tag(label), span }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Number),
    /// A hexadecimal or octal literal of up to 32 bits. It is an `int` that widens with zeros.
    Bits(u32),
    /// A string, which can only be compared with a field.
    Text(Vec<u8>),
    /// A tag of the pattern, or a constant argument.
    Tag(Label),
    Unary(UnaryOp, Box<Expr>),
    /// The span is the operator's.
    Binary(BinaryOp, Span, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Abs,
    Not,
    Complement,
    Cast(TagType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Min,
    Max,
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    BitAnd,
    BitXor,
    BitOr,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
}

/// An element of metadata. The parser accepts any tag, and `snet-sema` gives them their meaning.
#[derive(Clone, Debug)]
pub struct Element {
    pub tag: Name,
    /// The attribute `name`.
    pub name: Option<String>,
    /// The attribute `value`, or else the text inside.
    pub value: String,
    pub children: Vec<Element>,
}
