//! The pipeline and its options.

pub mod actions;
mod checked;
mod parsed;
mod search;
mod short_way;

use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;

pub use crate::ballot::Verify;
pub use crate::options::{Ending, Pick};
use crate::sources::{Found, Task};
pub use checked::Checked;
pub use parsed::Parsed;
use search::Choices;
use short_way::LoneObject;

use crate::fit::{Asked, Fitted, Misfit, Quoting, Setting, SourceText, View, Within};
use crate::markup::Added;
use crate::report::{Budget, Fault, Kinds, Span};
use crate::syntax::{Cursor, Rules};
use crate::{Error, ErrorKind, Grade, LlmOutput, RepairKind, Schema};

/// Offsets and sizes on the tape have 28 bits.
const LONGEST_REPLY: usize = (1 << 28) - 16;

static NO_SOURCE: LazyLock<Arc<SourceText>> = LazyLock::new(|| Arc::new(SourceText::missing()));

/// Reads replies, with options. It holds no state, so one parser serves any number of replies and threads.
///
/// ```
/// use llm_output::{Parser, RepairKind};
///
/// let parsed = Parser::new().tag("ANSWER").parse::<Vec<u8>>("Not [1, 2]. [ANSWER][3, '4'][/ANSWER]")?;
/// assert_eq!(parsed.value(), &[3, 4]);
/// assert!(parsed.repairs().iter().any(|repair| repair.kind() == RepairKind::NumberFromText && repair.path() == "[1]"));
/// # Ok::<(), llm_output::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Parser {
    max_grade: Grade,
    forbidden: Kinds,
    tag: Option<String>,
    pick: Pick,
    ending: Ending,
    max_size: usize,
    max_depth: usize,
    added: Added,
    source: Option<Arc<SourceText>>,
    checks_quotes: bool,
    drops_unquoted: bool,
    long_way: bool,
    #[doc(hidden)]
    pub asked: Asked,
}

impl Default for Parser {
    fn default() -> Parser {
        Parser::new()
    }
}

pub fn deserialize<T: DeserializeOwned>(view: View<'_>) -> Result<T, Misfit> {
    crate::fit::read_node(Within::of(view).node(0), |node| T::deserialize(node))
}

/// With no Rust type to ask, an object that looks like an `own_schema` type is held to that type's checks.
fn refuse_doubts(view: View<'_>) -> Result<(), Misfit> {
    if view.fitted.has_doubts() { deserialize::<serde_json::Value>(view).map(drop) } else { Ok(()) }
}

impl Parser {
    /// A parser that applies syntax repairs and coercions, and refuses lossy ones.
    #[inline]
    pub fn new() -> Parser {
        Parser {
            max_grade: Grade::Coercion,
            forbidden: Kinds::NONE,
            tag: None,
            pick: Pick::Only,
            ending: Ending::Unknown,
            max_size: 16 << 20,
            max_depth: 128,
            added: Added::default(),
            source: None,
            checks_quotes: true,
            drops_unquoted: false,
            long_way: false,
            asked: Asked::default(),
        }
    }

    /// The highest grade of repair to apply. [`Grade::Exact`] turns repair off.
    ///
    /// The default is [`Grade::Coercion`], which refuses lossy repairs.
    pub fn max_grade(mut self, grade: Grade) -> Parser {
        self.max_grade = grade;
        self
    }

    /// Turns one kind of repair off: a reply that needs it is refused.
    pub fn forbid(mut self, kind: RepairKind) -> Parser {
        self.forbidden = self.forbidden.with(kind);
        self
    }

    /// The name of the tag pair that the answer was asked for in, as `[NAME]…[/NAME]` or `<NAME>…</NAME>`.
    pub fn tag(mut self, name: impl Into<String>) -> Parser {
        self.tag = Some(bare_name(name.into())).filter(|name| !name.is_empty());
        self
    }

    /// Adds the name of a tag pair that holds reasoning.
    pub fn reasoning_tag(mut self, name: impl Into<String>) -> Parser {
        self.added.reasoning_tags.extend(Some(bare_name(name.into())).filter(|name| !name.is_empty()));
        self
    }

