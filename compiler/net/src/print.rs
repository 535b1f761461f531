//! Modules as text.

use std::fmt::{self, Display, Formatter};

use crate::text::Writer;
use crate::{Loop, Module, Term};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let writer = Writer::new(self);
        writeln!(f, "{}", writer.declarations("net"))?;
        write_term(f, &writer, &self.body, "")?;
        writeln!(f)
    }
}

fn write_term(f: &mut Formatter, writer: &Writer, term: &Term, indent: &str) -> fmt::Result {
    f.write_str(&head(writer, term, indent))?;
    let numbered = match term {
        Term::Choice(_) => true,
        Term::Serial(parts) if !parts.is_empty() => false,
        _ => {
            return term.operands().iter().try_for_each(|body| write_term(f, writer, body, indent));
        }
    };
    let inner = format!("{indent}  ");
    writeln!(f, "{{")?;
    for (index, operand) in term.operands().iter().enumerate() {
        f.write_str(&inner)?;
        if numbered {
            write!(f, "{index}: ")?;
        }
        write_term(f, writer, operand, &inner)?;
        writeln!(f)?;
    }
    write!(f, "{indent}}}")
}

/// What stands before a term's operands.
fn head(writer: &Writer, term: &Term, indent: &str) -> String {
    let tests = |it: &Loop| format!("{} {}", writer.site(it.site), writer.patterns(&it.patterns));
    match term {
        Term::Filter(filter) => format!("filter {}", writer.filter(filter, indent)),
        Term::Call(call) => format!("call {}", writer.call(*call)),
        Term::Cell(cell) => format!("cell {}", writer.cell(cell)),
        Term::Zip(cell, exits) => format!("zip {} {}", writer.cell(cell), writer.patterns(exits)),
        Term::Serial(parts) if parts.is_empty() => "identity".to_owned(),
        Term::Serial(_) => "serial ".to_owned(),
        Term::Choice(it) => {
            format!("choice {} {} ", writer.site(it.site), writer.routes(&it.routes))
        }
        Term::Star(star) => format!("star {} ", tests(star)),
        Term::Feedback(feedback) => format!("feedback {} ", tests(feedback)),
        Term::Split(split) => {
            let placed = if split.placed { "placed " } else { "" };
            format!("split {} {} {placed}", writer.site(split.site), writer.label(split.tag))
        }
        Term::Fold(fold) => {
            let (site, partial) =
                (writer.site(fold.site), if fold.is_partial { " partial" } else { "" });
            let until = fold.until.as_ref().map(|it| format!(" until {}", writer.pattern(it)));
            format!(
                "fold {site}{partial} {}{} ",
                writer.seed(&fold.seed, indent),
                until.unwrap_or_default()
            )
        }
        Term::Ordered(_) => "ordered ".to_owned(),
        Term::Hide(labels, _) => format!("hide {} ", writer.label_set(labels)),
        Term::Place(rank, _) => format!("place {rank} "),
        Term::Observe(observer) => format!("observe {}", writer.observer(observer)),
    }
}
