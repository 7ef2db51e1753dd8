//! A schema compiled for fitting: a flat list of shapes that name each other by index.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;

use super::doc::Doc;
use super::format::Format;
use super::keywords::Types;
use super::pattern::Pattern;
use super::presence::Presence;
use super::spelling::{Match, ShortKey, Spellings, same};

pub type ShapeId = usize;
pub type RuleId = usize;

#[derive(Debug, Default)]
pub struct Shape {
    pub kind: Kind,
    /// Set for the root and for all that a `$ref` leads to.
    pub name: Option<String>,
    pub description: Option<String>,
    pub examples: Vec<String>,
    /// What its rules ask, in words for the prompt.
    pub conditions: Vec<String>,
    /// Its schema names no type. A validator would let all other types pass, and we take only this one.
    pub is_implied: bool,
    /// It is marked as quoted. The check itself stands on its strings and numbers.
    pub quoted: bool,
    pub checks: Vec<CheckUse>,
}

/// What a value must pass once it has been fitted.
#[derive(Clone, Debug)]
pub enum CheckUse {
    Validator(ValidatorUse),
    /// An object with `unless_key` is known to pass.
    Rule {
        rule: RuleId,
        unless_key: Option<String>,
    },
    /// It must stand in the source.
    Quoted,
}

/// A user's validator at work on a shape.
#[derive(Clone, Debug)]
pub struct ValidatorUse {
    pub index: usize,
    /// Keys that belong to the type into which the validated type is flattened.
    pub hidden: Vec<String>,
    /// The validated type is in a flattened `Option`, and may be absent.
    pub optional: bool,
    /// The validated value is this key of the object.
    pub key: Option<String>,
    /// The check is that of this `own_schema` type, which the object may or may not hold.
    pub suspect: Option<String>,
}

#[derive(Debug, Default)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Any,
    Never,
    Null,
    Bool,
    Integer(Box<Numeric>),
    Number(Box<Numeric>),
    Text(Textual),
    Literals(Box<Literals>),
    List(Box<List>),
    Object(Box<Object>),
    Union(Box<Union>),
    Nullable(ShapeId),
    /// Another shape, with a description or a validator of its own.
    Link(ShapeId),
}

/// A number that is exact where it is whole.
#[derive(Clone, Copy, Debug)]
pub enum Num {
    Whole(i128),
    Real(f64),
}

impl Num {
    pub fn real(value: f64) -> Num {
        if value.fract() == 0.0 && value.abs() < 1e38 { Num::Whole(value as i128) } else { Num::Real(value) }
    }

    pub fn of(number: &serde_json::Number) -> Num {
        number.as_i128().map_or_else(|| Num::real(number.as_f64().unwrap_or(f64::MAX)), Num::Whole)
    }

    pub fn of_digits(digits: &str) -> Num {
        digits.parse().map(Num::Whole).or_else(|_| digits.parse().map(Num::real)).unwrap_or(Num::Real(f64::NAN))
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Num::Whole(value) => value as f64,
            Num::Real(value) => value,
        }
    }

    pub fn compare(self, other: Num) -> Ordering {
        match (self, other) {
            (Num::Whole(a), Num::Whole(b)) => a.cmp(&b),
            _ => self.as_f64().total_cmp(&other.as_f64()),
        }
    }

    fn is_multiple_of(self, step: Num) -> bool {
        match (self, step) {
            (Num::Whole(value), Num::Whole(step)) => value.checked_rem(step) == Some(0),
            _ => {
                let times = self.as_f64() / step.as_f64();
                (times - times.round()).abs() <= times.abs() * 2.0 * f64::EPSILON
            }
        }
    }
}

impl fmt::Display for Num {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Num::Whole(value) => value.fmt(f),
            Num::Real(value) => value.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub value: Num,
    pub exclusive: bool,
}

#[derive(Debug, Default)]
pub struct Numeric {
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub multiple_of: Vec<Num>,
    /// The range of the Rust integer that `format` names.
    pub width: Option<(i128, i128)>,
    /// The format is `float`, so the value must be a finite `f32`.
    pub single: bool,
    /// It is for a decimal type, which takes its digits in a string.
    pub decimal: bool,
    /// The decimal type has 96 bits for its digits and 28 places, and would round what is beyond.
    pub has_96_bits: bool,
    /// Whole numbers in this range need no closer look.
    pub sure: (i64, i64),
}

/// The order of two numbers that are written with no exponent.
fn compare_digits(a: &str, b: &str) -> Ordering {
    fn size(number: &str) -> (usize, &str, &str) {
        let digits = number.trim_start_matches(['-', '0']);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        (whole.len(), whole, fraction.trim_end_matches('0'))
    }
    let is_negative = |number: &str| number.starts_with('-') && size(number) != size("0");
    match (is_negative(a), is_negative(b)) {
        (false, false) => size(a).cmp(&size(b)),
        (true, true) => size(b).cmp(&size(a)),
        (a, b) => b.cmp(&a),
    }
}

impl Numeric {
    pub const NEVER_SURE: (i64, i64) = (1, 0);

