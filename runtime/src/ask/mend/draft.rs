//! A refused answer as a tree, in which single values can be replaced.

use serde_json::Value as Json;

use crate::Segment;
use crate::ask::origins::{Origin, Origins};
use crate::fit::{Value, View};
use crate::schema::spelling::fold;

/// The most bytes of the surroundings of one place.
const LONGEST_EXCERPT: usize = 300;
const LONGEST_SCALAR: usize = 80;
const HOLE: &str = "?";

#[derive(Clone)]
pub(super) struct Draft {
    content: Content,
    origin: Origin,
}

#[derive(Clone)]
enum Content {
    /// As it is written again.
    Scalar(String),
    List(Vec<Draft>),
    Object(Vec<(String, Draft)>),
}

/// The number or boolean at the start of `text`, as the model spelled it. For a string field, `+44` is not `44`.
fn token(text: &str) -> Option<&str> {
    let length = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-._".contains(c)).unwrap_or(text.len());
    (length > 0).then(|| &text[..length])
}

/// How a value was read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// With no type, so the type must still see each number as it was spelled.
    Untyped,
    /// It has fitted the type.
    Typed,
}

impl Draft {
    /// The value at `at` of `view`, whose text `origins` maps back to replies.
    pub fn of(view: View<'_>, at: usize, origins: &Origins, reading: Reading) -> Option<Draft> {
        let offset = view.fitted.items[at].at as usize;
        let inner = |at: usize| Draft::of(view, at, origins, reading);
        let content = match view.fitted.items[at].value {
            Value::List(..) => Content::List(view.fitted.children(at).map(inner).collect::<Option<_>>()?),
            Value::Map(..) => {
                let member = |key: usize| Some((view.text(key).to_owned(), inner(key + 1)?));
                Content::Object(view.fitted.children(at).step_by(2).map(member).collect::<Option<_>>()?)
            }
            Value::Null | Value::Text(..) => Content::Scalar(view.json(at)),
            _ if reading == Reading::Typed => Content::Scalar(view.json(at)),
            _ => Content::Scalar(token(view.reply.get(offset..)?)?.to_owned()),
        };
        Some(Draft { content, origin: origins.locate(offset)? })
    }

    /// The text to check, and where each value in it was written.
    pub fn text(&self) -> (String, Origins) {
        let mut out = (String::new(), Origins::default());
        self.write(&mut out.0, &mut out.1);
        out
    }

