//! `PROMPT` and `KEYS`, worked out from a type's form at compile time.
//!
//! An array's length cannot depend on a type parameter, so each const comes in a few sizes. Only the smallest that
//! fits is filled, and only that one reaches the program.

use std::marker::PhantomData;

use super::declared::{Declaration, Declared, Deep};
use crate::prompt::form::{At, Form, Member, Role, each, same};
use crate::prompt::layout::{Entry, lay_out};

const MOST_TYPES: usize = 512;

pub(crate) struct Consts<T>(PhantomData<T>);
struct Sized<T, const N: usize>(PhantomData<T>);

impl<T: Declared> Consts<T> {
    const ROOT: At<'static> = At::root(&<T::__At<Deep>>::FORM);
    const LENGTH: usize = lay_out(Self::ROOT, &mut [Entry::UNUSED; MOST_TYPES], &mut []);
    const KEY_COUNT: usize = keys::<0>(Self::ROOT).count;

    pub const PROMPT: &'static str = {
        let bytes: &[u8] = match Self::LENGTH {
            0..=0x100 => Sized::<T, 0x100>::TEXT,
            0x101..=0x400 => Sized::<T, 0x400>::TEXT,
            0x401..=0x1000 => Sized::<T, 0x1000>::TEXT,
            0x1001..=0x4000 => Sized::<T, 0x4000>::TEXT,
            0x4001..=0x10000 => Sized::<T, 0x10000>::TEXT,
            _ => panic!("the prompt is over 64 KiB, too long for `PROMPT`; use `llm_prompt()`"),
        };
        match std::str::from_utf8(bytes.split_at(Self::LENGTH).0) {
            Ok(text) => text,
            Err(_) => panic!("a prompt is made of whole strings"),
        }
    };

    pub const KEYS: &'static [&'static str] = match Self::KEY_COUNT {
        0..=0x10 => Sized::<T, 0x10>::KEYS,
        0x11..=0x100 => Sized::<T, 0x100>::KEYS,
        0x101..=0x1000 => Sized::<T, 0x1000>::KEYS,
        _ => panic!("the type has over 4096 keys, too many for `KEYS`"),
    };
}

impl<T: Declared, const N: usize> Sized<T, N> {
    const TEXT: &'static [u8; N] = &{
        let mut text = [0; N];
        if Consts::<T>::LENGTH <= N && (N == 0x100 || Consts::<T>::LENGTH > N / 4) {
            lay_out(Consts::<T>::ROOT, &mut [Entry::UNUSED; MOST_TYPES], &mut text);
        }
        text
    };
    const FOUND: &'static KeyList<N> = &keys(Consts::<T>::ROOT);
    const KEYS: &'static [&'static str] =
        Self::FOUND.list.split_at(if Self::FOUND.count < N { Self::FOUND.count } else { N }).0;
}

struct KeyList<const N: usize> {
    list: [&'static str; N],
    /// Past the end of the list, repeats are counted too.
    count: usize,
}

const fn keys<const N: usize>(root: At<'static>) -> KeyList<N> {
    let (mut found, mut at) = (KeyList { list: [""; N], count: 0 }, root);
    loop {
        at = match (*at.form, at.inner()) {
            (Form::Named(named), _) if !named.variants.is_empty() => {
                each!(variant in named.variants => found.push(variant));
                return found;
            }
            (_, Some(inner)) => inner,
            (Form::Nullable(form), _) => at.with(form),
            _ => break,
        };
    }
    found.gather(at);
    found
}

impl<const N: usize> KeyList<N> {
    const fn push(&mut self, key: &'static str) {
        if self.count < N {
            self.list[self.count] = key;
        }
        self.count += 1;
    }

    const fn add(&mut self, key: &'static str) {
        each!(known in self.list.split_at(if self.count < N { self.count } else { N }).0 => if same(known, key) {
            return;
        });
        self.push(key);
    }

    const fn gather(&mut self, at: At<'static>) {
        let at = at.core();
        match *at.form {
            Form::Object(members, _) => each!(Member(key, _, role, form) in members => match role {
                Role::Flattened | Role::Content => self.gather(at.with(form)),
                _ => self.add(key),
            }),
            Form::Union(arms, _) => each!(arm in arms => self.gather(at.with(arm))),
            Form::Tag(key, _) => self.add(key),
            _ => {}
        }
    }
}

/// The id of a generic type with one more argument.
pub const fn mix(id: u64, argument: u64) -> u64 {
    (id.rotate_left(23) ^ argument).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}
