//! XML's own syntax: where a piece of markup ends, attributes, and references.

use crate::Error;
use crate::error::{Cause, Excerpt, cause};
use crate::input::Input;
use crate::scanner::{Scanner, parse_digits};

/// The longest XML tag. It leaves ample room for the longest label, even if each character is
/// written as a reference.
const MAX_TAG_BYTES: usize = 1 << 14;

pub(super) const CDATA_START: &[u8] = b"<![CDATA[";
pub(super) const CDATA_END: &[u8] = b"]]>";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Markup {
    Start,
    End,
    Cdata,
    /// A comment, processing instruction, or declaration of the XML version or the document type.
    Ignored,
}

#[cold]
pub(super) fn cut_off(input: &Input, at: usize, inside: &str) -> Error {
    input.error(at, cause!("the input ends inside {inside} that starts on this line"))
}

/// Reads the markup whose `<` is at `at`. Returns its kind and the position after it.
pub(super) fn scan(input: &mut Input, at: usize) -> Result<(Markup, usize), Error> {
    let (markup, start, end, name): (_, &[u8], &[u8], _) = match input.byte(at + 1)? {
        Some(b'?') => (Markup::Ignored, b"<?", b"?>", "a declaration"),
        Some(b'!') if input.has(at, b"<!--")? => (Markup::Ignored, b"<!--", b"-->", "a comment"),
        Some(b'!') if input.has(at, CDATA_START)? => {
            (Markup::Cdata, CDATA_START, CDATA_END, "a CDATA section")
        }
        Some(b'!') if input.has(at, b"<!DOCTYPE")? => {
            return Ok((Markup::Ignored, doctype_end(input, at)?));
        }
        Some(b'/') => return Ok((Markup::End, tag_end(input, at)?)),
        _ => return Ok((Markup::Start, tag_end(input, at)?)),
    };
    let body = at + start.len();
    let mut from = body;
    while let Some(close) = input.find(from, |piece| memchr::memchr(b'>', piece))? {
        from = close + 1;
        if input.window()[body..from].ends_with(end) {
            return Ok((markup, from));
        }
        // Otherwise a declaration that lacks its `?` would swallow records up to the next one.
        if is_declaration(&input.window()[at..from]) {
            return Err(input.error(at, cause!("a declaration must end with `?>`")));
        }
    }
    Err(cut_off(input, at, name))
}

/// Whether markup is an XML declaration, and no other processing instruction.
fn is_declaration(markup: &[u8]) -> bool {
    markup
        .strip_prefix(b"<?xml")
        .and_then(<[u8]>::first)
        .is_some_and(|it| !it.is_ascii_alphanumeric() && *it != b'-')
}

/// For an XML declaration: whether it names Latin-1 as the encoding.
pub(super) fn declares_latin1(markup: &[u8]) -> Option<bool> {
    let names = |name: &&[u8]| markup.windows(name.len()).any(|it| it.eq_ignore_ascii_case(name));
    is_declaration(markup)
        .then(|| [&b"ISO-8859-1\""[..], b"ISO-8859-1'", b"latin1"].iter().any(names))
}

/// The position behind a document type declaration, which may have further declarations in brackets.
fn doctype_end(input: &mut Input, at: usize) -> Result<usize, Error> {
    let (mut quote, mut is_in_brackets) = (None, false);
    let mut closes = |byte: u8| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            (None, b'[' | b']') => is_in_brackets = byte == b'[',
            _ => {}
        }
        quote.is_none() && !is_in_brackets && byte == b'>'
    };
    let end = input.find(at, |piece| piece.iter().position(|&byte| closes(byte)))?;
    end.map(|end| end + 1).ok_or_else(|| cut_off(input, at, "a document type declaration"))
}

/// The namespace prefix of a name, if it has one, and the rest.
fn split_name(name: &[u8]) -> (Option<&[u8]>, &[u8]) {
    memchr::memchr(b':', name)
        .map_or((None, name), |colon| (Some(&name[..colon]), &name[colon + 1..]))
}

