//! Refuses what is too large for the later stages, before it has cost much.

use super::{Failed, Parsed, Parser};
use crate::{Code, Diagnostic, Span};

/// The deepest nesting of brackets, nets and postfix combinators together. Every later stage
/// recurses as deeply.
const MAX_NESTING: usize = 1024;
/// The longest name, which is also the limit for a label in a record stream.
const MAX_NAME_BYTES: usize = 1024;
/// The most labels in a file. Sets of labels are bit sets, and the compiler keeps several for every
/// stream.
const MAX_LABELS: usize = 16_384;
/// A component's code is one function. Cranelift's time and memory grow with the product of its
/// checks and the values that live across them.
const MAX_RECORD_LABELS: usize = 2048;
const MAX_DIVISIONS: usize = 2048;
const MAX_TOKENS: usize = 65_536;
const MAX_ARGUMENTS: usize = 256;
const MAX_ERRORS: usize = 1000;

/// The size of the current component so far.
#[derive(Default)]
pub(super) struct Tally {
    pub tokens: usize,
    pub divisions: usize,
}

impl<'a> Parser<'a> {
    fn refuse(&mut self, message: &str, span: Span, remark: String, help: &str) -> Failed {
        self.abandon(Diagnostic::error(Code::Limit, message).at(span, remark).help(help))
    }

    /// Goes one level deeper. The caller restores `depth`.
    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        let help = "leave out needless brackets: chains of `..` and `|` may have any length";
        let remark = format!("more than {MAX_NESTING} levels");
        Err(self.refuse("the source is nested too deeply", self.span(), remark, help))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let result = self.descend().and_then(|()| parse(self));
        self.depth = depth;
        result
    }

    /// Parses a filter, a synchrocell, a box's signature or a loop's patterns.
    pub(super) fn component<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.span();
        self.tally = Tally::default();
        let component = parse(self)?;
        self.check_tally(start).map(|()| component)
    }

    pub(super) fn check_tally(&mut self, start: Span) -> Parsed<()> {
        let remark = if self.tally.tokens > MAX_TOKENS {
            format!("more than {MAX_TOKENS} names, numbers and signs")
        } else if self.tally.divisions > MAX_DIVISIONS {
            format!("more than {MAX_DIVISIONS} divisions")
        } else {
            return Ok(());
        };
        let help = "share its work among several, joined with `..` or `|`";
        Err(self.refuse("the component is too large", start, remark, help))
    }

    /// Fails if a record that has `count` labels may not get another.
    pub(super) fn check_record(&mut self, count: usize) -> Parsed<()> {
        if count < MAX_RECORD_LABELS {
            return Ok(());
        }
        let help = "name only the labels that are used here: the others are inherited";
        let remark = format!("more than {MAX_RECORD_LABELS}");
        Err(self.refuse("the record has too many labels", self.span(), remark, help))
    }

    /// Fails if a net may not have an argument with this number, counted from 1.
    pub(super) fn check_arguments(&mut self, number: usize) -> Parsed<()> {
        if number <= MAX_ARGUMENTS {
            return Ok(());
        }
        let remark = format!("more than {MAX_ARGUMENTS}");
        let help = "divide the net into several";
        Err(self.refuse("the net has too many arguments", self.span(), remark, help))
    }

    /// Fails if the current token is too long for a name.
    pub(super) fn check_name(&mut self) -> Parsed<()> {
        if self.text().len() <= MAX_NAME_BYTES {
            return Ok(());
        }
        let remark = format!("more than {MAX_NAME_BYTES} characters");
        Err(self.refuse("the name is too long", self.span(), remark, "shorten it"))
    }

    pub(super) fn count_label(&mut self, name: &'a str, span: Span) -> Parsed<()> {
        self.label_names.insert(name);
        if self.label_names.len() <= MAX_LABELS {
            return Ok(());
        }
        let help = "tell records apart by the value of one tag instead";
        let remark = format!("more than {MAX_LABELS} different names");
        Err(self.refuse("the file has too many labels", span, remark, help))
    }

    pub(super) fn check_errors(&mut self) {
        if self.errors.len() == MAX_ERRORS {
            let help = "the rest of the file was not read; check that it is S-Net source";
            let error = Diagnostic::error(Code::Limit, "there are too many errors");
            self.abandon(error.at(self.span(), "").help(help));
        }
    }
}
