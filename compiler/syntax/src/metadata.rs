//! Reads `<metadata>`, which looks like XML but has the comments of C and no entities.

use crate::ast::{Element, Name};
use crate::preprocess::Text;
use crate::{Code, Diagnostic};

const MAX_DEPTH: usize = 200;

/// Reads the element that starts at a byte, and tells where it ends.
pub(crate) fn parse(source: &Text, start: usize) -> Result<(Element, usize), Diagnostic> {
    let mut reader = Reader { source, at: start };
    Ok((reader.element(0)?, reader.at))
}

struct Reader<'a> {
    source: &'a Text,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(char::is_whitespace);
            let rest = self.rest();
            let end = match rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.at += rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.skip_blanks();
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let end = self.at + self.rest().chars().next().map_or(0, char::len_utf8);
        let help = match self.rest().chars().next() {
            Some('!' | '?') => "metadata has no XML comments or prologs; write /* comments */",
            _ => "a key is written <key value=\"text\"/> or <key>text</key>",
        };
        Diagnostic::error(Code::Metadata, format!("expected {what} in metadata"))
            .at(self.source.span(self.at..end), "")
            .help(help)
    }

    fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Result<Name, Diagnostic> {
        self.skip_blanks();
        let start = self.at;
        match self.take_while(|c| c.is_ascii_alphanumeric() || "_-:.".contains(c)) {
            "" => Err(self.expected("a name")),
            text => Ok(Name { text: text.to_owned(), span: self.source.span(start..self.at) }),
        }
    }

    fn element(&mut self, depth: usize) -> Result<Element, Diagnostic> {
        self.expect("<")?;
        let tag = self.name()?;
        if depth > MAX_DEPTH {
            return Err(Diagnostic::error(Code::Limit, "the metadata is nested too deeply")
                .at(tag.span, format!("more than {MAX_DEPTH} levels"))
                .help("put the metadata inside the net that it is about"));
        }
        let mut element = Element { tag, name: None, value: String::new(), children: Vec::new() };
        while !self.eat(">") {
            if self.eat("/>") {
                return Ok(element);
            }
            let attribute = self.name()?;
            self.expect("=")?;
            self.expect("\"")?;
            let value = self.take_while(|c| c != '"' && c != '\n').to_owned();
            if !self.rest().starts_with('"') {
                return Err(self.expected("a closing `\"`"));
            }
            self.at += 1;
            match attribute.text.as_str() {
                "name" => element.name = Some(value),
                "value" => element.value = value,
                _ => {}
            }
        }
        while !self.eat("</") {
            match self.take_while(|c| c != '<').trim() {
                "" if self.rest().is_empty() => return Err(self.unclosed(&element.tag)),
                "" => element.children.push(self.element(depth + 1)?),
                text => element.value += text,
            }
        }
        let closing = self.name()?;
        if closing.text != element.tag.text {
            return Err(self
                .unclosed(&element.tag)
                .at(closing.span, "this closes another element"));
        }
        self.expect(">")?;
        Ok(element)
    }

    fn unclosed(&self, tag: &Name) -> Diagnostic {
        Diagnostic::error(Code::Metadata, format!("`<{}>` is not closed", tag.text))
            .at(tag.span, "")
            .help(format!("end it with `</{}>`, or write `/>` if it is empty", tag.text))
    }
}
