//! What one sentence says of the numbers, booleans and variants in it.

use crate::report::Span;

/// How a value is put forward, from the weakest way on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Force {
    /// On a line of its own in the working. It states nothing, but a last line like it is only one of several.
    Listed,
    /// `It is positive.`, in a short reply.
    Asserted,
    /// `Score: 8`, or the value that opens the reply.
    Labelled,
    /// `Draft (b) is better.`
    Chosen,
    /// Alone on the last line, or after any label there.
    LastLine,
    /// The one candidate of the closing sentence.
    Concluded,
    /// Called the answer, or marked as it.
    Named,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Said {
    /// With a text that is equal for equal values.
    Value(String),
    /// `Verdict: partially correct`
    Other,
    /// `3 or 4`
    Several,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub said: Said,
    pub span: Span,
    pub force: Force,
    /// Which sentence it stands in.
    pub sentence: usize,
    /// It is marked as final, or concludes.
    pub is_last_word: bool,
    /// Where the working's last sum stands, if that came to this value.
    pub worked_out_at: Option<u32>,
}

/// A value at its place. The text is equal for equal values.
#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    pub value: String,
    pub span: Span,
}

/// Whether the reply falls back on a value that it does not state.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Afterthought {
    No,
    /// `Well, no.`, or `…, so I'd take A.`
    Yes,
    /// The number that the reply ends on. It counts after `But that counts some twice.`
    AfterContrast,
}

/// A value that its sentence does not deny.
pub(crate) struct Undenied {
    pub occurrence: Occurrence,
    /// It stands after an equals sign.
    pub is_result: bool,
    pub is_emphasised: bool,
    pub afterthought: Afterthought,
}

/// The one value of a sentence that opens the reply with it, or concludes with it.
pub(crate) struct Upshot {
    pub occurrence: Occurrence,
    pub is_bold: bool,
    pub concludes: bool,
}

#[derive(Default)]
pub(crate) struct SentenceEvidence<'t> {
    pub index: usize,
    /// Its first words.
    pub opening: &'t str,
    pub has_number: bool,
    pub values: Vec<Undenied>,
    /// Where a value is offered as an alternative to another: `3 or 4`.
    pub alternative: Option<Span>,
    /// Its first letter, if it starts a line like an option: `B) Rome`.
    pub option_letter: Option<Span>,
    pub upshot: Option<Upshot>,
    pub statements: Vec<Statement>,
}
