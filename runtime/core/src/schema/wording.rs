//! A shape as the words after "expected" in an error.

use super::shape::{Bound, Count, Kind, Num, Numeric, ShapeId, Shapes, Textual};

const MOST_LISTED: usize = 24;

/// `items` joined by commas, cut off where the list is long.
pub fn listing(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().take(MOST_LISTED + 1).collect();
    if items.len() > MOST_LISTED {
        items[MOST_LISTED] = "and others".to_owned();
    }
    items.join(", ")
}

/// Two descriptions as one. A sentence needs no semicolon after it.
pub fn joined(first: &str, second: &str) -> String {
    format!("{first}{} {second}", if first.ends_with('.') { "" } else { ";" })
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn counted(count: Count, unit: &str) -> String {
    let plural = |number: usize| if number == 1 { "" } else { "s" };
    match (count.min, count.max) {
        (min, usize::MAX) => format!("at least {min} {unit}{}", plural(min)),
        (min, max) if min == max => format!("exactly {min} {unit}{}", plural(min)),
        (0, max) => format!("at most {max} {unit}{}", plural(max)),
        (min, max) => format!("{min} to {max} {unit}s"),
    }
}

/// The bounds of a number, with a space before them. Those of a wide integer type are told only on request.
pub fn bounds(numeric: &Numeric, with_width: bool) -> String {
    let width = numeric.width.filter(|width| with_width && width.1 != i128::MAX);
    let whole = |value: i128| Bound { value: Num::Whole(value), exclusive: false };
    let mut text =
        match (numeric.min.or(width.map(|ends| whole(ends.0))), numeric.max.or(width.map(|ends| whole(ends.1)))) {
            (Some(min), Some(max)) if !min.exclusive && !max.exclusive => {
                format!(" from {} to {}", min.value, max.value)
            }
            (min, max) => {
                let min =
                    min.map(|min| format!(" {} {}", if min.exclusive { "above" } else { "of at least" }, min.value));
                let max =
                    max.map(|max| format!(" {} {}", if max.exclusive { "below" } else { "of at most" }, max.value));
                min.into_iter().chain(max).collect::<Vec<_>>().join(" and")
            }
        };
    text.extend(numeric.multiple_of.iter().map(|step| format!(" that is a multiple of {step}")));
    text
}

pub fn string(textual: &Textual) -> String {
    let mut text = textual.format.map_or("a string", |format| format.wording()).to_owned();
    if textual.length != Count::ANY {
        text += &format!(" of {}", counted(textual.length, "character"));
    }
    text.extend(textual.patterns.iter().map(|pattern| format!(" that matches {}", pattern.source)));
    text
}

pub fn expected(shapes: &Shapes, id: ShapeId) -> String {
    match &shapes.list[id].kind {
        Kind::Any => "a value".to_owned(),
        Kind::Never => "nothing".to_owned(),
        Kind::Null => "null".to_owned(),
        Kind::Bool => "true or false".to_owned(),
        Kind::Integer(numeric) => format!("an integer{}", bounds(numeric, false)),
        Kind::Number(numeric) => format!("a number{}", bounds(numeric, false)),
        Kind::Text(textual) => string(textual),
        Kind::Literals(literals) => match literals.values.as_slice() {
            [only] => only.to_string(),
            values => format!("one of {}", listing(values.iter().map(ToString::to_string))),
        },
        Kind::List(list) if list.count != Count::ANY => format!("a list of {}", counted(list.count, "item")),
        Kind::List(_) => "a list".to_owned(),
        Kind::Object(object) if object.fields.is_empty() => "an object".to_owned(),
        Kind::Object(object) => {
            let keys = listing(object.fields.iter().filter(|field| !field.denied).map(|field| quoted(&field.name)));
            format!("an object with the key{} {keys}", if object.fields.len() == 1 { "" } else { "s" })
        }
        Kind::Union(union) => match &union.tag {
            Some(tag) if tag.untagged.is_empty() => {
                let values = listing(tag.values.iter().map(|(value, _)| value.to_string()));
                format!("an object whose {} is one of {values}", quoted(&tag.key))
            }
            _ => union
                .choices
                .iter()
                .take(MOST_LISTED)
                .map(|choice| expected(shapes, *choice))
                .collect::<Vec<_>>()
                .join(", or "),
        },
        Kind::Nullable(inner) => format!("{} or null", expected(shapes, *inner)),
        Kind::Link(inner) => expected(shapes, *inner),
    }
}
