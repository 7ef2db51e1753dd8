//! The liberties that the parser may take, in one table, and the report of one.

use std::fmt;
use std::ops::Range;

use serde_core::ser::{Serialize, SerializeStruct, Serializer};

/// How far a repair goes. Grades are ordered: each allows those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Grade {
    /// No repair: the reply is valid JSON of the type.
    Exact,
    /// The text changes and the value does not.
    Syntax,
    /// The type says how to read the text, and one reading is possible. The default.
    Coercion,
    /// Something that the type asks for is guessed or cut.
    Lossy,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Grade::Exact => "exact",
            Grade::Syntax => "syntax",
            Grade::Coercion => "coercion",
            Grade::Lossy => "lossy",
        })
    }
}

macro_rules! repair_kinds {
    ($($kind:ident, $name:literal, $grade:ident, $what:literal;)*) => {
        /// What was repaired. Each variant is described by what the reply had.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum RepairKind {
            $(#[doc = concat!("The reply had ", $what, ".")] $kind,)*
        }

        impl RepairKind {
            /// Every kind of this release.
            pub const ALL: &[RepairKind] = &[$(RepairKind::$kind,)*];

            /// A lasting name in snake case, such as `inner_quote`.
            pub const fn name(self) -> &'static str {
                match self { $(RepairKind::$kind => $name,)* }
            }

            /// The grade that every repair of this kind has.
            pub const fn grade(self) -> Grade {
                match self { $(RepairKind::$kind => Grade::$grade,)* }
            }

            /// What the reply had, as a phrase for people.
            pub const fn description(self) -> &'static str {
                match self { $(RepairKind::$kind => $what,)* }
            }
        }
    };
}

repair_kinds! {
    Surroundings, "surroundings", Syntax, "prose, a fence or tags around the answer";
    Reasoning, "reasoning", Syntax, "reasoning beside the answer";
    ToolCall, "tool_call", Syntax, "a tool call around the answer";
    Comment, "comment", Syntax, "a comment";
    QuoteStyle, "quote_style", Syntax, "other quotes than JSON's";
    BareKey, "bare_key", Syntax, "a key without quotes";
    BareWord, "bare_word", Syntax, "text without quotes";
    Comma, "comma", Syntax, "a missing or surplus comma, or a semicolon for one";
    Colon, "colon", Syntax, "a missing colon, or another sign for one";
    Bracket, "bracket", Syntax, "a missing, surplus or mismatched bracket";
    Closers, "closers", Syntax, "no closing brackets after a finished answer";
    ControlCharacter, "control_character", Syntax, "a raw line break or control character in a string";
    InnerQuote, "inner_quote", Syntax, "an unescaped quote inside a string";
    UnbalancedQuote, "unbalanced_quote", Syntax, "a missing, doubled or mismatched quote";
    Literal, "literal", Syntax, "a Python or JavaScript literal";
    NumberSyntax, "number_syntax", Syntax, "a number in a spelling that JSON lacks";
    FullWidth, "full_width", Syntax, "full-width punctuation between tokens";
    Space, "space", Syntax, "a byte-order mark or an odd space between tokens";
    TemplateBraces, "template_braces", Syntax, "doubled template braces";
    Escaped, "escaped", Syntax, "JSON that was escaped once more";
    Backslash, "backslash", Syntax, "a backslash that is no JSON escape";
    StrayWords, "stray_words", Syntax, "stray words between members";
    Concatenation, "concatenation", Syntax, "strings joined with a plus";
    Call, "call", Syntax, "a call around a value";
    Collection, "collection", Syntax, "a tuple, a set, or pairs in square brackets";
    Yaml, "yaml", Syntax, "YAML";
    Lines, "lines", Syntax, "key-and-value lines or a bulleted list";
    FieldTags, "field_tags", Syntax, "one tag pair for each field";
    Row, "row", Syntax, "several values in a row";
    RepeatedKey, "repeated_key", Syntax, "a key twice with the same value";
    KeySpelling, "key_spelling", Coercion, "a key in another spelling";
    UnknownKey, "unknown_key", Coercion, "a key that the type lacks";
    NumberFromText, "number_from_text", Coercion, "a number written as text";
    WholeNumber, "whole_number", Coercion, "an integer written with a fraction or exponent";
    Unit, "unit", Coercion, "the field's own unit after a number";
    TextFromScalar, "text_from_scalar", Coercion, "a number or boolean where text is wanted";
    Boolean, "boolean", Coercion, "a boolean in another spelling";
    EnumSpelling, "enum_spelling", Coercion, "a variant in another spelling";
    ValueAsList, "value_as_list", Coercion, "one value where a list is wanted";
    ListAsValue, "list_as_value", Coercion, "a list of one where one value is wanted";
    JsonInString, "json_in_string", Coercion, "JSON inside a string";
    Wrapper, "wrapper", Coercion, "an object wrapped around the value";
    NullWord, "null_word", Coercion, "a word for nothing in an optional field";
    Date, "date", Coercion, "a date or time in another spelling";
    Prose, "prose", Coercion, "the answer in a sentence";
    CutOff, "cut_off", Lossy, "an end in the middle of the answer";
    Ellipsis, "ellipsis", Lossy, "an ellipsis in place of members";
    MissingValue, "missing_value", Lossy, "a key with no value";
    DroppedUnit, "dropped_unit", Lossy, "a unit that the field does not name";
    Rounded, "rounded", Lossy, "a finer value than the type holds";
    SkippedItem, "skipped_item", Lossy, "a list item that does not fit";
    HalfCharacter, "half_character", Lossy, "half of a surrogate pair";
    Guess, "guess", Lossy, "text that can be read in more than one way";
    Unquoted, "unquoted", Lossy, "a value that the source does not hold";
    Table, "table", Syntax, "a Markdown table";
    DroppedWords, "dropped_words", Lossy, "words inside the answer that are in no value";
    StrayKey, "stray_key", Lossy, "an unknown key that may have been meant for an absent field";
    Flattened, "flattened", Lossy, "a nested list or members where one text is wanted";
    Rival, "rival", Lossy, "something else that could be the answer";
    Mention, "mention", Lossy, "a value that it only mentions, supposes or takes back";
}

const _: () = assert!(RepairKind::ALL.len() <= 64, "`Kinds` has one bit for each kind");

impl fmt::Display for RepairKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One liberty that the parser took with a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    kind: RepairKind,
    path: String,
    span: Range<usize>,
}

impl Repair {
    #[doc(hidden)]
    pub fn new(kind: RepairKind, path: String, span: Range<usize>) -> Repair {
        Repair { kind, path, span }
    }

    /// What was repaired.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }

    /// How far the repair goes.
    pub fn grade(&self) -> Grade {
        self.kind.grade()
    }

    /// The value that it touched, such as `lines[2].sku`. Empty for the answer as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The bytes of the original reply that it is about.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        write!(f, "{} ({})", self.kind.description(), self.grade())
    }
}

impl Serialize for Repair {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Repair", 4)?;
        out.serialize_field("kind", self.kind.name())?;
        out.serialize_field("grade", &self.grade().to_string())?;
        out.serialize_field("path", &self.path)?;
        out.serialize_field("span", &self.span)?;
        out.end()
    }
}
