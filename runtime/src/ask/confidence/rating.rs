//! Gives each value of an answer its confidence.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::aligned::Aligned;
use super::chance;
use super::extent::Extent;
use crate::ask::origins::{Accepted, Origins, Written};
use crate::ask::place::Place;
use crate::fit::{Value, View};
use crate::report::{push_index, push_key};
use crate::schema::shape::Object;
use crate::sorting::sort;
use crate::{RepairKind, Schema};

/// Confidences have six decimals, so that they are the same when printed and read again.
const STEPS: f64 = 1e6;

/// By path. `None` where no token with a probability wrote the value.
pub(super) type Ratings = BTreeMap<String, Option<f64>>;

struct Rater<'r> {
    view: View<'r>,
    origins: &'r Origins,
    /// By the address of the reply.
    replies: HashMap<*const Written, Option<Aligned<'r>>>,
    /// The checked text is that of one reply, and was not written anew.
    is_as_written: bool,
    /// Where values and keys start in the checked text, in order.
    starts: Vec<u32>,
    /// By a value's start. All values of JSON inside a string start where the string does.
    known: HashMap<u32, Option<f64>>,
    ratings: Ratings,
}

pub(super) fn rate(accepted: &Accepted, schema: &Schema) -> Ratings {
    let (view, origins) = (accepted.checked.view(), &accepted.origins);
    let mut replies = HashMap::new();
    for written in origins.replies() {
        replies.entry(Arc::as_ptr(written)).or_insert_with(|| Aligned::new(&written.text, &written.reply.logprobs));
    }
    let mut starts: Vec<u32> = view.fitted.items.iter().map(|item| item.at).collect();
    sort(&mut starts);
    let is_as_written = replies.len() == 1 && replies.values().flatten().any(|only| only.text == view.reply);
    let mut rater =
        Rater { view, origins, replies, is_as_written, starts, known: HashMap::new(), ratings: Ratings::new() };
    rater.walk(0, &Place::root(schema.shapes()), "", Some(1.0));

    // The model wrote something else where an unquoted value has left a null.
    let repairs = accepted.checked.repairs();
    let unquoted = repairs.iter().filter(|repair| repair.kind() == RepairKind::Unquoted);
    // The path of a dropped item is that of its list or of a neighbour, which keep their own confidence.
    for repair in unquoted.filter(|repair| !repair.path().ends_with(']')) {
        rater.ratings.entry(repair.path().to_owned()).and_modify(|rating| *rating = rating.and(Some(0.0)));
    }
    rater.ratings
}

fn under(path: &str, key: &str) -> String {
    let mut path = path.to_owned();
    push_key(&mut path, key);
    path
}

fn both(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    Some(one? * other?)
}

