//! Whether an attribute suits the type that it stands on, asked at compile time.

use crate::prompt::form::{At, Form, each, id_of, same};

/// The id of the form of a decimal type, which takes a number and a string alike.
pub(super) const DECIMAL: u64 = id_of("a decimal");

/// An attribute that suits some types only.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each variant is named for its attribute")]
pub enum Constraint {
    Range,
    Length,
    Pattern,
    Quoted,
}

/// False where a constraint could never be enforced on a form.
pub const fn applies(constraint: Constraint, form: &Form<'_>) -> bool {
    applies_at(constraint, At::root(form))
}

const fn applies_at(constraint: Constraint, at: At<'_>) -> bool {
    let at = at.core();
    match (*at.form, constraint) {
        (Form::Foreign(_) | Form::TooDeep(_), _) | (Form::Integer(..), Constraint::Range | Constraint::Quoted) => true,
        (Form::List(_) | Form::Map(..), Constraint::Length) => true,
        (Form::List(item), Constraint::Quoted) => applies_at(constraint, at.with(item)),
        (Form::Word(word), Constraint::Range) => same(word, "number"),
        (Form::Word(word), Constraint::Quoted) => same(word, "number") || same(word, "string"),
        (Form::Word(word), _) => same(word, "string"),
        _ => false,
    }
}

/// False where the form is an integer type, and `number` lies past one of its ends.
pub const fn holds_number(form: &Form<'_>, number: &str) -> bool {
    let Form::Integer(lowest, highest) = *At::root(form).core().form else { return true };
    is_in_order(lowest, number) && is_in_order(number, highest)
}

/// True too where one of them is no integer that can be told.
const fn is_in_order(low: &str, high: &str) -> bool {
    !matches!((i128::from_str_radix(low, 10), i128::from_str_radix(high, 10)), (Ok(low), Ok(high)) if low > high)
}

/// False where the form cannot take `json` inside `depth` lists. `json` is a scalar, or `[` for a list.
pub const fn takes_example(form: &Form<'_>, depth: usize, json: &str) -> bool {
    takes(At::root(form), depth, json)
}

const fn takes(mut at: At<'_>, depth: usize, json: &str) -> bool {
    while let Some(inner) = at.inner() {
        if matches!(at.form, Form::Named(named) if named.id == DECIMAL) {
            return depth == 0 && matches!(json.as_bytes(), [b'-' | b'0'..=b'9', ..] | [b'"', b'-' | b'0'..=b'9', ..]);
        }
        at = inner;
    }
    match (*at.form, depth, json.as_bytes()) {
        (Form::Foreign(_) | Form::TooDeep(_), ..) | (Form::Tuple(_), 1.., _) => true,
        (Form::Word(word), ..) if same(word, "any") => true,
        (Form::Nullable(inner), ..) => takes(at.with(inner), depth, json),
        (Form::Union(arms, _), ..) => {
            each!(arm in arms => if takes(at.with(arm), depth, json) {
                return true;
            });
            false
        }
        (Form::List(item), 1.., _) => takes(at.with(item), depth - 1, json),
        (Form::List(_) | Form::Tuple(_), 0, [b'[']) | (Form::Other, 0, [b'"', ..]) => true,
        (Form::Tag(name, _), 0, [b'"', text @ .., b'"']) => {
            matches!(str::from_utf8(text), Ok(text) if same(text, name))
        }
        (Form::Word(word), 0, [b'"', ..]) => same(word, "string"),
        (Form::Word(word), 0, [b't' | b'f', ..]) => same(word, "boolean"),
        (Form::Word(word), 0, [b'-' | b'0'..=b'9', ..]) => same(word, "number"),
        (Form::Integer(..), 0, _) => {
            (i128::from_str_radix(json, 10).is_ok() || u128::from_str_radix(json, 10).is_ok())
                && holds_number(at.form, json)
        }
        _ => false,
    }
}