    /// Adds the text that opens and the text that closes a tool call. A name may stand before the arguments.
    pub fn envelope(mut self, opener: impl Into<String>, closer: impl Into<String>) -> Parser {
        self.added.envelopes.push((opener.into(), closer.into()));
        self
    }

    /// What to do with two different answers.
    pub fn pick(mut self, pick: Pick) -> Parser {
        self.pick = pick;
        self
    }

    /// How the reply ended.
    pub fn ending(mut self, ending: Ending) -> Parser {
        self.ending = ending;
        self
    }

    /// The longest reply to read, in bytes: 16 MiB by default, and just under 256 MiB at most.
    pub fn max_size(mut self, bytes: usize) -> Parser {
        self.max_size = bytes.min(LONGEST_REPLY);
        self
    }

    /// The deepest nesting to read: 128 by default. A typed value is never deeper than 256.
    pub fn max_depth(mut self, levels: usize) -> Parser {
        self.max_depth = levels;
        self
    }

    /// The text that quoted values must stand in. Without one, a reply that has such a value is refused.
    ///
    /// ```
    /// use llm_output::{LlmOutput, Parser};
    ///
    /// #[derive(Debug, serde::Deserialize, LlmOutput)]
    /// struct Trip {
    ///     #[llm(quoted)]
    ///     city: String,
    /// }
    ///
    /// let parser = Parser::new().source("Two nights in New York, please.");
    /// let trip = parser.parse::<Trip>(r#"{"city": "new york"}"#)?;
    /// assert_eq!((trip.value().city.as_str(), trip.quotes()[0].span()), ("New York", 14..22));
    /// assert!(parser.parse::<Trip>(r#"{"city": "Boston"}"#).is_err());
    /// # Ok::<(), llm_output::Error>(())
    /// ```
    pub fn source(self, text: impl Into<String>) -> Parser {
        self.with_source(SourceText::new(text.into()))
    }

    #[doc(hidden)]
    pub fn with_source(mut self, source: SourceText) -> Parser {
        self.source = Some(Arc::new(source));
        self
    }

    /// Whether quoted values are checked against the [`source`](Parser::source), as they are by default.
    pub fn check_quotes(mut self, checks: bool) -> Parser {
        self.checks_quotes = checks;
        self
    }

    /// Whether an optional field or a list item that the [`source`](Parser::source) does not hold is dropped, and
    /// reported as [`RepairKind::Unquoted`]. By default the reply is refused.
    ///
    /// A row is dropped only if none of its quoted values is in the source.
    pub fn drop_unquoted(mut self, drops: bool) -> Parser {
        self.drops_unquoted = drops;
        self
    }

    /// Reads the `T` in JSON that another library has parsed already, such as a tool's arguments.
    ///
    /// As in any call's arguments, an unknown key is an error. To drop it, [`parse`](Parser::parse) the value's text.
    ///
    /// The spans of repairs and problems point into `value.to_string()`, or into the string if `value` is one that
    /// holds the answer.
    ///
    /// ```
    /// use llm_output::{Parser, serde_json::json};
    ///
    /// let parsed = Parser::new().parse_value::<Vec<u8>>(&json!({"sizes": [1, "2"]}))?;
    /// assert_eq!(parsed.into_value(), [1, 2]);
    /// # Ok::<(), llm_output::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no repair makes the value a `T`.
    pub fn parse_value<T: LlmOutput>(&self, value: &serde_json::Value) -> Result<Parsed<T>, Error> {
        self.parse_whole(&value.to_string(), value.as_str())
    }

    /// Reads valid JSON, or else the text in it if it is a string.
    pub(crate) fn parse_whole<T: LlmOutput>(&self, json: &str, text: Option<&str>) -> Result<Parsed<T>, Error> {
        let parser = Parser { asked: Asked { arguments: true, ..self.asked }, ..self.clone() };
        parser.parse(json).or_else(|error| text.map_or(Err(error), |text| parser.parse(text)))
    }

    /// Reads even valid JSON by way of the tape, so that a test can hold the short way to the same result.
    #[doc(hidden)]
    pub fn __long_way(mut self) -> Parser {
        self.long_way = true;
        self
    }

