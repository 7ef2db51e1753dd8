//! Holds a fitted value against a rule, exactly as a JSON Schema validator does. Nothing is repaired here.

use std::collections::HashSet;

use super::fitted::{Value, View};
use crate::report::ErrorKind;
use crate::schema::Doc;
use crate::schema::keywords::{TYPES, Types};
use crate::schema::presence::{Lack, Presence};
use crate::schema::shape::{Count, Demand, KeyRules, Num, RuleId};
use crate::schema::wording::{self, counted, listing, quoted};

/// Rules recurse, also on one value where a `$ref` leads back to itself.
const DEEPEST: usize = 600;
/// How often each rule may meet each value. Only references that multiply need more.
const MOST_MEETINGS: usize = 16;

/// The demand that a value does not meet.
pub(super) struct Breach<'a> {
    /// The position of the value.
    pub at: usize,
    cause: Cause<'a>,
}

enum Cause<'a> {
    Unmet(&'a Demand),
    /// The key is missing, though the other is there if one is named.
    MissingKey(&'a str, Option<&'a str>),
    KeyCount(Count),
    /// It fits several arms of a `oneOf`.
    SeveralArms,
    /// The rules are too tangled to finish.
    Tangled,
}

impl Breach<'_> {
    pub fn kind(&self) -> ErrorKind {
        match self.cause {
            Cause::Tangled => ErrorKind::Limit,
            Cause::SeveralArms => ErrorKind::Ambiguous,
            _ => ErrorKind::Invalid,
        }
    }

    /// The key that is missing, if that is the breach.
    pub fn missing_key(&self) -> Option<&str> {
        if let Cause::MissingKey(key, _) = self.cause { Some(key) } else { None }
    }

    pub fn expected(&self) -> String {
        match self.cause {
            Cause::Unmet(demand) => wanted_by(demand),
            Cause::MissingKey(_, Some(other)) => format!("a value, since {} is there", quoted(other)),
            Cause::MissingKey(_, None) => "a value".to_owned(),
            Cause::KeyCount(count) => format!("an object with {}", counted(count, "key")),
            Cause::SeveralArms => "a value that fits only one of the alternatives".to_owned(),
            Cause::Tangled => "a value that the schema's conditions can be checked on".to_owned(),
        }
    }
}

fn wanted_by(demand: &Demand) -> String {
    match demand {
        Demand::Types(Types::NONE) => "nothing here".to_owned(),
        Demand::Types(types) => {
            let names: Vec<&str> = TYPES.into_iter().filter(|name| types.has(name)).collect();
            format!("a value of type {}", names.join(" or "))
        }
        Demand::Values(values) => format!("one of {}", listing(values.iter().map(Doc::to_string))),
        Demand::Number(numeric) => format!("a number{}", wording::bounds(numeric, false)),
        Demand::Text(textual) => wording::string(textual),
        Demand::ItemCount(count) => format!("a list of {}", counted(*count, "item")),
        Demand::Unique => "no item twice".to_owned(),
        Demand::Contains(_, count, words) => format!("{} being {words}", counted(*count, "item")),
        Demand::Union { words, .. } => format!("a value that is one of: {words}"),
        Demand::Not(_, words) => format!("a value that is never {words}"),
        _ => "a value".to_owned(),
    }
}

type Judgement<'a> = Result<(), Breach<'a>>;

struct Judge<'a> {
    rules: &'a [Vec<Demand>],
    view: View<'a>,
    /// The positions of the members and items that passing demands have looked at.
    looked_at: Vec<usize>,
    meetings_left: usize,
    depth: usize,
}

/// Holds the value at `at` against `rule`.
pub(super) fn judge<'a>(rules: &'a [Vec<Demand>], rule: RuleId, view: View<'a>, at: usize) -> Judgement<'a> {
    let meetings_left = (MOST_MEETINGS * rules.len()).saturating_mul(view.fitted.size(at) + 16);
    Judge { rules, view, looked_at: Vec::new(), meetings_left, depth: 0 }.rule(rule, at)
}

