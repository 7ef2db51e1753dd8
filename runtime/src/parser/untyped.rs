//! A candidate with no type to fit: it is written out as JSON as it stands.

use super::candidates::Place;
use super::choice::{Found, Search};
use crate::fit::{Cost, Fitted, Home, Source, Value, call_parts, calls_in};
use crate::report::{Faults, Kinds, Notes, Span};
use crate::syntax::{Cursor, Flags, Halt, Reader, Sort, Tape, write};
use crate::{ErrorKind, RepairKind};

/// The repaired text, or else the candidate's own.
pub(super) fn or_whole(json: Option<String>, reply: &str, span: Span) -> String {
    json.unwrap_or_else(|| {
        if reply.trim_matches([' ', '\t', '\r', '\n']).len() == span.range().len() {
            reply
        } else {
            &reply[span.range()]
        }
        .to_owned()
    })
}

/// Text that is equal for candidates that differ only in layout.
pub(super) fn identity(found: &Found, reply: &str) -> String {
    let json = or_whole(found.json.clone(), reply, found.span);
    serde_json::from_str::<serde_json::Value>(&json).map_or(json, |value| value.to_string())
}

/// The keys and the nesting of a tape, which is all that the repairs' paths need.
fn outline(tape: &Tape, text: &str) -> Fitted {
    /// Paths are worked out by recursion.
    const DEEPEST: usize = 256;
    let (mut fitted, mut ends) = (Fitted::default(), Vec::new());
    fitted.items.reserve_exact(tape.nodes.len());
    for (at, node) in tape.nodes.iter().enumerate() {
        while ends.pop_if(|end| *end <= at).is_some() {}
        ends.extend(node.is_container().then(|| at + node.size()));
        match node.sort() {
            _ if ends.len() > DEEPEST => return Fitted::default(),
            Sort::List => fitted.push(node.start, Value::List(node.size() as u32, node.end)),
            Sort::Object | Sort::Call => fitted.push(node.start, Value::Map(node.size() as u32, node.end)),
            _ if node.has(Flags::DECODED) && node.span().range().len() < 100 => {
                fitted.push_text(node.start, &tape.text(*node, text))
            }
            _ => fitted.push(node.start, Value::Text(Home::Reply, node.span())),
        }
    }
    fitted
}

pub(super) fn found(search: &Search<'_>, tape: &mut Tape, span: Span, place: Place) -> Result<(Found, Cost), Faults> {
    let (text, mut merit) = (search.c.text, place.merit);
    // The LaTeX and path rules apply only to text that needs other repairs.
    let raw = || tape.nodes.iter().filter(|node| node.is_textual() && node.has(Flags::RAW));
    let is_alone = text.trim_matches([' ', '\t', '\r', '\n']).len() == span.range().len();
    if is_alone
        && tape.notes.kinds == Kinds::NONE.with(RepairKind::Backslash)
        && raw().filter(|node| node.has(Flags::ALSO_JSON)).count() == tape.notes.count
    {
        tape.notes = Notes::default();
    }
    let s = Source::new(tape, text);
    let root = calls_in(&s, 0, &|_| false)
        .filter(|_| place.enveloped || s.node(1).sort() == Sort::Call)
        .and_then(|list| s.only_item(list))
        .unwrap_or(0);
    let arguments = if s.node(root).sort() == Sort::Call {
        Some(root + 2)
    } else {
        call_parts(&s, root, &|_| false).filter(|_| place.enveloped).map(|(_, arguments)| arguments)
    };
    let root = arguments.unwrap_or(root);
    let mut json = String::new();
    if s.node(root).sort() == Sort::Str
        && (arguments.is_some()
            || tape.notes.kinds.has(RepairKind::Escaped) && text[span.range()].starts_with(['{', '[']))
    {
        let inner = s.text(root).into_owned();
        let mut reader = Reader::new(0, inner.len());
        let halt = reader.run(&Cursor::new(&inner, search.c.rules, search.c.budget));
        if matches!(halt, Halt::Cut { .. }) {
            reader.tape.note(RepairKind::CutOff, 0, 0);
        } else if halt != Halt::Whole {
            let kind = if halt == Halt::TooDeep { ErrorKind::Limit } else { ErrorKind::Invalid };
            return Err(crate::report::Fault::new(kind, span, "JSON", "escaped text that is none").into());
        }
        write::json(&reader.tape, 0, &inner, &mut json);
        tape.notes.absorb(&reader.tape.notes, Some(span));
    } else if tape.notes.count > 0 || root > 0 {
        write::json(tape, root, text, &mut json);
    }
    if root > 0 {
        tape.notes.add(RepairKind::ToolCall, span);
    }
    // `[note]` on a line, or a list in the middle of a sentence, yields to any other value.
    let is_inline = !is_alone
        && text[span.end as usize..].trim_start_matches(' ').starts_with(|c: char| c.is_alphanumeric() || c == '.');
    let is_words = tape.nodes.len() == 2 && tape.nodes[1].sort() == Sort::Text;
    merit.is_good &= tape.nodes[0].sort() != Sort::List || !(is_inline || is_words);
    let fitted = if tape.notes.count > 0 { outline(tape, text) } else { Fitted::default() };
    let json = Some(json).filter(|json| !json.is_empty());
    Ok((Found { fitted, notes: std::mem::take(&mut tape.notes), span, json, merit, pair: place.pair }, Cost::default()))
}
