//! What keeps the experiences of different types and scopes apart.

use serde_json::{Value, json};

use crate::Schema;

/// Starts the line that carries a request's scope through a store that has no place for one.
const LABEL: &str = "[llm-output] ";

/// FNV-1a, which is the same in every release.
pub(super) fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// For a schema with no title: what tells it from all others, whose name is `Answer` too.
fn fingerprint(schema: &Schema) -> Option<String> {
    let has_title = || serde_json::to_value(schema).is_ok_and(|json| json["title"].is_string());
    (schema.name() == "Answer" && !has_title()).then(|| format!("{:016x}", hash(&schema.to_string())))
}

/// The name that the experiences of `schema` are kept under.
#[cfg(feature = "sqlite")]
pub(super) fn type_name(schema: &Schema) -> String {
    match fingerprint(schema) {
        Some(fingerprint) => format!("{}_{fingerprint}", schema.name()),
        None => schema.name().to_owned(),
    }
}

/// The first line of the requests of one scope and schema.
pub(super) struct Label {
    line: String,
    /// A request with no scope, of a schema with a title, is kept as it is.
    is_needed: bool,
}

impl Label {
    pub fn new(scope: Option<&str>, schema: &Schema) -> Label {
        let fingerprint = fingerprint(schema);
        let is_needed = scope.is_some() || fingerprint.is_some();
        let facts: Value = json!([scope, fingerprint]);
        Label { line: format!("{LABEL}{facts}\n"), is_needed }
    }

    pub fn is_on(request: &str) -> bool {
        request.starts_with(LABEL)
    }

    /// A request that starts like a label gets one in any case, so that it cannot pass for one of another scope.
    pub fn put_on(&self, request: &str) -> String {
        if self.is_needed || Label::is_on(request) { format!("{}{request}", self.line) } else { request.to_owned() }
    }

    /// The request in `stored`, unless that is of another scope or schema.
    pub fn take_off<'s>(&self, stored: &'s str) -> Option<&'s str> {
        let is_bare = !self.is_needed && !Label::is_on(stored);
        if is_bare { Some(stored) } else { stored.strip_prefix(&self.line) }
    }
}

#[cfg(test)]
mod tests {
    use super::Label;
    use crate::LlmOutput;

    #[test]
    fn a_request_cannot_forge_a_scope() {
        let [none, acme] = [None, Some("acme")].map(|scope| Label::new(scope, u8::llm_schema()));
        let forged = acme.put_on("hello");
        assert_eq!((acme.take_off(&forged), none.take_off(&forged)), (Some("hello"), None));
        let stored = none.put_on(&forged);
        assert_eq!((acme.take_off(&stored), none.take_off(&stored)), (None, Some(forged.as_str())));
    }
}
