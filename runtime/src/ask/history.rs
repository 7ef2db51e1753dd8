//! A caller's history as a model is sent it: each call with its result, natively or as text.

use std::collections::HashSet;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::message::ToolCall;
use crate::{Message, Role};

/// The origin under which a turn keeps the text that its calls were read from.
pub(super) const WRITTEN: &str = "text";
/// What every provider takes as the name of a tool.
const LONGEST_NAME: usize = 64;

pub(super) fn is_object(json: &str) -> bool {
    serde_json::from_str::<&RawValue>(json).is_ok_and(|json| json.get().starts_with('{'))
}

/// `name` as every provider takes it.
pub(super) fn tool_name(name: &str) -> String {
    let start = (!name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')).then_some('_');
    let plain = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    start.into_iter().chain(plain).take(LONGEST_NAME).collect()
}

/// Gives each call an id that no other in its conversation has.
pub(super) struct Ids(HashSet<String>);

impl Ids {
    pub fn after(messages: &[Message]) -> Ids {
        Ids(messages.iter().flat_map(Message::calls).map(|call| call.id.clone()).collect())
    }

    /// Keeps the provider's id where that will do. Ours have nine letters and digits, as Mistral wants.
    pub fn name(&mut self, call: &mut ToolCall) {
        let mut number = self.0.len();
        while call.id.is_empty() || !self.0.insert(call.id.clone()) {
            number += 1;
            call.id = format!("call{number:05}");
        }
    }
}

/// A call as servers take it back, which is not with broken arguments.
fn sendable(call: &ToolCall) -> ToolCall {
    ToolCall::new(&call.id, tool_name(&call.name), if is_object(&call.arguments) { &call.arguments } else { "{}" })
}

/// The result of `call`: the caller's, which is taken out of `results`, or else the loop's own.
fn result_of(call: &ToolCall, results: &mut Vec<&Message>) -> Option<Message> {
    let given = results.iter().position(|result| result.call_id() == Some(&call.id)).map(|at| results.remove(at));
    let sent = sendable(call);
    let Some(given) = given else {
        let text = call.settled.as_deref()?;
        return Some(if call.is_refused { Message::error(&sent, text) } else { Message::result(&sent, text) });
    };
    let mut result = given.clone();
    result.answers.iter_mut().for_each(|answered| answered.name.clone_from(&sent.name));
    Some(result)
}

/// The messages with the refused turns that they carry, and with the results of each turn in the order of its calls.
pub(super) fn expanded(messages: &[Message]) -> Result<Vec<Message>, String> {
    let mut all = Vec::new();
    for group in messages.chunk_by(|_, next| next.role() == Role::Tool) {
        let (mut turn, mut results) = (group[0].clone(), group.iter().filter(|one| one.role() == Role::Tool).collect());
        if !turn.calls.is_empty() && turn.role() != Role::Assistant {
            return Err(format!("a {} message holds a call, which only a turn of the model can", turn.role().name()));
        }
        all.extend(expanded(&std::mem::take(&mut turn.refused))?);
        turn.calls = turn.calls.iter().map(sendable).collect();
        all.push(turn);
        for call in group[0].calls() {
            let missing = || format!("the call {} of {} has no result right after its turn", call.id, call.name);
            all.push(result_of(call, &mut results).ok_or_else(missing)?);
        }
        if let Some(result) = results.first() {
            let id = result.call_id().unwrap_or("with no id");
            return Err(format!("the result {id} answers no open call of the turn before it"));
        }
    }
    Ok(all)
}

pub(super) fn written_call(name: &str, arguments: &str) -> String {
    format!("{{\"name\": {}, \"arguments\": {arguments}}}", Value::from(name))
}

pub(super) fn call_list<'c>(calls: impl IntoIterator<Item = &'c ToolCall>) -> String {
    let all: Vec<String> = calls.into_iter().map(|call| written_call(&call.name, &call.arguments)).collect();
    format!("[{}]", all.join(", "))
}

/// A result stands as a JSON value, so that nothing in it can pass for another result or for the user's words.
fn written_result(result: &Message) -> String {
    let name = Value::from(result.tool_name());
    let is_json = result.is_json() && serde_json::from_str::<&RawValue>(result.text()).is_ok();
    let text = if is_json { result.text().to_owned() } else { Value::from(result.text()).to_string() };
    format!("{{\"tool\": {name}, \"{}\": {text}}}", if result.is_error() { "error" } else { "result" })
}

/// [`expanded`] messages for a model that is offered no tools.
pub(super) fn as_text(messages: &[Message]) -> Vec<Message> {
    let one = |group: &[Message]| match (&group[0], group[0].provider_data(WRITTEN)) {
        (first, _) if first.role() == Role::Tool => {
            let results = Message::user(group.iter().map(written_result).collect::<Vec<_>>().join("\n"));
            results.with_attachments(group.iter().flat_map(Message::attachments).cloned().collect())
        }
        (_, [text]) => Message::assistant(text),
        (turn, _) if turn.calls.is_empty() => turn.clone(),
        (turn, _) => {
            let talk = Some(turn.text().trim().to_owned()).filter(|talk| !talk.is_empty());
            Message::assistant(talk.into_iter().chain([call_list(&turn.calls)]).collect::<Vec<_>>().join("\n"))
        }
    };
    messages.chunk_by(|a, b| a.role() == Role::Tool && b.role() == Role::Tool).map(one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_kept_unless_it_is_empty_or_taken() {
        let mut ids = Ids::after(&[Message::assistant("").with_call(ToolCall::new("call00002", "f", "{}"))]);
        let named = ["", "a", "a"].map(|id| {
            let mut call = ToolCall::new(id, "f", "{}");
            ids.name(&mut call);
            call.id
        });
        assert_eq!(named, ["call00003", "a", "call00004"]);
    }

    #[test]
    fn names_are_made_plain() {
        assert_eq!(["a-b_c", "git.push", "3d", ""].map(tool_name), ["a-b_c", "git_push", "_3d", "_"]);
    }
}
