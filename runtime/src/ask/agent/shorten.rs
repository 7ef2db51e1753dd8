//! Makes a history that the caller has shortened fit to be sent.

use std::collections::HashMap;

use crate::{Message, Role};

/// Whether only this turn's own model can read its thinking, and only after the very messages that it was written after.
fn is_bound(turn: &Message) -> bool {
    let is_claude = |origin: &str| origin.contains("anthropic") || origin.contains("claude");
    turn.native.as_ref().is_some_and(|native| is_claude(&native.origin))
}

pub(super) fn remove_bound_thinking(messages: &mut [Message]) {
    for message in messages {
        if is_bound(message) {
            message.native = None;
        }
        remove_bound_thinking(&mut message.refused);
    }
}

/// A turn of the model with the results that follow it, or another message alone.
fn groups(messages: &[Message]) -> impl Iterator<Item = &[Message]> {
    messages.chunk_by(|_, next| next.role() == Role::Tool)
}

/// `turn` with a result for each call: the caller's own, which may be a summary, or else that of the whole history.
fn with_results(turn: &Message, given: &[&Message], original: &[Message]) -> Vec<Message> {
    let result_of = |id: &str| given.iter().copied().chain(original).find(|result| result.call_id() == Some(id));
    [turn].into_iter().chain(turn.calls().iter().filter_map(|call| result_of(call.id()))).cloned().collect()
}

/// `shortened`, in which every call has its result and every result its call. What is lacking comes from `whole`.
pub(super) fn paired(shortened: Vec<Message>, whole: &[Message]) -> Vec<Message> {
    // Turns of a history that another program saved may have the same ids, so those only stand in for a changed message.
    let by_message: HashMap<&Message, &[Message]> =
        groups(whole).flat_map(|group| group.iter().map(move |message| (message, group))).collect();
    let by_id: HashMap<&str, &[Message]> =
        groups(whole).flat_map(|group| group[0].calls().iter().map(move |call| (call.id(), group))).collect();
    let original = |message: &Message| {
        let id = message.call_id().or(message.calls().first().map(|call| call.id()));
        by_message.get(message).or_else(|| by_id.get(id?)).copied().unwrap_or_default()
    };

    // Each message that is no result, with the results that were kept for it.
    let mut kept: Vec<(&Message, Vec<&Message>)> = Vec::new();
    for message in &shortened {
        let is_open = |(turn, results): &&mut (&Message, Vec<&Message>)| {
            let id = message.call_id();
            turn.calls().iter().any(|call| Some(call.id()) == id) && results.iter().all(|result| result.call_id() != id)
        };
        match (kept.last_mut().filter(is_open), original(message).first()) {
            (Some((_, results)), _) => results.push(message),
            (None, Some(turn)) if message.role() == Role::Tool => kept.push((turn, vec![message])),
            (None, _) => kept.push((message, Vec::new())),
        }
    }
    kept.iter().flat_map(|(turn, results)| with_results(turn, results, original(turn))).collect()
}

#[cfg(test)]
mod tests {
    use super::paired;
    use crate::{Message, ToolCall};

    #[test]
    fn a_call_and_its_result_go_together() {
        let [a, b] = ["a", "b"].map(|id| ToolCall::new(id, "f", "{}"));
        let turn = Message::assistant("").with_call(a.clone()).with_call(b.clone());
        let whole = [Message::user("Go."), turn, Message::result(&a, "long"), Message::result(&b, "long")];
        for kept in [&[0, 1][..], &[0, 3], &[0, 2, 3], &[0, 1, 3, 2]] {
            assert_eq!(paired(kept.iter().map(|at| whole[*at].clone()).collect(), &whole), whole);
        }
        assert_eq!(paired(vec![Message::result(&b, "short")], &whole)[2].text(), "short");
    }

    #[test]
    fn turns_with_the_same_id_keep_their_own_results() {
        let call = ToolCall::new("call_0", "f", "{}");
        let turn = Message::assistant("").with_call(call.clone());
        let whole = [turn.clone(), Message::result(&call, "first"), turn, Message::result(&call, "second")];
        assert_eq!(paired(whole.to_vec(), &whole), whole);
    }
}
