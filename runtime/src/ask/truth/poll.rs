//! The samples of a vote: which is most agreed with, and how far the others agree with each of its fields.

use serde::Serialize;
use serde_json::Value;

use super::likeness::Equality;
use super::long_integers::with_long_integers_quoted;
use crate::report::error::Hop;
use crate::report::{push_index, push_key};
use crate::sorting::{sort, sort_by_key};

const EQUALITY: Equality = Equality::EXACT;

/// A value that a vote could not decide for or against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Candidate {
    json: String,
    votes: usize,
}

impl Candidate {
    /// The value as JSON. It has passed every check.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// How many samples gave it.
    pub fn votes(&self) -> usize {
        self.votes
    }
}

#[derive(Clone, Debug)]
struct Sample {
    json: String,
    /// Less what is left out of the vote.
    voted: Value,
    /// Text that is equal for equal votes.
    key: String,
}

#[derive(Clone, Debug, Default)]
pub(in crate::ask) struct Poll {
    samples: Vec<Sample>,
    /// Samples that gave no value. They agree with nothing.
    failed: usize,
}

fn leave_out(value: &mut Value, path: &[Hop]) {
    match (path.split_first(), value) {
        (None, value) => *value = Value::Null,
        (Some((Hop::Key(key), [])), Value::Object(members)) => drop(members.remove(key)),
        (Some((Hop::Key(key), rest)), value) => value.get_mut(key).into_iter().for_each(|inner| leave_out(inner, rest)),
        (Some((Hop::Index(at), rest)), value) => value.get_mut(at).into_iter().for_each(|inner| leave_out(inner, rest)),
        (Some((Hop::Each, rest)), Value::Array(items)) => items.iter_mut().for_each(|inner| leave_out(inner, rest)),
        (Some((Hop::Each, rest)), Value::Object(members)) => {
            members.values_mut().for_each(|inner| leave_out(inner, rest))
        }
        _ => {}
    }
}

impl Poll {
    pub fn add(&mut self, json: String, left_out: &[Vec<Hop>]) {
        // Past the depth that serde_json reads, the text itself is compared.
        let mut voted =
            serde_json::from_str(&with_long_integers_quoted(&json)).unwrap_or_else(|_| Value::from(json.as_str()));
        left_out.iter().for_each(|path| leave_out(&mut voted, path));
        self.samples.push(Sample { json, key: EQUALITY.key(&voted), voted });
    }

    pub fn add_failure(&mut self) {
        self.failed += 1;
    }

    /// How many samples are in.
    pub fn count(&self) -> usize {
        self.samples.len() + self.failed
    }

    fn votes_for(&self, sample: &Sample) -> usize {
        self.samples.iter().filter(|other| other.key == sample.key).count()
    }

    /// The most samples that are the same.
    pub fn lead(&self) -> usize {
        self.samples.iter().map(|sample| self.votes_for(sample)).max().unwrap_or(0)
    }

    /// The position of the sample that is most agreed with, unless a different one is as much. One that most samples
    /// gave wins outright.
    pub fn winner(&self) -> Option<usize> {
        if let Some(at) = self.samples.iter().position(|sample| 2 * self.votes_for(sample) > self.samples.len()) {
            return Some(at);
        }
        let support = |sample: &Sample| {
            let sum: f64 = self.samples.iter().map(|other| EQUALITY.likeness(&sample.voted, &other.voted)).sum();
            (sum * 1e9).round() as u64
        };
        let supports: Vec<u64> = self.samples.iter().map(support).collect();
        let most = supports.iter().max()?;
        let mut leaders = (0..self.samples.len()).filter(|at| supports[*at] == *most);
        let first = leaders.next()?;
        leaders.all(|other| self.samples[other].key == self.samples[first].key).then_some(first)
    }

    /// A field on which another value has as many samples as that of `winner`.
    pub fn tied_field(&self, winner: usize) -> Option<String> {
        let all: Vec<&Value> = self.samples.iter().map(|sample| &sample.voted).collect();
        tied_field(&self.samples[winner].voted, &all, String::new())
    }

