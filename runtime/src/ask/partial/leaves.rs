//! The scalars of a value, in a spelling that is the same before and after most coercions.

use crate::sorting::sort;
use serde_json::Value;

fn add(value: &Value, leaves: &mut Vec<String>) {
    let text = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| add(item, leaves)),
        Value::Object(members) => return members.values().for_each(|member| add(member, leaves)),
        Value::String(text) => text.clone(),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn spelling_and_layout_do_not_count() {
        let written = json!({"Qty": "2.0", "price": "$1,200", "tags": ["Big Bolt", " ", null]});
        assert_eq!(super::of(&written), super::of(&json!([1200, "big_bolt", 2])));
    }
}
