//! A type as plain data that a `const fn` can walk. The derive writes it, and so does a compiled schema.

/// The layout of a value in JSON.
#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    /// `string`, `number`, `boolean`, `null`, `any`, or a fixed value that is no string.
    Word(&'a str),
    /// A type that only its JSON Schema describes, by name.
    Foreign(&'a str),
    /// An integer, with the ends of its Rust type.
    Integer(&'a str, &'a str),
    /// A fixed string, with its aliases.
    Tag(&'a str, &'a [&'a str]),
    /// Any string that names no variant.
    Other,
    /// A list of this item.
    List(&'a Form<'a>),
    /// A list of these items.
    Tuple(&'a [Form<'a>]),
    /// An object with any keys of the first form, and values of the second.
    Map(&'a Form<'a>, &'a Form<'a>),
    /// This, or null.
    Nullable(&'a Form<'a>),
    /// An object, and whether it forbids other keys.
    Object(&'a [Member<'a>], bool),
    /// One of these, and whether no value can be two of them.
    Union(&'a [Form<'a>], bool),
    /// A form with more said about it.
    Noted(&'a [Note<'a>], &'a Form<'a>),
    /// One of the slots of the nearest [`Named`] form.
    Slot(usize),
    /// A type with an identity.
    Named(&'a Named<'a>),
    /// The type with this id, reached at the end of the compile-time depth.
    TooDeep(u64),
}

/// A type with an identity, which can be used twice or inside itself.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    /// Empty for a type that is always written in place.
    pub name: &'a str,
    /// Differs between types, also where their names do not.
    pub id: u64,
    /// The layout.
    pub body: &'a Form<'a>,
    /// What the body's slots stand for.
    pub slots: &'a [Form<'a>],
    /// The names of an enum's variants.
    pub variants: &'a [&'a str],
}

/// A member of an object.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a>(pub &'a str, pub &'a [&'a str], pub Role, pub Form<'a>);

/// How a member takes part in its object.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// Must be there, unless its type is an `Option`.
    Plain,
    /// Must be there, whatever its type.
    Required,
    /// May be left out.
    Optional,
    /// Its own members stand in the object.
    Flattened,
    /// The content of an internally tagged variant: flattened, and it decides on unknown keys.
    Content,
}

/// Something said about a value. Numbers and examples are JSON text.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is named for its attribute or keyword")]
pub enum Note<'a> {
    Description(&'a str),
    Min(&'a str),
    Max(&'a str),
    MinLength(&'a str),
    MaxLength(&'a str),
    Pattern(&'a str),
    Quoted,
    /// Any other constraint, in words.
    Rule(&'a str),
    Example(&'a str),
    /// The position of a validator among those of the type.
    Check(usize),
    /// The name of an untagged variant.
    Variant(&'a str),
}

/// A form, with what its slots stand for.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub form: &'a Form<'a>,
    pub slots: &'a [Form<'a>],
}

impl<'a> At<'a> {
    pub const fn root(form: &'a Form<'a>) -> At<'a> {
        At { form, slots: &[] }
    }

    pub const fn with(self, form: &'a Form<'a>) -> At<'a> {
        At { form, slots: self.slots }
    }

    /// One step past a slot, a note or a name.
    pub const fn inner(self) -> Option<At<'a>> {
        Some(match *self.form {
            Form::Slot(index) => self.with(&self.slots[index]),
            Form::Noted(_, form) => self.with(form),
            Form::Named(named) if named.slots.is_empty() => self.with(named.body),
            Form::Named(named) => At { form: named.body, slots: named.slots },
            _ => return None,
        })
    }

    /// Past all slots, notes and names.
    pub const fn bare(mut self) -> At<'a> {
        while let Some(inner) = self.inner() {
            self = inner;
        }
        self
    }

    /// Past all slots, notes, names and nullability.
    pub const fn core(self) -> At<'a> {
        let bare = self.bare();
        if let Form::Nullable(form) = *bare.form { bare.with(form).core() } else { bare }
    }
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    !before(a, b) && !before(b, a)
}

pub(crate) const fn before(a: &str, b: &str) -> bool {
    let a = a.as_bytes();
    let b = b.as_bytes();
    let mut index = 0;
    while index < a.len() && index < b.len() && a[index] == b[index] {
        index += 1;
    }
    index < b.len() && (index == a.len() || a[index] < b[index])
}

/// `for` over a slice, which a `const fn` lacks.
macro_rules! each {
    ($item:pat in $slice:expr => $body:expr) => {{
        let mut rest = $slice;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body;
        }
    }};
}
pub(crate) use each;

/// A type's id from the place of its declaration: FNV-1a.
pub const fn id_of(place: &str) -> u64 {
    let mut id = 0xcbf2_9ce4_8422_2325;
    each!(byte in place.as_bytes() => id = (id ^ *byte as u64).wrapping_mul(0x0100_0000_01b3));
    id
}
