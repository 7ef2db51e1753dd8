//! A tape to a value: it is fitted to the type or, with none, written out as JSON as it stands.

use crate::fit::{Cost, Fitted, Home, Source, Value, call_parts, calls_in};
use crate::report::{Fault, Faults, Kinds, Notes, Span};
use crate::sources::candidate::Weight;
use crate::sources::found::Found;
use crate::sources::task::{Fit, Fitting, Task};
use crate::syntax::{Cursor, Flags, Halt, Reader, Sort, Tape, write};
use crate::{ErrorKind, RepairKind};

/// The keys and the nesting of a tape, which is all that the repairs' paths need.
fn outline(tape: &Tape, text: &str) -> Fitted {
    /// Paths are worked out by recursion.
    const DEEPEST: usize = 256;
    let mut fitted = Fitted::default();
    let mut ends = Vec::new();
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

/// Whether all that `tape` needs is the LaTeX or the path rule, which does not apply to valid JSON.
fn is_valid_as_it_is(tape: &Tape) -> bool {
    let raw = tape.nodes.iter().filter(|node| node.is_textual() && node.has(Flags::RAW));
    tape.notes.kinds == Kinds::NONE.with(RepairKind::Backslash)
        && raw.filter(|node| node.has(Flags::ALSO_JSON)).count() == tape.notes.count
}

/// A list of lists in which a bracket was supplied or dropped, if that could as well have been done in another place:
/// its items are not equally deep, or it only wraps another.
fn uneven_list(tape: &Tape) -> Option<Span> {
    const DEEPEST: usize = 8;
    if !tape.notes.kinds.has(RepairKind::Bracket) {
        return None;
    }
    let depth = |at: usize| {
        let chain = tape.nodes[at..at + tape.nodes[at].size()].iter().take(DEEPEST);
        chain.take_while(|node| node.sort() == Sort::List).count()
    };
    let is_uneven = |at: usize| {
        let mut depths = tape.children(at).map(depth);
        let first = depths.next().unwrap_or(0);
        let has_one_item = tape.children(at).nth(1).is_none();
        depths.any(|other| other != first) || (has_one_item && first > 1)
    };
    let is_mended = |list: Span| {
        let mut mended = tape.notes.list.iter().filter(|note| note.kind == RepairKind::Bracket).take(DEEPEST);
        mended.any(|note| note.span.start <= list.end + 1 && note.span.end >= list.start)
    };
    let mut lists = tape.nodes.iter().enumerate().filter(|(_, node)| node.sort() == Sort::List);
    lists.find(|(at, node)| is_uneven(*at) && is_mended(node.span())).map(|(_, node)| node.span())
}

/// The position of the arguments, if the tape is one tool call.
fn arguments(s: &Source<'_>, is_enveloped: bool) -> Option<usize> {
    let list = calls_in(s, 0, &|_| false).filter(|_| is_enveloped || s.node(1).sort() == Sort::Call);
    let call = list.and_then(|list| s.only_item(list)).unwrap_or(0);
    match s.node(call).sort() {
        Sort::Call => Some(call + 2),
        _ => call_parts(s, call, &|_| false).filter(|_| is_enveloped).map(|(_, arguments)| arguments),
    }
}

/// The JSON that the string `inner`, which stands at `span`, holds, and the repairs of that.
fn unescaped(c: &Cursor<'_>, inner: &str, span: Span) -> Result<(String, Notes), Faults> {
    let mut reader = Reader::new(0, inner.len());
    let mut json = String::new();
    match reader.run(&Cursor::new(inner, c.rules, c.budget)) {
        Halt::Whole => {}
        Halt::Cut { .. } => reader.tape.note(RepairKind::CutOff, 0, 0),
        halt => {
            let kind = if halt == Halt::TooDeep { ErrorKind::Limit } else { ErrorKind::Invalid };
            return Err(Fault::new(kind, span, "JSON", "escaped text that is none").into());
        }
    }
    write::json(&reader.tape, 0, inner, &mut json);
    Ok((json, reader.tape.notes))
}

/// `[note]` on a line, or a list in the middle of a sentence, yields to any other value.
fn weight(tape: &Tape, after: &str) -> Weight {
    let is_inline = after.trim_start_matches(' ').starts_with(|c: char| c.is_alphanumeric() || c == '.');
    let is_one_word = tape.nodes.len() == 2 && tape.nodes[1].sort() == Sort::Text;
    if tape.nodes[0].sort() == Sort::List && (is_inline || is_one_word) { Weight::Weak } else { Weight::Full }
}

/// Fits the value at `at` on `tape` to the type or, with none, writes it out as it stands.
#[inline]
pub(super) fn fit(task: &Task<'_>, tape: &mut Tape, at: usize, span: Span, is_enveloped: bool) -> Fitting {
    match task.setting {
        Some(setting) => task.fit(setting, tape, at, span, is_enveloped),
        None => write(task, tape, span, is_enveloped),
    }
}

fn write(task: &Task<'_>, tape: &mut Tape, span: Span, is_enveloped: bool) -> Fitting {
    let text = task.c.text;
    if text.trim_matches([' ', '\t', '\r', '\n']).len() == span.range().len() && is_valid_as_it_is(tape) {
        tape.notes = Notes::default();
    }
    if let Some(list) = uneven_list(tape) {
        tape.notes.add(RepairKind::Guess, list);
    }
    let refusals = task.refusals(tape);
    if refusals.count > 0 {
        return Err(refusals);
    }
    let s = Source::new(tape, text);
    let root = arguments(&s, is_enveloped).unwrap_or(0);
    let mut json = String::new();
    let is_escaped = tape.notes.kinds.has(RepairKind::Escaped) && text[span.range()].starts_with(['{', '[']);
    if s.node(root).sort() == Sort::Str && (root > 0 || is_escaped) {
        let notes;
        (json, notes) = unescaped(task.c, &s.text(root), span)?;
        tape.notes.absorb(&notes, Some(span));
    } else if tape.notes.count > 0 || root > 0 {
        write::json(tape, root, text, &mut json);
    }
    if root > 0 {
        tape.notes.add(RepairKind::ToolCall, span);
    }
    let fitted = if tape.notes.count > 0 { outline(tape, text) } else { Fitted::default() };
    let weight = weight(tape, &text[span.end as usize..]);
    let json = Some(json).filter(|json| !json.is_empty());
    Ok(Fit {
        found: Found { fitted, notes: std::mem::take(&mut tape.notes), span, json },
        cost: Cost::default(),
        weight,
    })
}
