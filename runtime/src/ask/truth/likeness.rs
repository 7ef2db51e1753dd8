//! How alike two JSON values are, and which item of one list stands for which of another.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::fmt::Write;

use serde_json::Value;

use crate::sorting::{sort, sort_by, sort_by_key};

/// How many of the items that share a value with an item are compared with it, for each of its values.
const MOST_COMPARED: usize = 8;

/// Says which values count as equal. An absent key equals a null one, and `1.0` equals `1`.
#[derive(Clone, Copy)]
pub(in crate::ask) struct Equality {
    /// What counts of a string. With none, all of it does.
    pub plain: Option<fn(&str) -> String>,
}

impl Equality {
    pub const EXACT: Equality = Equality { plain: None };

    /// Text that is equal for equal values.
    pub fn key(self, value: &Value) -> String {
        let mut key = String::new();
        self.write(value, &mut key);
        key
    }

    fn write(self, value: &Value, key: &mut String) {
        let _ = match value {
            Value::String(text) => {
                let text = self.plain.map_or(Cow::from(text), |plain| plain(text).into());
                write!(key, "s{}:{text}", text.len())
            }
            Value::Number(number) if number.is_f64() => write!(key, "{};", number.as_f64().unwrap_or_default() + 0.0),
            Value::Array(items) => {
                key.push('[');
                items.iter().for_each(|item| self.write(item, key));
                write!(key, "]")
            }
            Value::Object(members) => {
                let mut members: Vec<(&String, &Value)> =
                    members.iter().filter(|(_, value)| !value.is_null()).collect();
                sort_by_key(&mut members, |(name, _)| *name);
                key.push('{');
                for (name, member) in members {
                    let _ = write!(key, "{}:{name}", name.len());
                    self.write(member, key);
                }
                write!(key, "}}")
            }
            other => write!(key, "{other};"),
        };
    }

    pub fn same(self, a: &Value, b: &Value) -> bool {
        a == b || self.key(a) == self.key(b)
    }

    /// From 0 to 1: the share of fields, or of items, that two values have in common.
    pub fn likeness(self, a: &Value, b: &Value) -> f64 {
        match (a, b) {
            _ if self.same(a, b) => 1.0,
            (Value::Object(x), Value::Object(y)) => {
                let keys: Vec<&String> = x.keys().chain(y.keys().filter(|key| !x.contains_key(*key))).collect();
                keys.iter().map(|key| self.likeness(&a[key], &b[key])).sum::<f64>() / keys.len() as f64
            }
            (Value::Array(x), Value::Array(y)) => {
                let pairs = x.iter().zip(self.counterparts(x, y));
                let alike = pairs.filter_map(|(item, other)| Some(self.likeness(item, &y[other?])));
                // One more place stands for the order and the length, which differ.
                alike.sum::<f64>() / (x.len().max(y.len()) + 1) as f64
            }
            _ => 0.0,
        }
    }

    /// The scalars of an item, each with the keys that lead to it.
    fn features(self, value: &Value, path: &str, found: &mut Vec<String>) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| self.features(item, path, found)),
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| self.features(member, &format!("{path}.{key}"), found));
            }
            scalar => found.push(format!("{path}={}", self.key(scalar))),
        }
    }

    fn features_of(self, value: &Value) -> Vec<String> {
        let mut found = Vec::new();
        self.features(value, "", &mut found);
        found
    }

    /// For each of `items`, the position among `others` of the one that stands for it: an equal one wherever it is, or
    /// else the most alike of those that share a value with it.
    pub fn counterparts(self, items: &[Value], others: &[Value]) -> Vec<Option<usize>> {
        let mut equal = HashMap::<String, VecDeque<usize>>::new();
        others.iter().enumerate().for_each(|(at, other)| equal.entry(self.key(other)).or_default().push_back(at));
        let mut found: Vec<Option<usize>> =
            items.iter().map(|item| equal.get_mut(&self.key(item))?.pop_front()).collect();
        let mut is_free = vec![true; others.len()];
        found.iter().flatten().for_each(|at| is_free[*at] = false);

        let mut sharing = HashMap::<String, Vec<usize>>::new();
        for (at, other) in others.iter().enumerate().filter(|(at, _)| is_free[*at]) {
            self.features_of(other).into_iter().for_each(|feature| sharing.entry(feature).or_default().push(at));
        }
        let mut pairs: Vec<(f64, usize, usize)> = Vec::new();
        for (at, item) in items.iter().enumerate().filter(|(at, _)| found[*at].is_none()) {
            let mut near: Vec<usize> = Vec::new();
            for positions in self.features_of(item).iter().filter_map(|feature| sharing.get(feature)) {
                let first = positions.partition_point(|other| *other < at).saturating_sub(MOST_COMPARED / 2);
                near.extend(positions[first..].iter().take(MOST_COMPARED));
            }
            sort(&mut near);
            near.dedup();
            pairs.extend(near.into_iter().map(|other| (self.likeness(item, &others[other]), at, other)));
        }
        // The most alike pair first, and of equals that of the nearest positions.
        let order = |(_, at, other): &(f64, usize, usize)| (at.abs_diff(*other), *at, *other);
        sort_by(&mut pairs, |a, b| b.0.total_cmp(&a.0).then(order(a).cmp(&order(b))));
        for (likeness, at, other) in pairs {
            if likeness > 0.0 && found[at].is_none() && is_free[other] {
                found[at] = Some(other);
                is_free[other] = false;
            }
        }
        found
    }
}
