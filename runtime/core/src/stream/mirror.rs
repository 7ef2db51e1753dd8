//! The view as a client has it, and the changes that bring it up to date.

use serde::Deserialize;
use serde_json::Value as Json;

use super::changes::Change;
use super::window::Seen;
use crate::fit::{Value, View, Within};
use crate::report::error::Segment;

/// What a shortened value of the view lacks at its start.
#[derive(Clone, Copy)]
struct Lack {
    /// Where the value starts in the reply, and how deep it is in the view.
    place: (u32, usize),
    /// Items or bytes. An object's members have no order, and are not counted.
    count: usize,
    is_string: bool,
}

#[derive(Default)]
pub(super) struct Mirror {
    json: Option<Json>,
    lacks: Vec<Lack>,
}

/// A shortened view is not what the mirror would have it be, so only the whole one can tell what has changed.
pub(super) struct Surprise;

fn json(view: View<'_>, at: usize) -> Json {
    let direct = Json::deserialize(Within::of(view).node(at));
    // An integer of more than 64 bits becomes what a client that reads `json()` would make of it.
    direct.or_else(|_| serde_json::from_str(&view.json(at))).unwrap_or_default()
}

#[derive(Clone, Copy)]
enum ViewStep {
    /// The position of the key in the view.
    Key(usize),
    Index(usize),
}

/// One comparison of a view with the mirror.
struct Comparison<'a> {
    view: View<'a>,
    lacks: &'a [Lack],
    shortened: &'a [u32],
    path: Vec<ViewStep>,
    /// How many shortened containers were met.
    met: usize,
    changes: Vec<Change>,
}

impl Comparison<'_> {
    fn path(&self) -> Vec<Segment> {
        let segment = |step: &ViewStep| match *step {
            ViewStep::Key(key) => Segment::Key(self.view.text(key).to_owned()),
            ViewStep::Index(index) => Segment::Index(index),
        };
        self.path.iter().map(segment).collect()
    }

    fn set(&mut self, at: usize) -> Result<(), Surprise> {
        let items = &self.view.fitted.items[at..at + self.view.fitted.size(at)];
        if items.iter().any(|item| self.shortened.contains(&item.at)) {
            return Err(Surprise);
        }
        self.changes.push(Change::Set { path: self.path(), value: json(self.view, at) });
        Ok(())
    }

    fn child(&mut self, step: ViewStep, at: usize, old: Option<&Json>) -> Result<(), Surprise> {
        self.path.push(step);
        let compared = self.value(at, old);
        self.path.pop();
        compared
    }

    fn value(&mut self, at: usize, old: Option<&Json>) -> Result<(), Surprise> {
        let view = self.view;
        let item = self.view.fitted.items[at];
        let lack = self.lacks.iter().find(|lack| lack.place == (item.at, self.path.len()));
        self.met += usize::from(lack.is_some_and(|lack| !lack.is_string));
        let count = lack.map_or(0, |lack| lack.count);
        let is_shortened = lack.is_some();
        if !is_shortened && self.shortened.contains(&item.at) && !self.lacks.iter().any(|lack| lack.place.0 == item.at)
        {
            return Err(Surprise);
        }
        match (item.value, old) {
            (Value::List(..), Some(Json::Array(old))) if count + view.fitted.children(at).count() >= old.len() => {
                let mut items = (count..).zip(view.fitted.children(at));
                items.try_for_each(|(index, item)| self.child(ViewStep::Index(index), item, old.get(index)))
            }
            (Value::Map(..), Some(Json::Object(old))) => {
                let keys = || view.fitted.children(at).step_by(2);
                if !is_shortened && keys().filter(|key| old.contains_key(view.text(*key))).count() < old.len() {
                    return self.set(at);
                }
                keys().try_for_each(|key| self.child(ViewStep::Key(key), key + 1, old.get(view.text(key))))
            }
            (Value::Text(..), Some(Json::String(old))) => {
                match old.get(count..).and_then(|old| view.text(at).strip_prefix(old)) {
                    Some("") => Ok(()),
                    Some(text) => {
                        self.changes.push(Change::Append { path: self.path(), text: text.to_owned() });
                        Ok(())
                    }
                    None => self.set(at),
                }
            }
            (Value::List(..) | Value::Map(..) | Value::Text(..), _) | (_, None) => self.set(at),
            (_, Some(old)) if *old == json(view, at) => Ok(()),
            _ => self.set(at),
        }
    }
}

impl Mirror {
    /// Says that the next view is whole.
    pub fn lacks_nothing(&mut self) {
        self.lacks.clear();
    }

    /// The change that empties it, unless it is empty.
    pub fn withdraw(&mut self) -> Option<Change> {
        std::mem::take(self).json.map(|_| Change::Withdrawn)
    }

    /// Brings it up to `view`, which was made of `seen`, and gives the changes that this took.
    pub fn update(&mut self, view: Option<View<'_>>, seen: &Seen) -> Result<Vec<Change>, Surprise> {
        let shortened = &seen.shortened;
        let Some(view) = view else {
            return if self.json.is_none() || shortened.is_empty() {
                Ok(self.withdraw().into_iter().collect())
            } else {
                Err(Surprise)
            };
        };
        let mut comparison =
            Comparison { view, lacks: &self.lacks, shortened, path: Vec::new(), met: 0, changes: Vec::new() };
        comparison.value(0, self.json.as_ref())?;
        if comparison.met < self.lacks.iter().filter(|lack| !lack.is_string).count() {
            return Err(Surprise);
        }
        let changes = comparison.changes;
        changes.iter().for_each(|change| change.apply(&mut self.json));
        Ok(changes)
    }

    /// Works out what `view` lacks, now that `seen` has been narrowed and nothing else has changed.
    pub fn align(&mut self, view: Option<View<'_>>, seen: &Seen) -> Result<(), Surprise> {
        self.lacks.clear();
        match (view, &self.json) {
            (Some(view), Some(json)) => align(view, 0, json, 0, &seen.shortened, &mut self.lacks).ok_or(Surprise),
            (None, None) => Ok(()),
            _ => Err(Surprise),
        }
    }
}

fn align(view: View<'_>, at: usize, old: &Json, depth: usize, shortened: &[u32], lacks: &mut Vec<Lack>) -> Option<()> {
    let item = view.fitted.items[at];
    let count = match (item.value, old) {
        (Value::List(..), Json::Array(old)) => {
            let count = old.len().checked_sub(view.fitted.children(at).count())?;
            view.fitted
                .children(at)
                .zip(&old[count..])
                .try_for_each(|(item, old)| align(view, item, old, depth + 1, shortened, lacks))?;
            count
        }
        (Value::Map(..), Json::Object(old)) => {
            let mut keys = view.fitted.children(at).step_by(2);
            keys.try_for_each(|key| align(view, key + 1, old.get(view.text(key))?, depth + 1, shortened, lacks))?;
            0
        }
        (Value::Text(..), Json::String(old)) => old.strip_suffix(view.text(at))?.len(),
        _ => return (*old == json(view, at)).then_some(()),
    };
    if !shortened.contains(&item.at) {
        return (count == 0).then_some(());
    }
    lacks.push(Lack { place: (item.at, depth), count, is_string: old.is_string() });
    Some(())
}
