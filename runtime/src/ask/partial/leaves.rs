//! The scalars of a value, in a spelling that is the same before and after most coercions.

use std::sync::LazyLock;

use llm_output_text::language::{self, Sense};
use serde_json::Value;

use crate::fit::numerals;
use crate::schema::Doc;
use crate::schema::spelling::fold;
use crate::sorting::sort;
use crate::{Parser, Schema};

/// A longer text is no number, date or boolean.
const LONGEST_COERCED: usize = 32;

fn date(text: &str) -> Option<String> {
    static DATE: LazyLock<Option<Schema>> = LazyLock::new(|| r#"{"type": "string", "format": "date"}"#.parse().ok());
    let has_year = text.as_bytes().windows(4).any(|digits| digits.iter().all(u8::is_ascii_digit));
    if !has_year || !text.contains([' ', '/', '.']) {
        return None;
    }
    Some(Parser::new().parse_with(DATE.as_ref()?, &Value::from(text).to_string()).ok()?.into_value())
}

/// What a coercion would make of `text`, whatever its type is. For a word such as `N/A`, that is a blank.
fn coerced(text: &str) -> Option<String> {
    if text.len() > LONGEST_COERCED {
        return None;
    }
    if language::is(text, Sense::Nothing) {
        return Some(String::new());
    }
    let number = || numerals::read(text).filter(|numeral| numeral.unit.is_none()).map(|numeral| numeral.digits);
    language::boolean(text).map(|value| value.to_string()).or_else(number).or_else(|| date(text))
}

fn add(value: &Value, leaves: &mut Vec<String>) {
    let text = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| add(item, leaves)),
        Value::Object(members) => return members.values().for_each(|member| add(member, leaves)),
        Value::String(text) => coerced(text.trim()).unwrap_or_else(|| text.clone()),
        scalar => scalar.to_string(),
    };
    let text = text.parse::<f64>().map_or(text, |number| number.to_string());
    let plain: String = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    match text.trim() {
        "" => {}
        signs if plain.is_empty() => leaves.push(signs.to_owned()),
        _ => leaves.push(plain),
    }
}

/// They are sorted. A null or a blank text is none.
pub(super) fn of(value: &Value) -> Vec<String> {
    let mut leaves = Vec::new();
    add(value, &mut leaves);
    sort(&mut leaves);
    leaves
}

/// How many there are in all of `values`.
pub(super) fn count<'v>(values: impl IntoIterator<Item = &'v Value>) -> usize {
    values.into_iter().map(|value| of(value).len()).sum()
}

/// The one that was written last.
pub(super) fn last(value: &Doc) -> Option<String> {
    match value {
        Doc::List(items) => items.iter().rev().find_map(last),
        Doc::Object(members) => members.iter().rev().find_map(|(_, member)| last(member)),
        scalar => of(&serde_json::to_value(scalar).ok()?).pop(),
    }
}

/// As [`of`], where the type is a string or an enum. There `none` is a value like any other, and no blank.
pub(super) fn of_text(value: &Value) -> Vec<String> {
    match (of(value), value.as_str().map(str::trim)) {
        (leaves, Some(word)) if leaves.is_empty() && !word.is_empty() => vec![fold(word)],
        (leaves, _) => leaves,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn spelling_and_layout_do_not_count() {
        let written = json!({"Qty": "2.0", "price": "$1,200.50", "tags": ["Big Bolt", " ", null]});
        assert_eq!(super::of(&written), super::of(&json!([1200.5, "big_bolt", 2])));
        assert_eq!(super::of(&json!(["yes", "N/A", "March 5, 2024"])), super::of(&json!([true, null, "2024-03-05"])));
    }
}
