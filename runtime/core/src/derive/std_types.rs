//! The forms of the standard library's types.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use schemars::{Schema, SchemaGenerator};

use super::consts::mix;
use super::declared::{Declaration, Declared, Depth, SchemaCell};
use crate::prompt::form::{Form, Member, Named, Note, Role, id_of};
use crate::schema::Format;

/// The declaration of the type `T` of another crate.
pub struct Outside<T: ?Sized, D>(PhantomData<D>, PhantomData<T>);

/// Declares types that hold no others.
macro_rules! leaves {
    ($($ty:ty => $form:expr,)*) => {$(
        impl Declared for $ty {
            const __ID: u64 = id_of(stringify!($ty));
            type __At<D: Depth> = Outside<$ty, ()>;

            fn __cell() -> Option<&'static SchemaCell> {
                static CELL: SchemaCell = SchemaCell::new();
                Some(&CELL)
            }
        }

        impl Declaration for Outside<$ty, ()> {
            const FORM: Form<'static> = $form;
        }
    )*};
}

macro_rules! formatted {
    ($format:ident) => {
        Form::Noted(&[Note::Rule(Format::$format.wording())], &Form::Word("string"))
    };
}

#[allow(unused_imports, reason = "used by the optional integrations")]
pub(super) use {formatted, leaves};

const U8: Form = Form::Integer("0", "255");
const U16: Form = Form::Integer("0", "65535");
const U32: Form = Form::Integer("0", "4294967295");
const U64: Form = Form::Integer("0", "18446744073709551615");

leaves! {
    () => Form::Word("null"),
    bool => Form::Word("boolean"),
    f32 => Form::Word("number"),
    f64 => Form::Word("number"),
    u8 => U8,
    u16 => U16,
    u32 => U32,
    u64 => U64,
    usize => U64,
    u128 => Form::Integer("0", ""),
    i8 => Form::Integer("-128", "127"),
    i16 => Form::Integer("-32768", "32767"),
    i32 => Form::Integer("-2147483648", "2147483647"),
    i64 => Form::Integer("-9223372036854775808", "9223372036854775807"),
    isize => Form::Integer("-9223372036854775808", "9223372036854775807"),
    i128 => Form::Integer("", ""),
    NonZero<u8> => Form::Noted(&[Note::Min("1")], &U8),
    NonZero<u16> => Form::Noted(&[Note::Min("1")], &U16),
    NonZero<u32> => Form::Noted(&[Note::Min("1")], &U32),
    NonZero<u64> => Form::Noted(&[Note::Min("1")], &U64),
    NonZero<usize> => Form::Noted(&[Note::Min("1")], &U64),
    char => Form::Noted(&[Note::MinLength("1"), Note::MaxLength("1")], &Form::Word("string")),
    str => Form::Word("string"),
    String => Form::Word("string"),
    Cow<'static, str> => Form::Word("string"),
    std::path::PathBuf => Form::Word("string"),
    std::net::IpAddr => Form::Word("string"),
    std::net::SocketAddr => Form::Word("string"),
    std::net::Ipv4Addr => formatted!(Ipv4),
    std::net::Ipv6Addr => formatted!(Ipv6),
    std::time::Duration => Form::Named(&Named {
        name: "Duration",
        id: id_of("Duration"),
        body: &Form::Object(&[Member("secs", &[], Role::Plain, U64), Member("nanos", &[], Role::Plain, U32)], false),
        slots: &[],
        variants: &[],
    }),
    serde_json::Value => Form::Word("any"),
    serde_json::Number => Form::Word("number"),
    serde_json::Map<String, serde_json::Value> => Form::Map(&Form::Word("string"), &Form::Word("any")),
}

