//! The tool calls that a reply's text makes. A call is an action, so a mention of one does not count: it stands in a
//! family's envelope, or the reply is calls and nothing else.

use std::borrow::Cow;

use super::{Parser, around};
use crate::fit::{Source, call_parts, calls_in};
use crate::language::stance::Stance;
use crate::locate::{Find, Hidden, Locator, Start, Way, end_of_broken};
use crate::markup::{NAME_KEYS, OTHER_KEYS, is_only_fence};
use crate::report::{Budget, Span};
use crate::syntax::{Cursor, Halt, Sort};

/// One call as the model wrote it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WrittenCall {
    name: Option<String>,
    text: String,
    is_finished: bool,
}

impl WrittenCall {
    /// The tool's name. An object that is not laid out as a call has none.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Text that the parser reads as the call's arguments.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the reply goes on past the call's end.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }
}

/// The call at `at` on a tape. `whole` is all of its text.
fn call_at(s: &Source<'_>, at: usize, whole: &str, is_enveloped: bool) -> WrittenCall {
    let is_json = |arguments: usize| {
        s.text[s.node(arguments).start as usize..].starts_with('{') || s.node(arguments).is_textual()
    };
    let is_only_named = || s.members(at).all(|(key, _)| NAME_KEYS.contains(&&*key) || OTHER_KEYS.contains(&&*key));
    let (name, text) = match (s.node(at).sort(), call_parts(s, at, &|_| false)) {
        (Sort::Call, _) if s.node(at).size() > 2 && is_json(at + 2) => (Some(at + 1), s.text(at + 2)),
        (Sort::Call, _) => (Some(at + 1), Cow::Borrowed(whole)),
        (_, Some((name, arguments))) => (name, s.text(arguments)),
        _ if is_enveloped && is_only_named() => {
            (s.members(at).find(|(key, _)| NAME_KEYS.contains(&&**key)).map(|(_, name)| name), Cow::Borrowed("{}"))
        }
        _ => (None, Cow::Borrowed(whole)),
    };
    let name = name.map(|name| s.text(name).replace("\\_", "_"));
    WrittenCall { name, text: text.into_owned(), is_finished: !s.node(at).is_open() }
}

/// The calls of the candidate at `start`, and where it ends.
fn calls_of(c: &Cursor<'_>, start: Start, opener: usize) -> (Vec<WrittenCall>, usize) {
    let mut reader = start.reader(0);
    let (mut end, halt) = start.read(c, &mut reader);
    if let Halt::Broken(_) | Halt::TooDeep | Halt::Spent = halt {
        end = end_of_broken(c, end, reader.depth()).unwrap_or(c.bytes.len());
        let name = start.name.map(|name| c.text[name.range()].to_owned());
        return (
            vec![WrittenCall { name, text: c.text[start.at..end.max(start.at)].to_owned(), is_finished: true }],
            end,
        );
    }
    start.close(&mut reader, end);
    let s = Source::new(&reader.tape, c.text);
    let mut calls: Vec<WrittenCall> = match reader.tape.nodes.first().map(|_| calls_in(&s, 0, &|_| false)) {
        None => Vec::new(),
        Some(Some(list)) => {
            s.tape.children(list).map(|at| call_at(&s, at, &c.text[s.node(at).span().range()], true)).collect()
        }
        // Tags need their envelope, and its closer to show that they are whole.
        Some(None) if start.way == Way::Tags => {
            let closed =
                c.find(end, ">").filter(|_| c.starts(end, "</") || c.starts(end, "/>")).map_or(end, |at| at + 1);
            vec![call_at(&s, 0, &c.text[opener..closed], true)]
        }
        Some(None) => vec![call_at(&s, 0, &c.text[start.at..end], start.in_call)],
    };
    if let Some(last) = calls.last_mut() {
        last.is_finished = halt == Halt::Whole;
    }
    (calls, end)
}

/// The calls that `reply` makes, in their order.
pub(crate) fn written_calls(parser: &Parser, reply: &str) -> Vec<WrittenCall> {
    if parser.check_size(reply.len()).is_err() {
        return Vec::new();
    }
    let budget = Budget::for_length(reply.len());
    let c = Cursor::new(reply, parser.rules(true), &budget);
    let (mut locator, mut enveloped, mut bare) = (Locator::default(), Vec::new(), Vec::new());
    while !budget.is_spent() {
        match locator.next(&c, parser.added()) {
            Find::Start(start) => {
                let opener = locator.layout.hidden().last().map_or(start.at, |(span, _)| span.start as usize);
                let (calls, end) = calls_of(&c, start, opener.min(start.at));
                let span = Span::new(if start.in_call { opener } else { start.at }, end.max(start.at));
                // `I refuse to run <tool_call>…</tool_call>`
                let is_stated = matches!(around::stance(&c, &locator.layout, span), Stance::Stated);
                if is_stated {
                    if start.in_call { &mut enveloped } else { &mut bare }.extend(calls);
                }
                locator.layout.hide(Span::new(start.at, span.end as usize), Hidden::Value);
                locator.resume(if start.way == Way::Tags {
                    end
                } else {
                    end.max(reply.ceil_char_boundary(start.at + 1))
                });
            }
            Find::Withdraw => (enveloped, bare) = (Vec::new(), Vec::new()),
            Find::Region(..) | Find::OpenFence(_) => {}
            Find::Cut(_) | Find::End => break,
        }
    }
    let rest = locator.layout.masked(reply, &|_, why| why != Hidden::Code);
    let is_nothing_else = rest.split([',', ';', '\n']).all(is_only_fence);
    if enveloped.is_empty() && is_nothing_else { bare } else { enveloped }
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
