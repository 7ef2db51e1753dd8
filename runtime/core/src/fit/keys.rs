//! Holds the key of a map to the schema of its keys.

use super::{Fitter, Source, Value};
use crate::report::ErrorKind;
use crate::schema::shape::{Kind, ShapeId, Shapes};
use crate::schema::wording::quoted;
use crate::syntax::{Node, Sort, Tape};

/// Whether the node at `key`, whose text is `written`, fits `shape`. Nothing is left of it in `out`.
pub(super) fn check_key(fitter: &mut Fitter<'_>, s: &Source<'_>, key: usize, written: &str, shape: ShapeId) -> bool {
    let before = fitter.before();
    let fits = if is_rust_integer(fitter.shapes, shape) && written.parse::<i128>().is_ok() {
        let tape = Tape::of(Node::new(Sort::Int, 0, 0, written.len()));
        fitter.value(&Source { tape: &tape, text: written, origin: Some(s.span(s.node(key))) }, 0, shape)
    } else {
        fitter.value(s, key, shape) && keeps_its_spelling(fitter, s, key, written, before.items)
    };
    fitter.rewind(before);
    fits
}

/// serde reads the key `"7"` as the number 7. In JSON Schema, a key is always a string.
fn is_rust_integer(shapes: &Shapes, shape: ShapeId) -> bool {
    match shapes.list[shape].kind {
        Kind::Link(inner) => is_rust_integer(shapes, inner),
        Kind::Integer(_) => shapes.of_rust_type,
        _ => false,
    }
}

/// A key is data, so it must fit as it is spelled. What it was read as stands at `fitted` in `out`.
fn keeps_its_spelling(fitter: &mut Fitter<'_>, s: &Source<'_>, key: usize, written: &str, fitted: usize) -> bool {
    let is_text = matches!(fitter.out.items[fitted].value, Value::Text(..));
    let spelling = fitter.view().text(fitted).to_owned();
    if is_text && spelling == written {
        return true;
    }
    let expected = || if is_text { format!("the key spelled {}", quoted(&spelling)) } else { "another key".to_owned() };
    fitter.fault(ErrorKind::Invalid, s, key, expected)
}