    /// The winner's fields, each with the share of all samples that agree with it.
    pub fn agreement(&self, winner: usize) -> Vec<(String, f64)> {
        let others: Vec<Option<&Value>> = self.samples.iter().map(|sample| Some(&sample.voted)).collect();
        let mut found = Vec::new();
        self.agree(&self.samples[winner].voted, &others, String::new(), &mut found);
        found
    }

    fn agree(&self, value: &Value, others: &[Option<&Value>], path: String, found: &mut Vec<(String, f64)>) {
        let agreeing = others.iter().flatten().filter(|other| EQUALITY.same(value, other)).count();
        found.push((path.clone(), agreeing as f64 / self.count() as f64));
        let below = |push: &dyn Fn(&mut String)| {
            let mut path = path.clone();
            push(&mut path);
            path
        };
        match value {
            Value::Object(_) => {
                let objects = others.iter().flatten().filter_map(|other| other.as_object());
                for key in distinct(objects.flat_map(|object| object.keys()).collect()) {
                    let inner: Vec<_> =
                        others.iter().map(|it| it.filter(|it| it.is_object()).map(|it| &it[key])).collect();
                    self.agree(&value[key], &inner, below(&|path| push_key(path, key)), found);
                }
            }
            Value::Array(items) => {
                let lists = others.iter().flatten().filter_map(|other| other.as_array());
                let matched: Vec<_> = lists.map(|list| (list, EQUALITY.counterparts(items, list))).collect();
                for (index, item) in items.iter().enumerate() {
                    let inner: Vec<_> = matched.iter().map(|(list, found)| Some(&list[found[index]?])).collect();
                    self.agree(item, &inner, below(&|path| push_index(path, index)), found);
                }
            }
            _ => {}
        }
    }

    /// The different values, those with most votes first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let is_first = |(at, sample): &(usize, &Sample)| !self.samples[..*at].iter().any(|it| it.key == sample.key);
        let firsts = self.samples.iter().enumerate().filter(is_first);
        let mut all: Vec<Candidate> =
            firsts.map(|(_, sample)| Candidate { json: sample.json.clone(), votes: self.votes_for(sample) }).collect();
        sort_by_key(&mut all, |candidate| std::cmp::Reverse(candidate.votes));
        all
    }
}

fn tied_field(value: &Value, all: &[&Value], path: String) -> Option<String> {
    // Two objects or two lists may differ, and still agree that there is one.
    let agrees = |one: &Value, other: &Value| match (one, other) {
        (Value::Object(_), Value::Object(_)) | (Value::Array(_), Value::Array(_)) => true,
        _ => EQUALITY.same(one, other),
    };
    let count = |value: &Value| all.iter().filter(|other| agrees(value, other)).count();
    if all.iter().any(|other| !agrees(value, other) && count(other) >= count(value)) {
        return Some(path);
    }
    match value {
        Value::Object(_) => {
            let objects: Vec<&Value> = all.iter().copied().filter(|other| other.is_object()).collect();
            let keys = objects.iter().filter_map(|other| other.as_object()).flat_map(|object| object.keys());
            distinct(keys.collect()).into_iter().find_map(|key| {
                let mut path = path.clone();
                push_key(&mut path, key);
                tied_field(&value[key], &objects.iter().map(|other| &other[key]).collect::<Vec<_>>(), path)
            })
        }
        Value::Array(items) => {
            let lists: Vec<&[Value]> = all.iter().filter_map(|other| Some(&other.as_array()?[..])).collect();
            tied_item(items, &lists, path)
        }
        _ => None,
    }
}

/// For each of `items`, those that stand for it in `lists`.
fn supporters<'v>(items: &[Value], lists: &[&'v [Value]]) -> Vec<Vec<&'v Value>> {
    let mut found = vec![Vec::new(); items.len()];
    for list in lists {
        for (index, other) in EQUALITY.counterparts(items, list).into_iter().enumerate() {
            found[index].extend(other.map(|at| &list[at]));
        }
    }
    found
}

