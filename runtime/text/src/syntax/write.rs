//! Writes a tape as JSON with no type to guide it.

use super::scan::next_special;
use super::{Node, Sort, Tape, words};

pub fn push_quoted(out: &mut String, text: &str) {
    // In place, so that a long string is not copied twice.
    out.reserve(text.len() + 2);
    out.push('"');
    let mut from = 0;
    loop {
        let at = next_special(text.as_bytes(), from, b'"');
        out.push_str(&text[from..at]);
        match text.as_bytes().get(at) {
            None => return out.push('"'),
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(_) => out.push_str(serde_json::Value::from(&text[at..=at]).to_string().trim_matches('"')),
        }
        from = at + 1;
    }
}

/// The JSON of untyped text that is a literal or a number.
pub fn scalar(text: &str) -> Option<String> {
    let literal = words::literal(text).map(|(sort, _)| literal(sort).to_owned());
    literal.or_else(|| words::number(text))
}

fn literal(sort: Sort) -> &'static str {
    match sort {
        Sort::True => "true",
        Sort::False => "false",
        _ => "null",
    }
}

/// Appends the value at `root`. A tool call gives its arguments.
pub fn json(tape: &Tape, root: usize, text: &str, out: &mut String) {
    /// An open container: where it ends, whether it is an object, and how many nodes it has directly so far.
    struct Open(usize, bool, usize);

    let mut open = Vec::<Open>::new();
    let mut at = root;
    loop {
        let node: Node = tape.nodes[at];
        if node.sort() == Sort::Call {
            at += 2;
            continue;
        }
        if let Some(Open(_, is_object, count)) = open.last_mut() {
            out.push_str(if *count == 0 {
                ""
            } else if *is_object && *count % 2 == 1 {
                ": "
            } else {
                ", "
            });
            *count += 1;
        }
        match node.sort() {
            Sort::List | Sort::Object | Sort::Call => {
                out.push(if node.sort() == Sort::Object { '{' } else { '[' });
                open.push(Open(at + node.size(), node.sort() == Sort::Object, 0));
            }
            Sort::Int | Sort::Float => out.push_str(&text[node.span().range()]),
            Sort::Str => push_quoted(out, &tape.text(node, text)),
            Sort::Text => {
                let word = tape.text(node, text);
                match scalar(&word) {
                    Some(json) => out.push_str(&json),
                    None => push_quoted(out, &word),
                }
            }
            sort => out.push_str(literal(sort)),
        }
        at += 1;
        while let Some(Open(_, is_object, _)) = open.pop_if(|open| open.0 <= at) {
            out.push(if is_object { '}' } else { ']' });
        }
        if open.is_empty() {
            return;
        }
    }
}
