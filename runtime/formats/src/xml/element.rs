//! What the start tags of `record`, `field`, `tag` and `btag` say.

use std::borrow::Cow;

use super::markup::{self, StartTag};
use crate::error::{Cause, Excerpt, cause};
use crate::value::label_name;
use crate::{Kind, Mode};

#[derive(Clone, Copy, Default)]
pub(super) struct RecordTag {
    pub terminates: bool,
    pub is_empty: bool,
    pub mode: Option<Mode>,
    pub names_interface: bool,
}

impl RecordTag {
    pub fn parse(tag: &[u8]) -> Result<RecordTag, Cause> {
        let start = StartTag::new(tag);
        if start.name != b"record" {
            return Err(cause!("expected `<record>`, found {}", Excerpt(tag)));
        }
        let [xmlns, ty, mode, interface] =
            start.attributes(["xmlns", "type", "mode", "interface"])?;
        if check_namespace(xmlns)?.is_none() && start.prefix.is_some() {
            return Err(cause!("{} does not declare the namespace of its prefix", Excerpt(tag)));
        }
        Ok(RecordTag {
            terminates: one_of("type", ty, &["data", "terminate"])? == Some(1),
            is_empty: start.is_empty,
            mode: one_of("mode", mode, &["textual", "binary"])?
                .map(|index| [Mode::Textual, Mode::Binary][index]),
            names_interface: check_interface(interface)?,
        })
    }
}

pub(super) struct LabelTag {
    pub kind: Kind,
    pub is_empty: bool,
    pub name: String,
}

pub(super) const fn element_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Field => "field",
        Kind::Tag => "tag",
        Kind::BindingTag => "btag",
    }
}

impl LabelTag {
    /// If the stream declares Latin-1, a label that is not UTF-8 is read so.
    pub fn parse(tag: &[u8], is_latin1: bool) -> Result<LabelTag, Cause> {
        let start = StartTag::new(tag);
        let mut kinds = [Kind::Field, Kind::Tag, Kind::BindingTag].into_iter();
        let Some(kind) = kinds.find(|&kind| element_name(kind).as_bytes() == start.name) else {
            return Err(unexpected_child(tag));
        };
        let [label, interface, xmlns] = start.attributes(["label", "interface", "xmlns"])?;
        check_namespace(xmlns)?;
        check_interface(interface)?;
        let label = label.ok_or_else(|| cause!("{} has no `label`", Excerpt(tag)))?;
        let label: Cow<[u8]> = match is_latin1 && str::from_utf8(label).is_err() {
            true => String::from_iter(label.iter().copied().map(char::from)).into_bytes().into(),
            false => label.into(),
        };
        Ok(LabelTag {
            kind,
            is_empty: start.is_empty,
            name: label_name(&resolve(&label)?)?.to_owned(),
        })
    }
}

pub(super) fn unexpected_child(found: &[u8]) -> Cause {
    cause!("expected `<field>`, `<tag>`, `<btag>` or `</record>`, found {}", Excerpt(found))
}

fn check_namespace(value: Option<&[u8]>) -> Result<Option<usize>, Cause> {
    one_of("xmlns", value, &["snet-home.org"])
}

/// Checks the attribute `interface`, and returns whether it is present.
fn check_interface(value: Option<&[u8]>) -> Result<bool, Cause> {
    Ok(one_of("interface", value, &["C4SNet", "SAC4SNet"])?.is_some())
}

/// Which of `choices` an attribute has, if it is there.
fn one_of(attribute: &str, value: Option<&[u8]>, choices: &[&str]) -> Result<Option<usize>, Cause> {
    let Some(value) = value.map(resolve).transpose()? else { return Ok(None) };
    choices.iter().position(|choice| choice.as_bytes() == &*value).map(Some).ok_or_else(|| {
        cause!(
            "expected `{}` as the {attribute}, found {}",
            choices.join("` or `"),
            Excerpt(&value)
        )
    })
}

/// An attribute's value in UTF-8.
fn resolve(value: &[u8]) -> Result<Cow<'_, [u8]>, Cause> {
    if !value.contains(&b'&') {
        return Ok(value.into());
    }
    let mut text = Vec::new();
    markup::unescape(value, &mut text, |out, c| {
        out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        Ok(())
    })?;
    Ok(text.into())
}