/// An item of the winner's list that only half of `lists` have, or one that it lacks and that half of them have.
fn tied_item(items: &[Value], lists: &[&[Value]], path: String) -> Option<String> {
    for (index, others) in supporters(items, lists).into_iter().enumerate() {
        let mut path = path.clone();
        push_index(&mut path, index);
        let tied = if 2 * others.len() <= lists.len() { Some(path) } else { tied_field(&items[index], &others, path) };
        if tied.is_some() {
            return tied;
        }
    }
    let lacks_item_of = |list: &&[Value]| {
        let own = EQUALITY.counterparts(list, items);
        own.contains(&None)
            && supporters(list, lists)
                .iter()
                .zip(own)
                .any(|(others, own)| own.is_none() && 2 * others.len() >= lists.len())
    };
    lists.iter().any(lacks_item_of).then_some(path)
}

/// The field that is least agreed on. An object or a list is judged by what is in it, and a list by itself too.
pub(super) fn weakest(agreement: &[(String, f64)]) -> Option<&(String, f64)> {
    let is_object = |(at, (path, _)): &(usize, &(String, f64))| {
        let inner = agreement.get(at + 1).and_then(|(next, _)| next.strip_prefix(path.as_str()));
        inner.is_some_and(|rest| {
            rest.starts_with('.') || rest.starts_with("[\"") || (path.is_empty() && !rest.starts_with('['))
        })
    };
    agreement.iter().enumerate().filter(|row| !is_object(row)).map(|(_, row)| row).min_by(|a, b| a.1.total_cmp(&b.1))
}

fn distinct(mut keys: Vec<&String>) -> Vec<&String> {
    sort(&mut keys);
    keys.dedup();
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    fn poll(samples: &[&str]) -> Poll {
        let mut poll = Poll::default();
        samples.iter().for_each(|json| poll.add((*json).to_owned(), &[]));
        poll
    }

    #[test]
    fn with_no_majority_the_sample_between_the_others_wins() {
        let poll = poll(&[r#"{"a":1,"b":9}"#, r#"{"a":1,"b":2}"#, r#"{"a":9,"b":2.0}"#]);
        assert_eq!((poll.winner(), poll.lead()), (Some(1), 1));
        assert_eq!(weakest(&poll.agreement(1)), Some(&("a".to_owned(), 2.0 / 3.0)));
    }

    #[test]
    fn a_list_or_an_object_needs_its_majority_too() {
        let tied = |values: [&str; 3]| {
            let samples = values.map(|value| format!(r#"{{"r":{value}}}"#));
            poll(&samples.each_ref().map(String::as_str)).tied_field(0)
        };
        assert_eq!(tied(["[1]", "[2]", "[2]"]).as_deref(), Some("r[0]"));
        assert_eq!(tied(["[1]", "[2]", "[3]"]).as_deref(), Some("r[0]"));
        assert_eq!(tied(["[1]", "[1,2]", "[2,1]"]).as_deref(), Some("r"));
        assert_eq!(tied([r#"{"a":1}"#, "null", "null"]).as_deref(), Some("r"));
        assert_eq!(tied(["[1,2]", "[1,3]", "[2,4]"]), None);
    }

    #[test]
    fn long_integers_differ_in_their_last_digit() {
        assert_eq!(poll(&["[89014103211118510720]", "[89014103211118510721]"]).lead(), 1);
    }

    #[test]
    fn an_item_agrees_wherever_it_stands() {
        let poll = poll(&[r#"[{"n":"a","q":1},{"n":"b","q":2}]"#, r#"[{"n":"b","q":3},{"n":"a","q":1}]"#]);
        let agreement = poll.agreement(0);
        let of = |path: &str| agreement.iter().find(|row| row.0 == path).map(|row| row.1);
        assert_eq!([of(""), of("[0]"), of("[1].n"), of("[1].q")], [0.5, 1.0, 1.0, 0.5].map(Some));
    }
}
