//! Walking through an XML document without building its tree.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::encoding::detect_encoding;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Runtime;

/// What is wrong with a document, in words.
pub(super) type Fault = String;

/// An element that has just ended.
pub(super) struct Element<'a> {
    /// Its name and those of the elements around it, from below the root, without prefixes.
    pub path: &'a [&'a str],
    /// Its text, if it has no children.
    pub text: &'a str,
    /// Its start tag.
    pub tag: &'a BytesStart<'a>,
    /// The start tag of the element around it.
    pub parent: &'a BytesStart<'a>,
}

/// The value of an attribute; empty if it is not there.
pub(super) fn attribute<'a>(tag: &'a BytesStart, name: &str) -> Result<Cow<'a, str>, Fault> {
    let Some(found) = tag.try_get_attribute(name).map_err(|e| e.to_string())? else {
        return Ok(Cow::default());
    };
    let value = found.normalized_value(XmlVersion::Implicit1_0);
    value.map_err(|error| error.to_string())
}

/// The text of a document, in the encoding that its first bytes or its declaration name.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let declared = || match Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        Ok(Event::Decl(declaration)) => declaration.encoder().map(Encoding::output_encoding),
        _ => None,
    };
    let detected = detect_encoding(bytes).map(|found| found.encoding());
    let encoding = detected.filter(|&found| found != UTF_8).or_else(declared);
    encoding.unwrap_or(UTF_8).decode(bytes).0
}

/// Shows `visit` each element below the root as it ends, so children come before their parent.
///
/// It stops early if the runtime is cancelled.
pub(super) fn walk(
    document: &str,
    (format, root): (&str, &str),
    runtime: &Runtime,
    mut visit: impl FnMut(Element) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut reader = Reader::from_str(document);
    reader.config_mut().expand_empty_elements = true;
    // Receivers write names such as "A & B" as they are.
    reader.config_mut().allow_dangling_amp = true;
    let line = |position| {
        let before = document.bytes().take(position as usize);
        before.filter(|&byte| byte == b'\n').count() + 1
    };
    let broken = |cause| format!("this is not a whole {format} file: {cause}");
    let (mut tags, mut path, mut text) = (Vec::new(), Vec::new(), String::new());
    let mut has_root = false;
    while !runtime.is_cancelled() {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        match event.map_err(|e| broken(format!("line {}: {e}", line(reader.error_position()))))? {
            Event::Start(tag) => {
                // Taken from the document, which outlives the tag.
                let end = start + 1 + tag.name().into_inner().len();
                let name = document.get(end - tag.local_name().into_inner().len()..end);
                let name = name.unwrap_or_default();
                if tags.is_empty() && name != root {
                    return Err(format!("this is not a {format} file: it has <{name}>"));
                }
                has_root = true;
                path.push(name);
                tags.push(tag);
                text.clear();
            }
            Event::End(_) => {
                if let [.., parent, tag] = tags.as_slice() {
                    let (path, text) = (&path[1..], text.trim());
                    let element = Element {
                        path,
                        text,
                        tag,
                        parent,
                    };
                    visit(element)
                        .map_err(|fault| format!("line {}: {fault}", line(start as _)))?;
                }
                path.pop();
                tags.pop();
                text.clear();
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => {
                let written = format!("&{};", &*name);
                text.push_str(&unescape(&written).unwrap_or(Cow::Borrowed(&written)));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    match path.last() {
        Some(open) => Err(broken(format!("it ends inside <{open}>"))),
        None if has_root || document.trim().is_empty() => Ok(()),
        None => Err(format!("this is not a {format} file: it has no <{root}>")),
    }
}
