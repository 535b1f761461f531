//! What a picture shows, before anything has a place.

/// A part of a network, with one stream in and one out.
pub struct Figure {
    pub(crate) form: Form,
    pub(crate) operands: Vec<Figure>,
    /// Lines that list the variants on each stream. There are none if no record travels there.
    pub(crate) input: Vec<String>,
    pub(crate) output: Vec<String>,
    /// Shown while the pointer rests on it.
    pub(crate) tip: String,
    /// Its share of the busy time, from 0 to 1.
    pub(crate) heat: Option<f64>,
}

/// A `symbol` is the combinator as the source spells it.
pub(crate) enum Form {
    Component {
        class: Class,
        title: Option<String>,
        lines: Vec<String>,
    },
    /// Any number of operands, one after the other.
    Row,
    Choice {
        symbol: &'static str,
    },
    Star {
        symbol: &'static str,
        exits: Vec<String>,
    },
    Feedback {
        patterns: Vec<String>,
    },
    Split {
        symbol: &'static str,
        tag: String,
    },
    Frame {
        class: Class,
        title: String,
    },
}

/// What a rectangle stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Box,
    Filter,
    Cell,
    Observer,
    /// The replicas that are not drawn.
    Replica,
    Net,
    Region,
    /// A frame around a term that hides labels, is placed, keeps order or is a fold.
    Scope,
}

impl Figure {
    pub(crate) fn new(form: Form, operands: Vec<Figure>) -> Figure {
        let input = operands.first().map(|first| first.input.clone()).unwrap_or_default();
        let output = operands.last().map(|last| last.output.clone()).unwrap_or_default();
        Figure { form, operands, input, output, tip: String::new(), heat: None }
    }

    pub(crate) fn row(mut parts: Vec<Figure>) -> Figure {
        if parts.len() == 1 { parts.remove(0) } else { Figure::new(Form::Row, parts) }
    }

    pub(crate) fn framed(class: Class, title: String, parts: Vec<Figure>) -> Figure {
        Figure::new(Form::Frame { class, title }, vec![Figure::row(parts)])
    }

    /// The figure as a row.
    pub(crate) fn parts(&self) -> &[Figure] {
        if matches!(self.form, Form::Row) { &self.operands } else { std::slice::from_ref(self) }
    }
}

impl Class {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Class::Box => "box",
            Class::Filter => "filter",
            Class::Cell => "cell",
            Class::Observer => "observer",
            Class::Replica => "replica",
            Class::Net => "net",
            Class::Region => "region",
            Class::Scope => "scope",
        }
    }

    /// The colours of the inside and of the outline. Red is kept for heat.
    pub(crate) fn colours(self, heat: Option<f64>) -> (String, &'static str) {
        let (fill, stroke) = match self {
            Class::Box => ("#dbe9fa", "#24558f"),
            Class::Filter => ("#ffffff", "#57606a"),
            Class::Cell => ("#ebe3f8", "#6142a0"),
            Class::Observer | Class::Replica => ("#ffffff", "#8c959f"),
            Class::Net => ("none", "#a8b1bb"),
            Class::Region => ("#e6f4e7", "#69ab72"),
            Class::Scope => ("none", "#8c959f"),
        };
        // The square root makes small shares, which are the most common, easier to tell apart.
        let towards = |cold: f64, hot: f64, heat: f64| (cold + (hot - cold) * heat.sqrt()) as u8;
        let hot =
            |heat| format!("#ff{:02x}{:02x}", towards(250., 112., heat), towards(230., 77., heat));
        (heat.map_or(fill.to_owned(), hot), stroke)
    }

    pub(crate) fn is_dashed(self) -> bool {
        matches!(self, Class::Replica | Class::Scope)
    }
}