    /// Reads the `T` in `reply`.
    ///
    /// # Errors
    ///
    /// If the reply holds no `T`, or more than one, or needs a repair that is not allowed.
    pub fn parse<T: LlmOutput>(&self, reply: &str) -> Result<Parsed<T>, Error> {
        self.parse_with(T::llm_schema(), reply)
    }

    /// Reads the value of `schema` in `reply`, as any type that serde can make of it.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Parser::parse).
    pub fn parse_with<T: DeserializeOwned>(&self, schema: &Schema, reply: &str) -> Result<Parsed<T>, Error> {
        let (value, found) = self.read(schema, reply)?;
        Ok(Parsed::new(value, found.fitted, found.notes, reply))
    }

    /// Reads the value of `schema` in `reply` as JSON text, which keeps the order of keys and every digit.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Parser::parse).
    pub fn parse_json(&self, schema: &Schema, reply: &str) -> Result<Parsed<String>, Error> {
        let found = self.search(Some(schema), reply, refuse_doubts)?;
        refuse_doubts(found.view(reply)).map_err(|misfit| refusal(misfit, &found.fitted, reply))?;
        Ok(Parsed::new(View { fitted: &found.fitted, reply }.json(0), found.fitted, found.notes, reply))
    }

    /// Makes valid JSON text of `reply` with no type to guide it. Valid JSON comes back byte for byte.
    ///
    /// ```
    /// use llm_output::{ErrorKind, Grade, Parser};
    ///
    /// let repaired = Parser::new().repair("{name: 'Bo', tags: [1 2]}")?;
    /// assert_eq!(repaired.into_value(), r#"{"name": "Bo", "tags": [1, 2]}"#);
    ///
    /// // 12 may have been 1200, so closing it is lossy.
    /// let cut = r#"{"total": 12"#;
    /// assert_eq!(Parser::new().repair(cut).unwrap_err().kind(), ErrorKind::Truncated);
    /// assert_eq!(Parser::new().max_grade(Grade::Lossy).repair(cut)?.into_value(), r#"{"total": 12}"#);
    /// # Ok::<(), llm_output::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the reply holds no JSON, is past a limit, or needs a repair that is not allowed.
    pub fn repair(&self, reply: &str) -> Result<Parsed<String>, Error> {
        let mut found = self.search(None, reply, |_| Ok(()))?;
        let json = found.json.take().unwrap_or_else(|| found.untyped(reply).to_owned());
        Ok(Parsed::new(json, found.fitted, found.notes, reply))
    }

    pub(crate) fn value_only<T: DeserializeOwned>(&self, schema: &Schema, reply: &str) -> Result<T, Error> {
        self.read_into(schema, reply, &mut Found::default())
    }

    #[inline]
    pub(crate) fn read<T: DeserializeOwned>(&self, schema: &Schema, reply: &str) -> Result<(T, Found), Error> {
        let mut found = Found::default();
        self.read_into(schema, reply, &mut found).map(|value| (value, found))
    }

    #[inline]
    fn read_into<T: DeserializeOwned>(&self, schema: &Schema, reply: &str, found: &mut Found) -> Result<T, Error> {
        self.search_into(Some(schema), reply, |view| deserialize::<T>(view).map(drop), found)?;
        deserialize(found.view(reply)).map_err(|misfit| refusal(misfit, &found.fitted, reply))
    }

    #[inline]
    pub(crate) fn check_size(&self, length: usize) -> Result<(), Error> {
        if length <= self.max_size { Ok(()) } else { Err(too_long(self.max_size)) }
    }

    pub(crate) fn size_limit(&self) -> usize {
        self.max_size
    }

    #[doc(hidden)]
    pub fn tag_name(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    #[doc(hidden)]
    pub fn source_text(&self) -> Option<&str> {
        self.source.as_deref().map(SourceText::text)
    }

    pub(crate) fn picks(&self) -> Pick {
        self.pick
    }

    pub(crate) fn added(&self) -> &Added {
        &self.added
    }

    #[inline]
    pub(crate) fn rules(&self, typed: bool) -> Rules<'_> {
        let max_depth = if typed { self.max_depth.min(crate::fit::DEEPEST_TYPED) } else { self.max_depth };
        Rules { tag: self.tag.as_deref(), max_depth, finished: self.ending == Ending::Stopped, best_effort: !typed }
    }