/// Declares types that hold others. They cost no depth, since their nesting ends with the type's own text.
macro_rules! holders {
    ($([$($other:tt)*] $($param:ident)* : $ty:ty => $form:expr,)*) => {$(
        impl<$($param: Declared,)* $($other)*> Declared for $ty {
            const __ID: u64 = {
                let id = id_of(stringify!($ty));
                $(let id = mix(id, $param::__ID);)*
                id
            };
            type __At<D: Depth> = Outside<Self, D>;

            fn __amend(_generator: &mut SchemaGenerator, _own: Option<&mut Schema>) {
                $($param::__amend(_generator, None);)*
            }
        }

        impl<D: Depth, $($param: Declared,)* $($other)*> Declaration for Outside<$ty, D> {
            const FORM: Form<'static> = $form;
        }
    )*};
}

macro_rules! form {
    ($param:ident) => {
        <$param::__At<D>>::FORM
    };
}

impl Form<'static> {
    /// What is said of a set.
    pub const NO_REPEATS: &'static [Note<'static>] = &[Note::Rule("no repeats")];
}

/// The length of an array, in digits.
pub struct Length<const N: usize>;

impl<const N: usize> Length<N> {
    const DIGITS: &'static [u8] = &[b'0' + (N / 10 % 10) as u8, b'0' + (N % 10) as u8];
    const TEXT: &'static str = match std::str::from_utf8(Self::DIGITS.split_at((N < 10) as usize).1) {
        Ok(text) => text,
        Err(_) => "",
    };
    /// What is said of an array. serde reads none longer than 32.
    pub const NOTES: &'static [Note<'static>] = &[Note::MinLength(Self::TEXT), Note::MaxLength(Self::TEXT)];
}

holders! {
    [] T: Option<T> => Form::Nullable(&form!(T)),
    [] T: Vec<T> => Form::List(&form!(T)),
    [] T: VecDeque<T> => Form::List(&form!(T)),
    [] T: LinkedList<T> => Form::List(&form!(T)),
    [] T: BinaryHeap<T> => Form::List(&form!(T)),
    [] T: Box<[T]> => Form::List(&form!(T)),
    [] T: BTreeSet<T> => Form::Noted(Form::NO_REPEATS, &Form::List(&form!(T))),
    [S: 'static] T: HashSet<T, S> => Form::Noted(Form::NO_REPEATS, &Form::List(&form!(T))),
    [const N: usize] T: [T; N] => Form::Noted(Length::<N>::NOTES, &Form::List(&form!(T))),
    [] K V: BTreeMap<K, V> => Form::Map(&form!(K), &form!(V)),
    [S: 'static] K V: HashMap<K, V, S> => Form::Map(&form!(K), &form!(V)),
    [T: ?Sized + 'static] : PhantomData<T> => Form::Word("null"),
    [] A: (A,) => Form::Tuple(&[form!(A)]),
    [] A B: (A, B) => Form::Tuple(&[form!(A), form!(B)]),
    [] A B C: (A, B, C) => Form::Tuple(&[form!(A), form!(B), form!(C)]),
    [] A B C E: (A, B, C, E) => Form::Tuple(&[form!(A), form!(B), form!(C), form!(E)]),
    [] A B C E F: (A, B, C, E, F) => Form::Tuple(&[form!(A), form!(B), form!(C), form!(E), form!(F)]),
    [] A B C E F G: (A, B, C, E, F, G) => Form::Tuple(&[form!(A), form!(B), form!(C), form!(E), form!(F), form!(G)]),
}

macro_rules! pointers {
    ($($pointer:ident)*) => {$(
        impl<T: Declared + ?Sized> Declared for $pointer<T> {
            const __ID: u64 = T::__ID;
            type __At<D: Depth> = T::__At<D>;

            fn __amend(generator: &mut SchemaGenerator, own: Option<&mut Schema>) {
                T::__amend(generator, own);
            }
        }
    )*};
}

pointers!(Box Rc Arc);

#[cfg(feature = "indexmap")]
holders! {
    [S: 'static] T: indexmap::IndexSet<T, S> => Form::Noted(Form::NO_REPEATS, &Form::List(&form!(T))),
    [S: 'static] K V: indexmap::IndexMap<K, V, S> => Form::Map(&form!(K), &form!(V)),
}
