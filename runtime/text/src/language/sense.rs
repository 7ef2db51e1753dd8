//! What a word or phrase does in a sentence, as far as that bears on an answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    // What puts a value forward.
    /// Names the answer: `answer`, `verdict`.
    Answer,
    /// Names a value that may be the answer: `score`, `sentiment`.
    Label,
    /// Marks a statement as the last word: `final`.
    Final,
    /// Draws a conclusion: `therefore`.
    Concludes,
    /// Joins a subject to a value: `is`, `comes to`.
    Copula,
    /// Gives a value as the speaker's own finding: `I count`, `deserves`.
    Asserts,
    /// Gives a mark: `rate`, `deserves`.
    Awards,
    /// Picks a value: `I choose`.
    Chooses,
    /// Picks the subject before it: `better`, `next`.
    Chosen,
    /// Speaks well of the subject, which picks it only in a conclusion: `helpful`.
    Praise,
    /// Joins such a verb to its value, past what is judged: `classify this tweet [as]`.
    As,
    /// May stand between such a word and the value, or after the value: `clearly`, `a`.
    Filler,
    /// Such a word that says "not wholly", which a label must not: `mostly`.
    Hedge,
    /// A noun that may stand beside a value: `issue`, `assistant`, `stars`.
    Sort,
    /// So common that it shows the language: `the`, `it`.
    Common,
    /// Shows a language in which `2.500` is a whole number: `ist`.
    DecimalComma,

    // What vetoes a value.
    /// `not`, `never`
    Denial,
    /// Makes the value right after it a limit, or half of a comparison: `than`, `almost`.
    Bound,
    /// The same for a number only, or changes its sign: `under`, `minus`.
    NumberBound,
    /// Does that from behind: `or more`, `below zero`.
    LateBound,
    /// Denies the value before it: `is wrong`.
    Rejection,
    /// Denies its whole clause from behind, as in Japanese.
    LateDenial,
    /// `if`, `whether`
    Condition,
    /// Brings in a view, which is the reply's own only if the speaker holds it: `think`, `says`.
    Reports,
    /// Says that there is no answer to give: `cannot tell`.
    Decline,
    /// Says that something cannot be done, which may be about a part only: `cannot`.
    Inability,
    /// The model itself: `I`.
    Speaker,
    /// Refuses the whole task: `I can't help`.
    Refusal,
    /// Asks for something: `please provide`.
    Request,
    /// Asks for the input, without which there is no answer yet: `please share`.
    Begs,
    /// Announces another value: `wait`.
    Correction,
    /// Does that so plainly that it takes back an object when it opens the text after it: `correction`.
    Amends,
    /// Makes a conditional sentence offer a variation: `you`, `instead`.
    Offers,
    /// Takes back what stands before it: `disregard`.
    Retraction,
    /// Brings in what is made up: `would look like`.
    Supposes,
    /// Speaks of what is not so, which is a supposition once the task is declined: `would`.
    Unreal,
    /// `for example`
    Example,
    /// Gives an example only at an end of a sentence, and else is a noun like any other: `example`.
    ExampleNoun,
    /// Makes the list after it an interval, a citation or the task: `in`, `see`.
    Cites,
    /// Ends like one of those, and gives the list all the same: `results in`.
    Gives,

    // How a sentence is built.
    /// Starts the reasons, which are no part of the statement: `because`.
    Reason,
    /// Starts what a statement rests on: `according to`.
    Grounds,
    /// Marks a step as a test of the answer: `verify`, `as expected`.
    Checks,
    /// Heads a task, where a model runs on into another: `question`.
    Asks,
    /// Makes the number after it one that is known already: `the`, `all`.
    Definite,
    /// `it`, `they`
    Pronoun,
    /// Its full stop ends no sentence: `Mr`.
    Title,
    /// Starts another clause: `but`.
    Contrast,
    /// Starts a clause about a noun: `who`.
    Relative,
    /// Starts a phrase on when, where or what for: `after`.
    Circumstance,
    /// Is one of those, and brings in the amount itself: `a total of`.
    Completes,
    /// Shows that the working goes on: `next`.
    Continues,
    /// Joins two candidates: `or`.
    Alternative,
    /// Joins two items, and adds nothing to them: `and`.
    Joint,
    /// Joins a mark to its scale: `out of`.
    OutOf,
    /// A number after it counts a part of the text: `step`.
    Section,
    /// Starts talk about the answer before it: `explanation`.
    Explanation,
    /// Starts a paragraph that is no part of the answer: `let me know`.
    SignOff,
    /// Starts a text that tells what a field is for, if it names the field: `the`.
    Describes,
    /// Starts one in any case: `this field`.
    DescribesField,
    /// Starts or ends a text in brackets that asks for a value: `your`, `here`.
    Slot,

    // Values, and keys.
    Yes,
    No,
    True,
    False,
    /// `none`, `n/a`
    Nothing,
    /// Stands for a value that was given before: `unchanged`.
    Ditto,
    /// `twelve`
    Numeral,
    /// Makes another number of the one before it: `million`.
    Multiplier,
    /// A key or label under which stands no answer: `confidence`.
    Aside,
    /// One that reports a failure: `error`.
    Failure,
    /// A key that holds the answer: `result`.
    AnswerKey,
    /// In their order.
    Month,
    Weekday,
    /// May stand in a date: `th`, `of`.
    InDate,
}

/// A set of senses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Senses(u128);

impl Senses {
    pub const NONE: Senses = Senses(0);

    pub const fn of(senses: &[Sense]) -> Senses {
        let mut set = 0;
        let mut index = 0;
        while index < senses.len() {
            set |= 1 << senses[index] as u8;
            index += 1;
        }
        Senses(set)
    }

    #[inline]
    pub const fn has(self, sense: Sense) -> bool {
        self.0 & 1 << sense as u8 != 0
    }

    #[inline]
    pub const fn any(self, senses: &[Sense]) -> bool {
        self.0 & Senses::of(senses).0 != 0
    }

    #[inline]
    pub const fn and(self, other: Senses) -> Senses {
        Senses(self.0 | other.0)
    }
}
