//! How a type's [`Form`] reaches the types inside it at compile time.
//!
//! Consts that name each other are an error, which would forbid recursive types. So each type's form is generic
//! over a depth that counts down, and at zero only the type's id is left.

use std::marker::PhantomData;
use std::sync::OnceLock;

use schemars::{Schema, SchemaGenerator};

use crate::prompt::form::Form;

/// Amends every `own_schema` type in a type. It is given the type's own schema where the caller holds that.
pub type Amend = fn(&mut SchemaGenerator, Option<&mut Schema>);

/// The home of one type's compiled schema.
pub type SchemaCell = OnceLock<crate::Schema>;

/// The hidden supertrait of `LlmOutput`.
#[diagnostic::on_unimplemented(message = "`{Self}` is no `LlmOutput`", note = "add `#[derive(LlmOutput)]` to `{Self}`")]
pub trait Declared: 'static {
    /// Tells this type from all others.
    #[doc(hidden)]
    const __ID: u64;

    /// The type's form, with `D` levels left for the types inside it.
    #[doc(hidden)]
    type __At<D: Depth>: Declaration;

    /// A place for the compiled schema. A generic type has none, since its instances would share it.
    #[doc(hidden)]
    fn __cell() -> Option<&'static SchemaCell> {
        None
    }

    /// See [`Amend`].
    #[doc(hidden)]
    fn __amend(_generator: &mut SchemaGenerator, _own: Option<&mut Schema>) {}
}

/// Carries a form.
pub trait Declaration {
    /// The form.
    const FORM: Form<'static>;
}

/// A number of levels, as a type.
pub trait Depth {
    /// The declaration of `T`, one level further down.
    type Of<T: Declared + ?Sized>: Declaration;
}

pub struct Zero;
pub struct Next<D>(PhantomData<D>);
pub struct Exhausted<T: ?Sized>(PhantomData<T>);

impl Depth for Zero {
    type Of<T: Declared + ?Sized> = Exhausted<T>;
}

impl<D: Depth> Depth for Next<D> {
    type Of<T: Declared + ?Sized> = T::__At<D>;
}

impl<T: Declared + ?Sized> Declaration for Exhausted<T> {
    const FORM: Form<'static> = Form::TooDeep(T::__ID);
}

type Four<D> = Next<Next<Next<Next<D>>>>;
type Sixteen<D> = Four<Four<Four<Four<D>>>>;
/// Enough to see what kind of value a field is.
pub type Shallow = Four<Zero>;
pub(super) type Deep = Sixteen<Sixteen<Zero>>;

/// Reaches a field's type. Where that is [`Declared`], the inherent consts shadow those of [`Fallback`].
pub struct Probe<T: ?Sized, D>(PhantomData<D>, PhantomData<T>);

impl<T: Declared + ?Sized, D: Depth> Probe<T, D> {
    /// The type's form.
    pub const FORM: Option<Form<'static>> = Some(<D::Of<T>>::FORM);
    /// See [`Amend`].
    pub const AMEND: Amend = T::__amend;
}

/// What [`Probe`] gives for a type that only has a JSON Schema.
pub trait Fallback {
    /// No form.
    const FORM: Option<Form<'static>> = None;
    /// Nothing to amend.
    const AMEND: Amend = |_, _| {};
}

impl<T: ?Sized, D> Fallback for Probe<T, D> {}

impl Form<'static> {
    /// The probed form, or else the type's name.
    pub const fn or_named(probed: Option<Form<'static>>, name: &'static str) -> Form<'static> {
        if let Some(form) = probed { form } else { Form::Foreign(name) }
    }
}
