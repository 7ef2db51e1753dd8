//! The tool calls that stand in a reply's text, whatever tools there are.

use std::borrow::Cow;

use super::around;
use crate::fit::{Source, call_parts, calls_in};
use crate::language::stance::Stance;
use crate::locate::{Find, Hidden, Locator, Start, Way, end_of_broken};
use crate::markup::{Added, NAME_KEYS, OTHER_KEYS, Tag, is_only_fence};
use crate::report::Span;
use crate::syntax::{Cursor, Halt, Sort};

/// The calls of one envelope or one list.
pub struct CallGroup {
    pub calls: Vec<WrittenCall>,
    pub stance: Stance,
    pub is_enveloped: bool,
}

pub struct CallsInText {
    pub groups: Vec<CallGroup>,
    /// The model's own turn has more than calls, fences and separators.
    pub has_prose: bool,
}

/// One call as the model wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenCall {
    name: Option<String>,
    text: String,
    is_finished: bool,
    is_enveloped: bool,
}

impl WrittenCall {
    /// A call of which nothing but its `text` is known.
    pub(crate) fn unreadable(text: &str) -> WrittenCall {
        WrittenCall { name: None, text: text.to_owned(), is_finished: true, is_enveloped: true }
    }

    /// Whether it stands in a family's envelope, and so is no answer in text.
    pub fn is_enveloped(&self) -> bool {
        self.is_enveloped
    }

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
    WrittenCall { name, text: text.into_owned(), is_finished: !s.node(at).is_open(), is_enveloped: false }
}

/// The calls of the candidate at `start`, and where it ends.
fn calls_of(c: &Cursor<'_>, start: Start, opener: usize) -> (Vec<WrittenCall>, usize) {
    let mut reader = start.reader(0);
    let (mut end, halt) = start.read(c, &mut reader);
    if let Halt::Broken(_) | Halt::TooDeep | Halt::Spent = halt {
        end = end_of_broken(c, end, reader.depth()).unwrap_or(c.bytes.len());
        let name = start.name.map(|name| c.text[name.range()].to_owned());
        return (
            vec![WrittenCall {
                name,
                text: c.text[start.at..end.max(start.at)].to_owned(),
                is_finished: true,
                is_enveloped: false,
            }],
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

/// What stands between a call that ends at `end` and the closer of its envelope, unless that is another call or nothing.
fn leftover<'t>(c: &Cursor<'t>, start: Start, end: usize) -> Option<&'t str> {
    let closer = Tag::at(c.text, c.find(end, "<")?).filter(|tag| tag.closes && tag.is_of_call())?;
    let rest = &c.text[end..closer.start];
    let next = rest.trim_start_matches(|sign: char| sign.is_whitespace() || ",;".contains(sign));
    let may_be_call = start.name.is_none() && (next.starts_with(['{', '[']) || next.trim_end().ends_with(')'));
    (rest.contains(char::is_alphanumeric) && !may_be_call).then_some(rest)
}

pub fn read(c: &Cursor<'_>, added: &Added) -> CallsInText {
    let mut locator = Locator::default();
    let mut groups = Vec::new();
    while !c.budget.is_spent() {
        match locator.next(c, added) {
            Find::Start(start) => {
                let opener = locator.layout.hidden().last().map_or(start.at, |(span, _)| span.start as usize);
                let (mut calls, mut end) = calls_of(c, start, opener.min(start.at));
                calls.iter_mut().for_each(|call| call.is_enveloped = start.in_call);
                let rest = start.in_call.then(|| leftover(c, start, end)).flatten();
                if let (Some(last), Some(rest)) = (calls.last_mut(), rest) {
                    last.text.push_str(rest);
                    end += rest.len();
                }
                let span = Span::new(start.at, end.max(start.at));
                let stance = around::stance_on_call(c, &locator, span);
                groups.push(CallGroup { calls, stance, is_enveloped: start.in_call });
                locator.layout.hide(Span::new(start.at, span.end as usize), Hidden::Value);
                let past_start = c.text.ceil_char_boundary(start.at + 1);
                locator.resume(if start.way == Way::Tags { end } else { end.max(past_start) });
            }
            Find::UnreadableCall(span) => {
                let calls = vec![WrittenCall::unreadable(&c.text[span.range()])];
                groups.push(CallGroup { calls, stance: Stance::Stated, is_enveloped: true });
            }
            Find::Withdraw => groups.clear(),
            Find::Region(..) | Find::OpenFence(_) => {}
            Find::Cut(_) | Find::End => break,
        }
    }
    let rest = locator.layout.masked(c.text, &|_, why| why != Hidden::Code);
    CallsInText { groups, has_prose: !rest.split([',', ';', '\n']).all(is_only_fence) }
}