impl<'a> Judge<'a> {
    fn value(&self, at: usize) -> Value {
        self.view.fitted.items[at].value
    }

    /// The keys of an object with the positions of their values, and none for anything else.
    fn members(&self, at: usize) -> impl Iterator<Item = (&'a str, usize)> + use<'a> {
        let view = self.view;
        let is_map = matches!(self.value(at), Value::Map(..));
        view.fitted.children(at).step_by(2).filter(move |_| is_map).map(move |key| (view.text(key), key + 1))
    }

    fn items(&self, at: usize) -> impl Iterator<Item = usize> + use<'a> {
        let is_list = matches!(self.value(at), Value::List(..));
        self.view.fitted.children(at).filter(move |_| is_list)
    }

    fn has(&self, at: usize, key: &str) -> bool {
        self.members(at).any(|(name, _)| name == key)
    }

    fn rule(&mut self, rule: RuleId, at: usize) -> Judgement<'a> {
        if self.depth > DEEPEST || self.meetings_left == 0 {
            return Err(Breach { at, cause: Cause::Tangled });
        }
        let demands = match &self.rules[rule][..] {
            [Demand::NullPasses, ..] if matches!(self.value(at), Value::Null) => &[],
            demands => demands,
        };
        self.depth += 1;
        self.meetings_left -= 1;
        let start = self.looked_at.len();
        let mut judgement = Ok(());
        for demand in demands {
            judgement = self.demand(demand, at, start);
            if judgement.is_err() {
                self.looked_at.truncate(start);
                break;
            }
        }
        self.depth -= 1;
        judgement
    }

    /// Whether `rule` holds, where that is no breach in itself.
    fn holds(&mut self, rule: RuleId, at: usize) -> Result<bool, Breach<'a>> {
        match self.rule(rule, at) {
            Err(breach) if matches!(breach.cause, Cause::Tangled) => Err(breach),
            judgement => Ok(judgement.is_ok()),
        }
    }

    /// Holds a member or an item against `rule`, and notes that it was looked at.
    fn child(&mut self, rule: RuleId, at: usize) -> Judgement<'a> {
        let start = self.looked_at.len();
        self.rule(rule, at)?;
        self.looked_at.truncate(start);
        self.looked_at.push(at);
        Ok(())
    }

    /// What the demands before this one have looked at stands from `start` on.
    fn demand(&mut self, demand: &'a Demand, at: usize, start: usize) -> Judgement<'a> {
        let is_met = match demand {
            Demand::Beside(key, rule) if self.has(at, key) => return self.rule(*rule, at),
            Demand::Presence(keys, presence) if matches!(self.value(at), Value::Map(..)) => {
                return self.absence(keys, presence, at).map_or(Ok(()), |cause| Err(Breach { at, cause }));
            }
            Demand::Also(rule) => return self.rule(*rule, at),
            Demand::Keys(keys) => return self.keys(keys, at),
            Demand::Items(prefix, rest) => {
                for (index, item) in self.items(at).enumerate() {
                    prefix.get(index).or(rest.as_ref()).map_or(Ok(()), |rule| self.child(*rule, item))?;
                }
                true
            }
            Demand::Contains(rule, count, _) if matches!(self.value(at), Value::List(..)) => {
                count.allows(self.contained(*rule, at)?)
            }
            Demand::Union { arms, exclusive, .. } => {
                let fitting = arms.iter().try_fold(0, |count, arm| Ok(count + usize::from(self.holds(*arm, at)?)))?;
                if *exclusive && fitting > 1 {
                    return Err(Breach { at, cause: Cause::SeveralArms });
                }
                fitting > 0
            }
            Demand::Not(rule, _) => !self.holds(*rule, at)?,
            Demand::Branch { test, then, otherwise } => {
                let branch = if self.holds(*test, at)? { then } else { otherwise };
                return branch.map_or(Ok(()), |rule| self.rule(rule, at));
            }
            Demand::OtherKeys(rule) => return self.others(*rule, self.members(at).map(|row| row.1).collect(), start),
            Demand::OtherItems(rule) => return self.others(*rule, self.items(at).collect(), start),
            _ => self.meets(demand, at),
        };
        if is_met { Ok(()) } else { Err(Breach { at, cause: Cause::Unmet(demand) }) }
    }

    /// What the object at `at` lacks.
    fn absence(&self, keys: &'a [String], presence: &Presence, at: usize) -> Option<Cause<'a>> {
        let has = |key: usize| self.has(at, &keys[key]);
        let missing = (0..keys.len()).filter(|key| !has(*key)).find_map(|key| match presence.lack(key, &has)? {
            Lack::Required => Some(Cause::MissingKey(&keys[key], None)),
            Lack::Beside(other) => Some(Cause::MissingKey(&keys[key], Some(&keys[other]))),
        });
        missing.or_else(|| presence.broken_count(&|| self.members(at).count()).map(Cause::KeyCount))
    }

    fn keys(&mut self, keys: &KeyRules, at: usize) -> Judgement<'a> {
        for (key, value) in self.members(at) {
            keys.names.map_or(Ok(()), |rule| self.rule(rule, value - 1))?;
            let by_pattern = keys.patterns.iter().filter(|(pattern, _)| pattern.matches(key)).map(|(_, rule)| rule);
            let mut own = keys.named.get(key).into_iter().chain(by_pattern).peekable();
            let others = keys.others.as_ref().filter(|_| own.peek().is_none());
            for rule in own.chain(others) {
                self.child(*rule, value)?;
            }
        }
        Ok(())
    }

    fn contained(&mut self, rule: RuleId, at: usize) -> Result<usize, Breach<'a>> {
        self.items(at).try_fold(0, |count, item| match self.child(rule, item) {
            Err(breach) if matches!(breach.cause, Cause::Tangled) => Err(breach),
            judgement => Ok(count + usize::from(judgement.is_ok())),
        })
    }

    fn others(&mut self, rule: RuleId, mut children: Vec<usize>, start: usize) -> Judgement<'a> {
        let looked_at: HashSet<&usize> = self.looked_at[start..].iter().collect();
        children.retain(|child| !looked_at.contains(child));
        children.into_iter().try_for_each(|child| self.child(rule, child))
    }

    /// Whether the value meets a demand that leads to no other rule.
    #[inline(never)]
    fn meets(&self, demand: &Demand, at: usize) -> bool {
        let view = self.view;
        let value = self.value(at);
        match (demand, value) {
            (Demand::Types(types), _) => types.has(self.type_of(at)),
            (Demand::Values(values), Value::Text(..)) => values.iter().any(|known| known.text() == Some(view.text(at))),
            (Demand::Values(values), _) => {
                let identity = self.identity(at);
                values.iter().any(|known| known.identity() == identity)
            }
            (Demand::Number(numeric), _) => view.digits(at).is_none_or(|digits| numeric.allows_digits(&digits)),
            (Demand::Text(textual), Value::Text(..)) => textual.allows(view.text(at)),
            (Demand::ItemCount(count), Value::List(..)) => count.allows(self.items(at).count()),
            (Demand::Unique, _) => {
                let mut seen = HashSet::new();
                self.items(at).all(|item| seen.insert(self.identity(item)))
            }
            _ => true,
        }
    }

    fn type_of(&self, at: usize) -> &'static str {
        match self.value(at) {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Text(..) => "string",
            Value::List(..) => "array",
            Value::Map(..) => "object",
            Value::Number(home, span) if Num::of_digits(self.view.piece(home, span)).as_f64().fract() != 0.0 => {
                "number"
            }
            _ => "integer",
        }
    }

    fn identity(&self, at: usize) -> String {
        let json = self.view.json(at);
        serde_json::from_str::<Doc>(&json).map_or(json, |doc| doc.identity())
    }
}