fn tag_end(input: &mut Input, at: usize) -> Result<usize, Error> {
    let (mut quote, mut length) = (None, 0);
    let mut stops = |byte: u8| {
        match (quote, byte) {
            (_, b'<') | (None, b'>') => return true,
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        length += 1;
        length > MAX_TAG_BYTES
    };
    let Some(stop) = input.find(at + 1, |piece| piece.iter().position(|&byte| stops(byte)))? else {
        return Err(cut_off(input, at, "an XML tag"));
    };
    let tag = Excerpt(input.window()[at..stop].trim_ascii_end());
    if length > MAX_TAG_BYTES {
        Err(input.error(at, cause!("{tag} is longer than the limit of {MAX_TAG_BYTES} bytes")))
    } else if input.window()[stop] == b'<' {
        let missing = if quote.is_some() { "quote" } else { "`>`" };
        Err(input.error(at, cause!("{tag} has no closing {missing}")))
    } else {
        Ok(stop + 1)
    }
}

/// The name in an end tag, without a prefix.
pub(super) fn closed_name(tag: &[u8]) -> &[u8] {
    split_name(tag["</".len()..tag.len() - 1].trim_ascii_end()).1
}

/// A start tag, taken apart.
pub(super) struct StartTag<'a> {
    pub prefix: Option<&'a [u8]>,
    pub name: &'a [u8],
    /// It ends with `/>`.
    pub is_empty: bool,
    attributes: &'a [u8],
}

impl<'a> StartTag<'a> {
    pub fn new(tag: &'a [u8]) -> StartTag<'a> {
        let inside = &tag[1..tag.len() - 1];
        let emptied = inside.strip_suffix(b"/");
        let mut text = Scanner::new(emptied.unwrap_or(inside));
        let (prefix, name) = split_name(text.take_while(|byte| !byte.is_ascii_whitespace()));
        StartTag { prefix, name, is_empty: emptied.is_some(), attributes: text.rest }
    }

    /// The values of the attributes that the element may have, with their references unresolved. `xmlns` stands
    /// for the declaration of the element's own namespace, and those of others are skipped, as are
    /// attributes with another prefix than the element's and another local name than `names`.
    pub fn attributes<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<&'a [u8]>; N], Cause> {
        let mut values = [None; N];
        let mut text = Scanner::new(self.attributes);
        while text.peek().is_some() {
            let name = text.take_while(|byte| byte != b'=' && !byte.is_ascii_whitespace());
            let shown = Excerpt(name);
            let (name, is_skipped) = match split_name(name) {
                (Some(b"xmlns"), prefix) => (&b"xmlns"[..], Some(prefix) != self.prefix),
                (prefix @ Some(_), local) => {
                    let may_be_ours =
                        prefix == self.prefix || names.iter().any(|it| it.as_bytes() == local);
                    (name, !may_be_ours)
                }
                _ => (name, name == b"xmlns" && self.prefix.is_some()),
            };
            let index = names.iter().position(|known| known.as_bytes() == name);
            if index.is_none() && !is_skipped {
                return Err(cause!("expected an attribute ({}), found {shown}", names.join(", ")));
            }
            text.expect(b'=')?;
            let Some(quote) = [b'"', b'\''].into_iter().find(|&quote| text.eat(quote)) else {
                return Err(cause!("the value of {shown} must be in quotes"));
            };
            let value = text.take_while(|byte| byte != quote);
            if index.is_some_and(|index| !is_skipped && values[index].replace(value).is_some()) {
                return Err(cause!("the attribute {shown} is given twice"));
            }
            text.expect(quote)?;
        }
        Ok(values)
    }
}

/// Appends text to `out`, with line ends as LF and each reference put there by `push`.
pub(super) fn unescape(
    mut text: &[u8],
    out: &mut Vec<u8>,
    push: impl Fn(&mut Vec<u8>, char) -> Result<(), Cause>,
) -> Result<(), Cause> {
    while let Some(at) = memchr::memchr2(b'&', b'\r', text) {
        out.extend_from_slice(&text[..at]);
        text = &text[at..];
        let length = if text[0] == b'&' {
            let (c, length) = reference(text)?;
            push(out, c)?;
            length
        } else {
            // A CR on its own is a character of an array.
            out.extend((!text.starts_with(b"\r\n")).then_some(b'\r'));
            1
        };
        text = &text[length..];
    }
    out.extend_from_slice(text);
    Ok(())
}

/// The character that the reference at the start of `text` stands for, and the reference's length.
fn reference(text: &[u8]) -> Result<(char, usize), Cause> {
    let name =
        Scanner::new(&text[1..]).take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'#');
    let numbered = |digits, radix| char::from_u32(parse_digits(digits, radix)?.try_into().ok()?);
    let c = match name {
        b"lt" => Some('<'),
        b"gt" => Some('>'),
        b"amp" => Some('&'),
        b"quot" => Some('"'),
        b"apos" => Some('\''),
        [b'#', b'x' | b'X', digits @ ..] => numbered(digits, 16),
        [b'#', digits @ ..] => numbered(digits, 10),
        _ => None,
    };
    let end = 1 + name.len();
    c.filter(|_| text.get(end) == Some(&b';')).map(|c| (c, end + 1)).ok_or_else(|| {
        cause!("{} is not an XML reference; write `&` as `&amp;`", Excerpt(&text[..end]))
    })
}
