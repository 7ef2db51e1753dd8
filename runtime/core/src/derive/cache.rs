//! Compiles each type's schema once, and hands it out with no lock.

use std::any::TypeId;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use schemars::{JsonSchema, SchemaGenerator};

use super::declared::{Declared, SchemaCell};
use crate::fit::{Check, FittedNode, Misfit, with_unknown_members};
use crate::report::error::Objection;
use crate::schema::generate::keep_check;
use crate::{Parser, Schema};

type Cells = BTreeMap<TypeId, &'static SchemaCell>;

/// The cell of a generic type. A thread takes the lock only the first time that it meets the type.
fn shared_cell(id: TypeId) -> &'static SchemaCell {
    static ALL: Mutex<Cells> = Mutex::new(BTreeMap::new());
    thread_local! {
        static SEEN: RefCell<Cells> = const { RefCell::new(BTreeMap::new()) };
    }
    let shared =
        || *ALL.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert_with(|| Box::leak(Box::default()));
    SEEN.try_with(|seen| *seen.borrow_mut().entry(id).or_insert_with(shared)).unwrap_or_else(|_| shared())
}

#[inline]
pub(crate) fn schema_of<T: Declared + JsonSchema>() -> &'static Schema {
    T::__cell().unwrap_or_else(|| shared_cell(TypeId::of::<T>())).get_or_init(Schema::of::<Amended<T>>)
}

/// Keeps the check for objects that may hold the `own_schema` type `T`, and gives the number by which to name it.
pub fn keep_own_check<T: Declared + JsonSchema>() -> Option<usize> {
    let check: Check = |node| {
        // This schema has no such checks itself, or two types that look alike would ask each other without end.
        let make = || Schema::generated(&SchemaGenerator::root_schema_for::<Amended<T>>);
        check_against(shared_cell(TypeId::of::<Amended<T>>()).get_or_init(make), node)
    };
    keep_check(Box::new(check))
}

fn check_against(schema: &Schema, node: FittedNode<'_>) -> Result<(), Objection> {
    let json = with_unknown_members(node).map_err(Misfit::into_objection)?.to_string();
    match Parser::new().parse_json(schema, &json) {
        Ok(_) => Ok(()),
        Err(error) => Err(Objection { failure: error.failure(), ..Objection::new(error.without_places()) }),
    }
}

/// `T` under its own name and id, with the attributes of `own_schema` types added.
struct Amended<T>(PhantomData<T>);

impl<T: Declared + JsonSchema> JsonSchema for Amended<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        T::schema_id()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        let mut schema = T::json_schema(generator);
        T::__amend(generator, Some(&mut schema));
        schema
    }
}
