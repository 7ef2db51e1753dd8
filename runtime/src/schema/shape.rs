//! A schema compiled for fitting: a flat list of shapes that name each other by index.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;

use super::spelling::{Match, Spellings, same};
use super::{Doc, Format, Pattern};

pub(crate) type ShapeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Shape {
    pub kind: Kind,
    /// Set for the root and for all that a `$ref` leads to.
    pub name: Option<String>,
    pub description: Option<String>,
    pub examples: Vec<String>,
    pub checks: Vec<CheckUse>,
}

/// A user's validator at work on a shape.
#[derive(Clone, Debug)]
pub(crate) struct CheckUse {
    pub index: usize,
    /// Keys that belong to the type into which the validated type is flattened.
    pub hidden: Vec<String>,
    /// The validated type is in a flattened `Option`, and may be absent.
    pub optional: bool,
}

#[derive(Debug, Default)]
#[repr(u8)]
pub(crate) enum Kind {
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
pub(crate) enum Num {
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
pub(crate) struct Bound {
    pub value: Num,
    pub exclusive: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Numeric {
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    pub multiple_of: Vec<Num>,
    /// The range of the Rust integer that `format` names.
    pub width: Option<(i128, i128)>,
    /// The format is `float`, so the value must be a finite `f32`.
    pub single: bool,
    /// Whole numbers in this range need no closer look.
    pub sure: (i64, i64),
}

impl Numeric {
    pub fn allows(&self, value: Num) -> bool {
        let within = |bound: Option<Bound>, side: Ordering| {
            bound.is_none_or(|bound| match value.compare(bound.value) {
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
pub(crate) struct Count {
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
pub(crate) struct Textual {
    pub length: Count,
    pub patterns: Vec<Pattern>,
    pub format: Option<Format>,
    /// Stands for serde's `other` variant, which any named variant beats.
    pub fallback: bool,
    /// There is no constraint to check.
    pub free: bool,
}

impl Textual {
    /// Whether `text` has the length and matches the patterns.
    pub fn bounds(&self, text: &str) -> bool {
        (self.length == Count::ANY || self.length.allows(text.chars().count()))
            && self.patterns.iter().all(|pattern| pattern.matches(text))
    }
}

#[derive(Debug)]
pub(crate) struct Literals {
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
pub(crate) struct List {
    pub prefix: Vec<ShapeId>,
    pub item: ShapeId,
    pub count: Count,
    pub unique: bool,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: String,
    pub shape: ShapeId,
    pub required: bool,
    /// Fields that must be there when this one is.
    pub needs: Vec<usize>,
}

/// What becomes of keys that are no field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rest {
    Dropped,
    Forbidden,
    Kept(ShapeId),
}

#[derive(Debug)]
pub(crate) struct Object {
    pub fields: Vec<Field>,
    pub spellings: Spellings,
    pub patterns: Vec<(Pattern, ShapeId)>,
    pub rest: Rest,
    pub key_shape: Option<ShapeId>,
    /// Some field needs another.
    pub has_needs: bool,
    /// One bit for each required field, where having those is all that it takes and no name needs an escape.
    pub required: Option<u64>,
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
pub(crate) struct Union {
    /// As the schema lists them.
    pub arms: Vec<ShapeId>,
    /// The arms with nested unions opened.
    pub choices: Vec<ShapeId>,
    /// A value may match one arm only.
    pub exclusive: bool,
    pub tag: Option<Tag>,
}

/// The key whose value tells a union's arms apart.
#[derive(Debug)]
pub(crate) struct Tag {
    pub key: String,
    pub keys: Spellings,
    /// Each value of the tag, with the choices that have it.
    pub values: Vec<(Doc, Vec<ShapeId>)>,
    pub spellings: Spellings,
    pub untagged: Vec<ShapeId>,
}

/// All shapes of a schema. The root is the first.
#[derive(Debug)]
pub(crate) struct Shapes {
    pub list: Vec<Shape>,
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
pub(crate) type Index<'a> = HashMap<&'a str, usize>;