    fn write(&self, text: &mut String, origins: &mut Origins) {
        let is_string = matches!(&self.content, Content::Scalar(json) if json.starts_with('"'));
        // A string starts after its quote.
        origins.add(text.len() + usize::from(is_string), self.origin.clone());
        match &self.content {
            Content::Scalar(json) => text.push_str(json),
            Content::List(items) => {
                text.push('[');
                for (index, item) in items.iter().enumerate() {
                    text.push_str(if index == 0 { "" } else { ", " });
                    item.write(text, origins);
                }
                text.push(']');
            }
            Content::Object(members) => {
                text.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    text.push_str(if index == 0 { "" } else { ", " });
                    text.push_str(&format!("{}: ", Json::from(key.as_str())));
                    value.write(text, origins);
                }
                text.push('}');
            }
        }
    }

    /// The path of the innermost value that holds `offset` of its text.
    pub fn path_at(&self, mut offset: usize) -> Vec<Segment> {
        let parts: Vec<(Segment, usize, &Draft)> = match &self.content {
            Content::Scalar(_) => Vec::new(),
            Content::List(items) => {
                items.iter().enumerate().map(|(index, item)| (Segment::Index(index), 0, item)).collect()
            }
            Content::Object(members) => {
                let key_length = |key: &str| Json::from(key).to_string().len() + 2;
                members.iter().map(|(key, value)| (Segment::Key(key.clone()), key_length(key), value)).collect()
            }
        };
        // A bracket stands before the first part, and a comma and a space before each other one.
        for (index, (segment, key_length, value)) in parts.into_iter().enumerate() {
            let Some(within) = offset.checked_sub(key_length + 1 + usize::from(index > 0)) else { break };
            let length = value.text().0.len();
            if within < length {
                return [vec![segment], value.path_at(within)].concat();
            }
            offset = within - length;
        }
        Vec::new()
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.content, Content::Scalar(_))
    }

    pub fn items(&self) -> &[Draft] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// Whether it may be taken for `other`, which has holes: all else in that is the same here.
    pub fn is_like(&self, other: &Draft) -> bool {
        match (&self.content, &other.content) {
            (_, Content::Scalar(hole)) if hole == HOLE => true,
            (Content::Scalar(own), Content::Scalar(json)) => own == json,
            (Content::Object(own), Content::Object(members)) => {
                members.iter().all(|(key, value)| own.iter().any(|(name, own)| name == key && own.is_like(value)))
            }
            _ => true,
        }
    }

    /// Whether `path` leads to the same row as in `holed`: each list on the way is as long, and has like items
    /// around it.
    pub fn has_same_row(&self, holed: &Draft, path: &[Segment]) -> bool {
        let Some((first, rest)) = path.split_first() else { return true };
        let is_same_here = match first {
            Segment::Index(index) => {
                let mut around = self.items().iter().zip(holed.items()).skip(index.saturating_sub(1)).take(3);
                self.items().len() == holed.items().len() && around.all(|(own, old)| own.is_like(old))
            }
            _ => !rest.is_empty() || self.is_like(holed),
        };
        let step = std::slice::from_ref(first);
        let inner = self.get(step).zip(holed.get(step));
        is_same_here && (rest.is_empty() || inner.is_some_and(|(own, old)| own.has_same_row(old, rest)))
    }

    /// What the model is shown in place of a faulty value.
    pub fn hole(&self) -> Draft {
        Draft { content: Content::Scalar(HOLE.to_owned()), origin: self.origin.clone() }
    }

    /// About how many bytes its text has.
    pub fn size(&self) -> usize {
        match &self.content {
            Content::Scalar(json) => json.len(),
            Content::List(items) => items.iter().map(|item| item.size() + 2).sum(),
            Content::Object(members) => members.iter().map(|(key, value)| key.len() + value.size() + 6).sum(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar(json) if json == "null")
    }

    pub fn members(&self) -> &[(String, Draft)] {
        if let Content::Object(members) = &self.content { members } else { &[] }
    }

    /// The member that holds most of it, as in `{"answer": […]}` or a call written as JSON.
    pub fn bulk(&self) -> Option<&Draft> {
        let size = self.size();
        self.members().iter().map(|(_, value)| value).find(|value| 2 * value.size() > size)
    }

    /// The position of a key, which the model may have spelled in another way.
    fn position(&self, key: &str) -> Option<usize> {
        let exact = self.members().iter().position(|(name, _)| name == key);
        exact.or_else(|| self.members().iter().position(|(name, _)| fold(name) == fold(key)))
    }

    pub fn get(&self, path: &[Segment]) -> Option<&Draft> {
        path.iter().try_fold(self, |draft, segment| match (&draft.content, segment) {
            (Content::List(items), Segment::Index(index)) => items.get(*index),
            (Content::Object(members), Segment::Key(key)) => Some(&members[draft.position(key)?].1),
            _ => None,
        })
    }

    /// Puts `value` at a path that leads to a value, or to a key that its object lacks. With none, the key is removed.
    pub fn set(&mut self, path: &[Segment], value: Option<Draft>) {
        let Some((first, rest)) = path.split_first() else {
            value.into_iter().for_each(|value| *self = value);
            return;
        };
        let position = if let Segment::Key(key) = first { self.position(key) } else { None };
        match (&mut self.content, first, position) {
            (Content::List(items), Segment::Index(index), _) => items[*index].set(rest, value),
            (Content::Object(members), _, Some(at)) if rest.is_empty() && value.is_none() => drop(members.remove(at)),
            (Content::Object(members), _, Some(at)) => members[at].1.set(rest, value),
            (Content::Object(members), Segment::Key(key), None) => {
                members.extend(value.map(|value| (key.clone(), value)))
            }
            _ => {}
        }
    }

    /// Its own strings and numbers, with `…` for what is nested or long.
    pub fn excerpt(&self) -> String {
        let short = |draft: &Draft| match &draft.content {
            Content::Scalar(json) if json.len() <= LONGEST_SCALAR => json.clone(),
            Content::Scalar(json) => format!("{}…\"", &json[..json.floor_char_boundary(LONGEST_SCALAR)]),
            _ if draft.size() <= LONGEST_SCALAR => draft.text().0,
            Content::List(_) => "[…]".to_owned(),
            Content::Object(_) => "{…}".to_owned(),
        };
        let joined = |pieces: &mut dyn Iterator<Item = String>| {
            let mut text = String::new();
            for piece in pieces {
                text.push_str(if text.is_empty() { "" } else { ", " });
                if text.len() + piece.len() > LONGEST_EXCERPT {
                    return text + "…";
                }
                text.push_str(&piece);
            }
            text
        };
        match &self.content {
            Content::Scalar(_) => short(self),
            Content::List(items) => format!("[{}]", joined(&mut items.iter().map(short))),
            Content::Object(members) => {
                let member = |(key, value): &(String, Draft)| format!("{}: {}", Json::from(key.as_str()), short(value));
                format!("{{{}}}", joined(&mut members.iter().map(member)))
            }
        }
    }
}
