//! Twins with optional fields, and what the derive's output needs to fill one.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::fit::{FittedNode, Misfit, Value};

/// A type with a twin that can hold a part of it. `#[llm(partial)]` makes the twin, named `Partial` and the type's name.
///
/// Each field of the twin is an `Option`. A field's type gives way to its own twin if it has one, also inside
/// `Option`, `Box`, lists and maps. Any other struct or enum, and a type parameter, shows when it is finished. The
/// twin derives `Debug`, or what `partial(Debug, Clone)` lists.
///
/// ```
/// use llm_output::{LlmOutput, Parser};
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// #[llm(partial)]
/// struct Review {
///     stars: u8,
///     text: String,
/// }
///
/// let mut stream = Parser::new().stream::<Review>();
/// stream.push(r#"{"text": "A fine b"#)?;
/// let so_far: PartialReview = stream.partial().unwrap();
/// assert_eq!((so_far.stars, so_far.text.as_deref()), (None, Some("A fine b")));
/// # Ok::<(), llm_output::Error>(())
/// ```
#[diagnostic::on_unimplemented(note = "add `#[llm(partial)]` to `{Self}`")]
pub trait Partial {
    /// The twin.
    type Twin;

    #[doc(hidden)]
    fn __twin(piece: Piece<'_>) -> Option<Self::Twin>;
}

impl<T: Partial> Partial for Vec<T> {
    type Twin = Vec<T::Twin>;

    fn __twin(piece: Piece<'_>) -> Option<Vec<T::Twin>> {
        piece.list(T::__twin)
    }
}

/// A place in the view, which may be absent.
#[derive(Clone, Copy)]
pub struct Piece<'a>(Option<FittedNode<'a>>);

#[allow(missing_docs, reason = "only generated code calls these")]
impl<'a> Piece<'a> {
    pub fn new(node: FittedNode<'a>) -> Piece<'a> {
        Piece(Some(node))
    }

    fn members(self) -> Option<impl Iterator<Item = (FittedNode<'a>, Piece<'a>)>> {
        let mut children = self.0.filter(|node| matches!(node.value(), Value::Map(..)))?.children();
        Some(std::iter::from_fn(move || Some((children.next()?, Piece(children.next())))))
    }

    pub fn present(self) -> Option<Piece<'a>> {
        self.0.map(Piece::new)
    }

    pub fn member(self, key: &str) -> Piece<'a> {
        let found = self.members().and_then(|mut members| members.find(|(name, _)| name.text() == key));
        found.map_or(Piece(None), |(_, value)| value)
    }

    pub fn item(self, index: usize) -> Piece<'a> {
        Piece(self.0.and_then(|node| node.children().nth(index)))
    }

    pub fn is(self, text: &str) -> bool {
        self.0.is_some_and(|node| node.text() == text)
    }

    pub fn unless_null(self) -> Option<Piece<'a>> {
        self.0.filter(|node| !matches!(node.value(), Value::Null)).map(Piece::new)
    }

    pub fn list<T>(self, item: impl Fn(Piece<'a>) -> Option<T>) -> Option<Vec<T>> {
        let list = self.0.filter(|node| matches!(node.value(), Value::List(..)))?;
        Some(list.children().map(Piece::new).filter_map(item).collect())
    }

    pub fn map<K: DeserializeOwned, V, M: FromIterator<(K, V)>>(
        self,
        value: impl Fn(Piece<'a>) -> Option<V>,
    ) -> Option<M> {
        Some(self.members()?.filter_map(|(key, piece)| Some((key.as_key().ok()?, value(piece)?))).collect())
    }

    /// Reads a value that is finished, or a string.
    pub fn whole<T>(self, read: impl FnOnce(FittedNode<'a>) -> Result<T, Misfit>) -> Option<T> {
        read(self.0.filter(|node| !node.is_open())?).ok()
    }
}

/// Tells whether `T` has a twin: the inherent const shadows that of [`NoTwin`].
pub struct TwinProbe<T: ?Sized>(PhantomData<T>);

impl<T: Partial> TwinProbe<T> {
    /// It has one.
    pub const HAS: bool = true;
}

/// What [`TwinProbe`] gives for any other type.
pub trait NoTwin {
    /// It has none.
    const HAS: bool = false;
}

impl<T: ?Sized> NoTwin for TwinProbe<T> {}

/// Is [`Partial`] with the twin of `T` if that has one, and else with `T` itself.
pub struct TwinOr<T, const HAS: bool>(PhantomData<T>);

impl<T: Partial> Partial for TwinOr<T, true> {
    type Twin = T::Twin;

    fn __twin(piece: Piece<'_>) -> Option<T::Twin> {
        T::__twin(piece)
    }
}

impl<T: DeserializeOwned> Partial for TwinOr<T, false> {
    type Twin = T;

    fn __twin(piece: Piece<'_>) -> Option<T> {
        piece.whole(T::deserialize)
    }
}
