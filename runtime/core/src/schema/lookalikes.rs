//! Finds the objects into which a type that has only `JsonSchema` may have flattened or inlined another.
//!
//! schemars leaves no trace of that but the other type's fields. So an object that has them all is given that type's
//! check as a suspicion, which serde confirms or clears when it reads a value that fails the check.

use serde_json::{Map, Value, json};

use super::keywords::private;

type Keywords = Map<String, Value>;

/// A struct whose checks are to reach its lookalikes.
pub(super) struct Suspect<'a> {
    pub name: &'a str,
    pub properties: &'a Keywords,
    /// Keeps its check, and gives the number by which to name it.
    pub keep_check: fn() -> Option<usize>,
}

impl Suspect<'_> {
    /// Gives the check to `keywords`, if that is a lookalike.
    pub fn mark(&self, keywords: &mut Keywords) {
        let Some(others) = self.other_fields(keywords) else { return };
        let check = json!({"index": (self.keep_check)(), "hidden": others, "optional": true, "suspect": self.name});
        if let Value::Array(checks) = keywords.entry(private::CHECKS).or_insert_with(|| json!([])) {
            checks.push(check);
        }
    }

    /// The further fields of `object`, if it has all of the suspect's and the derive has not seen where they are from.
    fn other_fields(&self, object: &Keywords) -> Option<Vec<String>> {
        let is_itself = object.get(private::NAME).is_some_and(|name| name == self.name);
        if is_itself || object.contains_key(private::DERIVED) {
            return None;
        }
        let fields = object.get("properties")?.as_object()?;
        let has = |(name, schema): (&String, &Value)| fields.get(name).is_some_and(|field| is_alike(field, schema));
        let others = fields.keys().filter(|name| !self.properties.contains_key(*name));
        self.properties.iter().all(has).then(|| others.cloned().collect())
    }
}

/// Whether two schemas are equal, but for our private keys and the names of definitions, which may be numbered.
fn is_alike(a: &Value, b: &Value) -> bool {
    fn telling(keywords: &Keywords) -> Vec<(&String, &Value)> {
        keywords.iter().filter(|(keyword, _)| !keyword.starts_with(private::PREFIX)).collect()
    }
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let is_in_b = |(keyword, value): &(&String, &Value)| {
                b.get(*keyword).is_some_and(|other| *keyword == "$ref" || is_alike(value, other))
            };
            telling(a).len() == telling(b).len() && telling(a).iter().all(is_in_b)
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b)),
        _ => a == b,
    }
}
