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

/// `shortened`, in which every call has its result and every result its call. What is lacking comes from `whole`.
pub(super) fn paired(shortened: Vec<Message>, whole: &[Message]) -> Vec<Message> {
    let calls = whole.iter().flat_map(|turn| turn.calls().iter().map(move |call| (call.id(), turn)));
    let turns: HashMap<&str, &Message> = calls.collect();
    // The caller's own version of a result, which may be a summary, comes later and so counts.
    let results: HashMap<&str, &Message> =
        whole.iter().chain(&shortened).filter_map(|result| Some((result.call_id()?, result))).collect();

    let mut sent: Vec<Message> = Vec::new();
    let mut answered = std::collections::HashSet::new();
    for message in &shortened {
        let turn = match message.call_id() {
            Some(id) if answered.contains(id) => continue,
            Some(id) => turns.get(id).copied().unwrap_or(message),
            None => message,
        };
        sent.push(turn.clone());
        if turn.role() == Role::Assistant {
            answered.extend(turn.calls().iter().map(|call| call.id()));
            sent.extend(turn.calls().iter().filter_map(|call| results.get(call.id())).map(|result| (*result).clone()));
        }
    }
    sent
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
}