    /// Whether the number that JSON writes as `digits` is allowed. A decimal meets its bounds with every digit.
    pub fn allows_digits(&self, digits: &str) -> bool {
        let value = Num::of_digits(digits);
        let order = |bound: Num| match self.decimal && !digits.contains(['e', 'E']) {
            true => compare_digits(digits, &bound.to_string()),
            false => value.compare(bound),
        };
        value.as_f64().is_finite() && self.holds_every_digit(digits) && self.admits(value, order)
    }

    /// False if the type would round the number, which is written with no exponent.
    pub fn holds_every_digit(&self, digits: &str) -> bool {
        const MOST_PLACES: usize = 28;
        if !self.has_96_bits || digits.len() <= MOST_PLACES {
            return true;
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let fraction = fraction.trim_end_matches('0');
        let mantissa = format!("{}{fraction}", whole.trim_start_matches('-')).parse::<u128>();
        fraction.len() <= MOST_PLACES && mantissa.is_ok_and(|mantissa| mantissa < 1 << 96)
    }

    pub fn allows(&self, value: Num) -> bool {
        self.admits(value, |bound| value.compare(bound))
    }

    fn admits(&self, value: Num, order: impl Fn(Num) -> Ordering) -> bool {
        let within = |bound: Option<Bound>, side: Ordering| {
            bound.is_none_or(|bound| match order(bound.value) {
                Ordering::Equal => !bound.exclusive,
                order => order == side,
            })
        };
        within(self.min, Ordering::Greater)
            && within(self.max, Ordering::Less)
            && self.multiple_of.iter().all(|step| value.is_multiple_of(*step))
            && self.width.is_none_or(|(min, max)| match value {
                Num::Whole(value) => (min..=max).contains(&value),
                Num::Real(value) => value > 0.0 && max == i128::MAX,
            })
            && (!self.single || (value.as_f64() as f32).is_finite())
    }
}

/// Bounds on a length, both inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub min: usize,
    pub max: usize,
}

impl Count {
    pub const ANY: Count = Count { min: 0, max: usize::MAX };

    #[inline]
    pub fn allows(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }
}

#[derive(Debug)]
pub struct Textual {
    pub length: Count,
    pub patterns: Vec<Pattern>,
    pub format: Option<Format>,
    /// A time must have its offset. Outside Rust, as in pydantic, one format stands for times with and without.
    pub needs_offset: bool,
    /// Stands for serde's `other` variant, which any named variant beats.
    pub fallback: bool,
    /// There is no constraint to check.
    pub free: bool,
}

impl Textual {
    #[inline]
    pub fn allows(&self, text: &str) -> bool {
        self.has_format(text) && self.bounds(text)
    }

    pub fn has_format(&self, text: &str) -> bool {
        let is_local = |format: Format| format.without_offset().is_some_and(|local| local.allows(text));
        self.format.is_none_or(|format| format.allows(text) || (!self.needs_offset && is_local(format)))
    }

    /// Whether `text` has the length and matches the patterns.
    pub fn bounds(&self, text: &str) -> bool {
        (self.length == Count::ANY || self.length.allows(text.chars().count()))
            && self.patterns.iter().all(|pattern| pattern.matches(text))
    }
}

#[derive(Debug)]
pub struct Literals {
    pub values: Vec<Doc>,
    /// The strings among the values, and their aliases.
    pub spellings: Spellings,
}

impl Literals {
    /// Whether `text` is one of the values, and no alias.
    #[inline]
    pub fn has(&self, text: &str) -> bool {
        self.spellings
            .exact(text)
            .and_then(|index| self.values[index].text())
            .is_some_and(|value| same(value.as_bytes(), text.as_bytes()))
    }
}

#[derive(Debug)]
pub struct List {
    pub prefix: Vec<ShapeId>,
    pub item: ShapeId,
    pub count: Count,
    pub unique: bool,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub quoted_key: ShortKey,
    pub bare_key: ShortKey,
    pub shape: ShapeId,
    pub required: bool,
    /// Only a `not` names it, so it is read and never asked for.
    pub denied: bool,
}

/// What becomes of keys that are no field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rest {
    Dropped,
    Forbidden,
    Kept(ShapeId),
}

#[derive(Debug)]
pub struct Object {
    pub fields: Vec<Field>,
    pub spellings: Spellings,
    pub patterns: Vec<(Pattern, ShapeId)>,
    pub rest: Rest,
    pub key_shape: Option<ShapeId>,
    /// Its `properties` are empty and it says nothing of other keys, as for a tool that takes no arguments.
    pub lists_no_key: bool,
    pub presence: Presence,
    /// It is a Rust type that has only `JsonSchema`, which does not tell serde's aliases.
    pub may_hide_aliases: bool,
    /// The one-pass path can read it: its presence is simple, and no name needs an escape.
    pub is_plain: bool,
    pub count: Count,
}

impl Object {
    /// Whether keys beyond the fields are data.
    pub fn is_map(&self) -> bool {
        matches!(self.rest, Rest::Kept(_)) || !self.patterns.is_empty()
    }