    #[inline]
    pub(crate) fn allowed(&self) -> Kinds {
        let by_grade = match self.max_grade {
            Grade::Exact => Kinds::NONE,
            Grade::Syntax => const { Kinds::up_to(Grade::Syntax) },
            Grade::Coercion => const { Kinds::up_to(Grade::Coercion) },
            _ => const { Kinds::up_to(Grade::Lossy) },
        };
        if self.drops_unquoted { by_grade.with(RepairKind::Unquoted) } else { by_grade }.without(self.forbidden)
    }

    #[inline]
    pub(crate) fn setting<'a>(&'a self, schema: &'a Schema, reply: &'a str, budget: &'a Budget) -> Setting<'a> {
        let allowed = self.allowed();
        let drops = self.drops_unquoted && allowed.has(RepairKind::Unquoted);
        let is_checked = self.checks_quotes && schema.has_quotes();
        let quoting = is_checked.then(|| Quoting { source: self.source.as_ref().unwrap_or_else(|| &NO_SOURCE), drops });
        Setting { schema, reply, rules: self.rules(true), allowed, budget, asked: self.asked, quoting }
    }

    #[inline]
    fn search(&self, schema: Option<&Schema>, reply: &str, verify: Verify) -> Result<Found, Error> {
        let mut found = Found::default();
        self.search_into(schema, reply, verify, &mut found).map(|()| found)
    }

    /// Moving a `Found` shows in the time of a short reply, so it is filled where it stands.
    fn search_into(
        &self,
        schema: Option<&Schema>,
        reply: &str,
        verify: Verify,
        found: &mut Found,
    ) -> Result<(), Error> {
        self.check_size(reply.len())?;
        if let Some(flaw) = schema.and_then(Schema::flaw) {
            return Err(unenforceable(flaw, reply));
        }
        let budget = Budget::for_length(reply.len());
        let setting = schema.map(|schema| self.setting(schema, reply, &budget));
        // The short way undoes no dialect, and knows no envelope of the caller's.
        let is_usual = !self.asked.wrapped && !self.asked.pairs && self.added.envelopes.is_empty() && !self.long_way;
        // Most replies.
        let may_be_lone = setting.as_ref().filter(|_| is_usual && self.ending != Ending::Cut);
        let lone = may_be_lone.and_then(|setting| Some(LoneObject::of(setting)?.read(setting, found)));
        if lone != Some(true) {
            let c = Cursor::new(reply, self.rules(schema.is_some()), &budget);
            let task = Task { c: &c, added: &self.added, allowed: self.allowed(), setting };
            let takes_short_way = is_usual && lone.is_none();
            let choices = Choices { pick: self.pick, ending: self.ending, verify, takes_short_way };
            *found = search::search(&task, choices).map_err(|faults| Error::new(faults, reply))?;
        }
        if found.notes.count > 0 && tracing::enabled!(tracing::Level::DEBUG) {
            // No path here: keys can be the reply's own text.
            for note in &found.notes.list {
                tracing::debug!(kind = note.kind.name(), grade = %note.kind.grade(), start = note.span.start, end = note.span.end, "repair");
            }
        }
        Ok(())
    }
}

#[cold]
fn unenforceable(flaw: impl std::fmt::Display, reply: &str) -> Error {
    let expected = "a type whose schema can be enforced";
    let found = format!("that {flaw}");
    Error::new(Fault::new(ErrorKind::Invalid, Span::default(), expected, found).into(), reply)
}

#[cold]
fn too_long(limit: usize) -> Error {
    Error::new(Fault::new(ErrorKind::Limit, Span::default(), format!("at most {limit} bytes"), "more").into(), "")
}

#[cold]
fn refusal(misfit: Misfit, fitted: &Fitted, reply: &str) -> Error {
    Error::new(misfit.into_fault(View { fitted, reply }).into(), reply)
}

/// `NAME` from `NAME`, `[NAME]` or `<NAME>`.
fn bare_name(name: String) -> String {
    name.trim().trim_matches(['[', ']', '<', '>', '/']).to_owned()
}