impl Rater<'_> {
    /// The reply that wrote `offset` of the checked text, and the offset there.
    fn locate(&self, offset: usize) -> Option<(&Aligned<'_>, usize)> {
        let origin = self.origins.locate(offset)?;
        Some((self.replies.get(&Arc::as_ptr(&origin.written))?.as_ref()?, origin.offset))
    }

    fn extent(&self, at: usize, value: &str) -> Option<(&Aligned<'_>, Extent)> {
        let own = self.view.fitted.items[at].at;
        let (aligned, start) = self.locate(own as usize)?;
        let next = self.starts.get(self.starts.partition_point(|start| *start <= own));
        let next = next.and_then(|next| self.locate(*next as usize));
        let limit = next.filter(|(other, next)| std::ptr::eq(*other, aligned) && *next > start);
        Some((aligned, Extent::of(aligned.text, start, value, limit.map_or(usize::MAX, |(_, next)| next))))
    }

    /// Of the scalar or the key at `at`.
    fn of_scalar(&mut self, at: usize, variants: Option<Vec<&str>>) -> Option<f64> {
        let item = self.view.fitted.items[at];
        if let Some(known) = self.known.get(&item.at).filter(|_| variants.is_none()) {
            return *known;
        }
        let is_text = matches!(item.value, Value::Text(..));
        let value = if is_text { self.view.text(at).to_owned() } else { self.view.json(at) };
        // Another spelling of a number or a null may be shorter.
        let is_verbatim = self.view.reply.get(item.at as usize..).is_some_and(|rest| rest.starts_with(&value));
        let (aligned, extent) = self.extent(at, if is_text || is_verbatim { &value } else { "" })?;
        if let Some(share) = variants.and_then(|variants| chance::of_variant(aligned, extent, &value, &variants)) {
            return Some(share);
        }
        let chance = chance::of_value(aligned, extent);
        self.known.insert(item.at, chance);
        chance
    }

    /// Of the bracket that ends the list or map at `at`, where the model could have gone on instead.
    fn of_ending(&self, at: usize) -> Option<f64> {
        let span = self.view.span(at);
        let (aligned, start) = self.locate(span.start as usize)?;
        let length = aligned.text.len();
        let end = match self.is_as_written {
            true => (span.end as usize).min(length),
            // A mended answer is written anew, so its bracket is looked for behind its last value.
            false => {
                let last = self.extent(at + self.view.fitted.size(at) - 1, "");
                let behind = last.filter(|(other, _)| std::ptr::eq(*other, aligned) && self.view.fitted.size(at) > 1);
                let from = behind.map_or(start, |(_, extent)| extent.end).min(length);
                from + memchr::memchr2(b'}', b']', &aligned.text.as_bytes()[from..]).map_or(0, |bracket| bracket + 1)
            }
        };
        let bracket = end.checked_sub(1)?;
        let from = aligned.text.as_bytes()[..bracket].trim_ascii_end().len();
        chance::of_value(aligned, Extent { lead: from, ..Extent::of_marks(bracket, end) })
    }

    fn note(&mut self, path: &str, chance: Option<f64>) {
        self.ratings.insert(path.to_owned(), chance.map(|chance| (chance * STEPS).round() / STEPS));
    }

    /// `of_keys` is the chance of the keys on the way here, where the model chose them.
    fn walk(&mut self, at: usize, place: &Place<'_>, path: &str, of_keys: Option<f64>) {
        let fitted = self.view.fitted;
        match fitted.items[at].value {
            Value::Map(..) => self.walk_map(at, place, path, of_keys),
            Value::List(..) if fitted.size(at) == 1 => self.note(path, both(of_keys, self.of_ending(at))),
            Value::List(..) => {
                for (index, item) in fitted.children(at).enumerate() {
                    let mut path = path.to_owned();
                    push_index(&mut path, index);
                    self.walk(item, &place.item(index), &path, of_keys);
                }
            }
            _ => {
                let chance = self.of_scalar(at, place.variants());
                self.note(path, both(of_keys, chance));
            }
        }
    }

    fn walk_map(&mut self, at: usize, place: &Place<'_>, path: &str, of_keys: Option<f64>) {
        let (view, objects) = (self.view, place.objects());
        let keys: Vec<usize> = view.fitted.children(at).step_by(2).collect();
        for key in &keys {
            let name = view.text(*key);
            let has_key = |object: &&Object| object.fields.iter().any(|field| field.name == name);
            let of_key = match objects.iter().filter(|object| has_key(object)).count() {
                // The key of a map is data.
                0 => self.of_scalar(*key, None),
                // The only key names a variant, as in `{"Timer": 5}`.
                some if some < objects.len() && keys.len() == 1 => {
                    self.of_scalar(*key, Some(place.fields().iter().map(|field| field.name.as_str()).collect()))
                }
                _ => Some(1.0),
            };
            self.walk(key + 1, &place.member(name), &under(path, name), both(of_keys, of_key));
        }
        let may_be = |object: &&&Object| objects.len() == 1 || place.may_be(object, view, &keys);
        match objects.iter().find(may_be) {
            Some(object) if !object.fields.is_empty() => self.note_absent(at, &keys, object, path, of_keys),
            _ if keys.is_empty() => self.note(path, both(of_keys, self.of_ending(at))),
            _ => {}
        }
    }

    /// A field that is left out is as likely as what the model wrote in its place: the next key, or the end.
    fn note_absent(&mut self, at: usize, keys: &[usize], object: &Object, path: &str, of_keys: Option<f64>) {
        let names: HashSet<&str> = keys.iter().map(|key| self.view.text(*key)).collect();
        for (index, field) in object.fields.iter().enumerate() {
            if field.denied || names.contains(field.name.as_str()) {
                continue;
            }
            let later = object.fields[index..].iter().find(|later| names.contains(later.name.as_str()));
            let chance = match later.and_then(|later| self.view.member(at, &later.name)) {
                Some(value) => self.of_scalar(value - 1, None),
                None => self.of_ending(at),
            };
            self.note(&under(path, &field.name), both(of_keys, chance));
        }
    }
}