    pub fn knows(&self, key: &str) -> bool {
        self.spellings.find(key) != Match::None
    }
}

#[derive(Debug, Default)]
pub struct Union {
    /// As the schema lists them.
    pub arms: Vec<ShapeId>,
    /// The arms with nested unions opened, and all constants as one enum.
    pub choices: Vec<ShapeId>,
    /// A value may match one arm only.
    pub exclusive: bool,
    pub tag: Option<UnionTag>,
    pub by_key: Option<KeyIndex>,
    /// The choice that is no object and no list, if there is just one.
    pub only_scalar: Option<ShapeId>,
}

/// Which of a union's many choices an object is worth trying on, as positions among them.
#[derive(Debug, Default)]
pub struct KeyIndex {
    /// By the folded name of each of their fields.
    pub takers: HashMap<String, Vec<usize>>,
    /// Those that have no fixed keys.
    pub others: Vec<usize>,
}

/// The key whose value tells a union's arms apart.
#[derive(Debug)]
pub struct UnionTag {
    pub key: String,
    pub keys: Spellings,
    /// Each value of the tag, with the choices that have it.
    pub values: Vec<(Doc, Vec<ShapeId>)>,
    pub spellings: Spellings,
    pub untagged: Vec<ShapeId>,
}

/// One thing that a rule asks of a value, exactly as JSON Schema means it. Strings are its words for an error.
#[derive(Debug)]
pub enum Demand {
    NullPasses,
    Types(Types),
    Values(Vec<Doc>),
    Number(Box<Numeric>),
    Text(Box<Textual>),
    /// Which of these keys must be there, and how many keys in all.
    Presence(Vec<String>, Presence),
    /// The rule holds where the key is there.
    Beside(String, RuleId),
    Keys(Box<KeyRules>),
    /// For the first items, and for the rest.
    Items(Vec<RuleId>, Option<RuleId>),
    ItemCount(Count),
    Unique,
    Contains(RuleId, Count, String),
    Also(RuleId),
    Union {
        arms: Vec<RuleId>,
        exclusive: bool,
        words: String,
    },
    Not(RuleId, String),
    Branch {
        test: RuleId,
        then: Option<RuleId>,
        otherwise: Option<RuleId>,
    },
    /// For the members that no earlier demand has looked at.
    OtherKeys(RuleId),
    OtherItems(RuleId),
}

/// The rules for an object's members.
#[derive(Debug)]
pub struct KeyRules {
    pub named: HashMap<String, RuleId>,
    pub patterns: Vec<(Pattern, RuleId)>,
    pub others: Option<RuleId>,
    pub names: Option<RuleId>,
}

/// All shapes of a schema. The root is the first.
#[derive(Debug)]
pub struct Shapes {
    pub list: Vec<Shape>,
    pub rules: Vec<Vec<Demand>>,
    /// The schema is that of a Rust type, so serde, not we, picks the arm of an untagged enum.
    pub of_rust_type: bool,
}

impl Shapes {
    pub const ROOT: ShapeId = 0;

    /// What `id` is, behind links and nullability.
    pub fn core(&self, mut id: ShapeId) -> &Kind {
        while let Kind::Link(inner) | Kind::Nullable(inner) = self.list[id].kind {
            id = inner;
        }
        &self.list[id].kind
    }

    /// Whether `test` holds for `id` or, if it is a union, for one of its choices.
    pub fn any_choice<'s>(&'s self, id: ShapeId, test: &mut dyn FnMut(&'s Kind) -> bool) -> bool {
        match self.core(id) {
            Kind::Union(union) => union.choices.iter().any(|choice| self.any_choice(*choice, test)),
            kind => test(kind),
        }
    }

    pub fn allows_null(&self, id: ShapeId) -> bool {
        match &self.list[id].kind {
            Kind::Any | Kind::Null | Kind::Nullable(_) => true,
            Kind::Link(inner) => self.allows_null(*inner),
            Kind::Union(union) => union.choices.iter().any(|choice| self.allows_null(*choice)),
            _ => false,
        }
    }

    /// Whether `key` names a field of `id`, of one of its choices, or of its items.
    pub fn knows(&self, id: ShapeId, key: &str) -> bool {
        let mut in_object = |kind: &Kind| matches!(kind, Kind::Object(object) if object.knows(key));
        self.any_choice(id, &mut |kind| match kind {
            Kind::List(list) => self.any_choice(list.item, &mut in_object),
            kind => in_object(kind),
        })
    }
}

/// Positions by name, for lookups that must not be quadratic in a large schema.
pub type Index<'a> = HashMap<&'a str, usize>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_compare_past_what_a_float_holds() {
        assert!(compare_digits("100.00000000000000001", "100").is_gt());
        assert!(compare_digits("-0.00000000000000000001", "0").is_lt());
        assert!(compare_digits("-0.0", "0").is_eq() && compare_digits("1.10", "1.1").is_eq());
        assert!(compare_digits("-9", "-10").is_gt() && compare_digits("0.5", "0.25").is_gt());
    }
}
