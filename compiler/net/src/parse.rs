//! Modules from text.

use crate::text::Reader;
use crate::{Choice, Error, Fold, Loop, Module, Split, Term};

/// Reads what `Display` writes. The result passes [`crate::verify`].
pub fn parse(text: &str) -> Result<Module, Error> {
    let mut reader = Reader::new(text, "net")?;
    let body = term(&mut reader)?;
    reader.tokens.expect_end()?;
    Ok(Module { body, ..reader.module })
}

fn term(reader: &mut Reader) -> Result<Term, Error> {
    let start = reader.tokens.position();
    let mut term = head(reader)?;
    reader.tokens.descend()?;
    operands(reader, &mut term)?;
    reader.tokens.ascend();
    reader.check(start, |verifier| verifier.head(&term))?;
    Ok(term)
}

fn operands(reader: &mut Reader, outer: &mut Term) -> Result<(), Error> {
    let (list, numbered) = match outer {
        Term::Choice(choice) => (&mut choice.branches, true),
        Term::Serial(parts) if reader.tokens.sees("{") => (parts, false),
        _ => {
            for body in outer.operands_mut() {
                *body = term(reader)?;
            }
            return Ok(());
        }
    };
    reader.tokens.expect("{")?;
    while !reader.tokens.eat("}") {
        if numbered {
            reader.tokens.ordinal(list.len())?;
            reader.tokens.expect(":")?;
        }
        list.push(term(reader)?);
    }
    Ok(())
}

/// Parses a term up to its operands. It is a separate function so that its large stack frame is not
/// part of the recursion.
fn head(reader: &mut Reader) -> Result<Term, Error> {
    let body = Box::new(Term::IDENTITY);
    let start = reader.tokens.position();
    Ok(match reader.tokens.word("a term")? {
        "filter" => Term::Filter(reader.filter()?),
        "call" => Term::Call(reader.call()?),
        "cell" => Term::Cell(reader.cell()?),
        "zip" => Term::Zip(reader.cell()?, reader.patterns()?),
        "identity" if reader.tokens.sees("{") => return Err(reader.tokens.expected("a term")),
        "serial" if !reader.tokens.sees("{") => return Err(reader.tokens.expected("`{`")),
        "identity" | "serial" => Term::IDENTITY,
        "choice" => {
            let (site, routes) = (reader.site()?, reader.routes()?);
            Term::Choice(Choice { site, routes, branches: Vec::new() })
        }
        "star" => Term::Star(Loop { site: reader.site()?, patterns: reader.patterns()?, body }),
        "feedback" => {
            Term::Feedback(Loop { site: reader.site()?, patterns: reader.patterns()?, body })
        }
        "split" => {
            let (site, tag) = (reader.site()?, reader.label()?);
            Term::Split(Split { site, tag, placed: reader.tokens.eat("placed"), body })
        }
        "fold" => {
            let (site, is_partial) = (reader.site()?, reader.tokens.eat("partial"));
            let seed = reader.seed()?;
            let until = reader.tokens.eat("until").then(|| reader.pattern()).transpose()?;
            Term::Fold(Box::new(Fold { body, seed, until, is_partial, site }))
        }
        "ordered" => Term::Ordered(body),
        "hide" => Term::Hide(reader.label_set()?, body),
        "place" => Term::Place(reader.tokens.number()?, body),
        "observe" => Term::Observe(Box::new(reader.observer()?)),
        other => return Err(start.error(format!("expected a term, found `{other:.40}`"))),
    })
}
