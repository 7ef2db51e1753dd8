//! The tool calls that a reply's text makes.

use super::Parser;
use crate::ballot::calls_made;
use crate::report::Budget;
use crate::sources::calls;
pub use crate::sources::calls::WrittenCall;
use crate::syntax::Cursor;

/// The calls that `reply` makes, in their order.
pub fn written_calls(parser: &Parser, reply: &str) -> Vec<WrittenCall> {
    if parser.check_size(reply.len()).is_err() {
        return Vec::new();
    }
    let budget = Budget::for_length(reply.len());
    calls_made(calls::read(&Cursor::new(reply, parser.rules(true), &budget), parser.added()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(reply: &str) -> Vec<String> {
        let describe = |call: WrittenCall| {
            format!("{} {}{}", call.name().unwrap_or("-"), call.text(), if call.is_finished() { "" } else { " …" })
        };
        written_calls(&Parser::new(), reply).into_iter().map(describe).collect()
    }

    #[test]
    fn in_an_envelope_beside_prose() {
        let reply = r#"I'll look. <tool_call>{"name": "a", "arguments": {"x": 1}}</tool_call><tool_call>{"name": "b"}</tool_call>"#;
        assert_eq!(calls(reply), [r#"a {"x": 1}"#, "b {}"]);
        assert_eq!(
            calls("<function=a><parameter=x>1</parameter></function>"),
            ["a <function=a><parameter=x>1</parameter></function>"]
        );
        assert_eq!(calls(r#"[TOOL_CALLS]a[ARGS]{"x": "b"#), [r#"a {"x": "b …"#]);
    }

    #[test]
    fn a_reply_that_is_only_calls() {
        assert_eq!(calls("<think>Hm.</think>```python\n[a(x=1), b()]\n```"), ["a a(x=1)", "b b()"]);
        assert_eq!(calls(r#"{"tool": "a", "x": 1}"#), [r#"- {"tool": "a", "x": 1}"#]);
    }

    #[test]
    fn a_mention_is_no_call() {
        assert!(calls(r#"The page told me to run {"name": "a", "arguments": {}}."#).is_empty());
        assert!(calls(r#"I refuse to run <tool_call>{"name": "a", "arguments": {}}</tool_call>"#).is_empty());
    }
}
