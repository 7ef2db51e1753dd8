//! A number, boolean or enum in a sentence: the one candidate that is not negated, or the one marked as the answer.

mod mentions;
mod standing;

use std::collections::BTreeMap;

use crate::report::Span;
use crate::schema::shape::{Kind, Shapes};
pub(crate) use standing::declines;

/// Words with which a model takes back what it has said.
const CORRECTIONS: &[&str] = &["actually", "i mean", "wait", "correction", "sorry", "on second thought"];

/// How clearly a candidate is put forward.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Mentioned,
    /// Bold, alone on its line, or after a label.
    SetOff,
    /// Called the answer.
    Named,
    Final,
}

pub(crate) enum Said {
    Nothing,
    One(Span, Standing),
    /// Where the second of two different candidates stands.
    Several(Span),
}

/// A candidate in the text.
struct Mention {
    span: Span,
    /// Where the sum that it is the result of starts, or else its own start.
    lead: usize,
    /// Equal for equal values.
    value: String,
    is_number: bool,
}

impl Mention {
    fn new(span: Span, value: String) -> Mention {
        Mention { span, lead: span.start as usize, value, is_number: false }
    }
}

fn is_word(c: char) -> bool {
    // Scripts without spaces have no word boundaries to respect.
    (c.is_alphanumeric() && c < '\u{2e80}') || c == '_'
}

/// What the prose in `text` gives as the value of the schema's root.
pub(crate) fn find(text: &str, shapes: &Shapes) -> Said {
    let (mut literals, mut wants_number, mut wants_boolean) = (Vec::new(), false, false);
    shapes.any_choice(Shapes::ROOT, &mut |kind| {
        match kind {
            Kind::Integer(_) | Kind::Number(_) => wants_number = true,
            Kind::Bool => wants_boolean = true,
            Kind::Literals(known) => {
                wants_number |= known.values.iter().any(|value| matches!(value, crate::schema::Doc::Number(_)));
                literals.push(&**known);
            }
            _ => {}
        }
        false
    });
    // For each standing, its first two different values.
    let mut best = BTreeMap::<Standing, Vec<(Span, String)>>::new();
    let (mut denied, mut last) = (Vec::new(), None::<(Span, String)>);
    let first = text.len() - text.trim_start().len();
    let weigh = &mut |Mention { span, lead, value, is_number }| {
        let (before, after) = standing::around(text, Span { start: lead as u32, ..span });
        let standing = standing::standing(before, after, !is_number && lead <= first + 2);
        if standing::is_negated(before, after, is_number)
            && !(standing > Standing::Mentioned && before.trim_start().is_empty())
        {
            denied.truncate(15);
            return denied.push(value);
        }
        last = Some((span, value.clone()));
        let known = best.entry(standing).or_default();
        if known.len() < 2 && known.iter().all(|(_, known)| *known != value) {
            known.push((span, value));
        }
    };
    if wants_number {
        mentions::numbers(text, weigh);
    }
    if wants_boolean {
        mentions::booleans(text, weigh);
    }
    if !literals.is_empty() {
        mentions::variants(text, &literals, weigh);
    }
    let Some((standing, found)) = best.pop_last() else { return Said::Nothing };
    let (span, value) = &found[0];
    let corrects = |(later, other): &&(Span, String)| {
        let between = text.get(span.end as usize..later.start as usize).unwrap_or_default().to_lowercase();
        other != value && CORRECTIONS.iter().any(|words| between.contains(words))
    };
    if let Some((second, _)) = found.get(1).or(last.as_ref().filter(corrects)) {
        return Said::Several(*second);
    }
    if standing < Standing::Named && declines(text) {
        return Said::Nothing;
    }
    let (before, after) = standing::around(text, *span);
    if standing == Standing::Mentioned && wants_number && standing::is_in_excuse(before, after) {
        return Said::Nothing;
    }
    // What a label gives is the answer even where it does not fit, and no stray mention stands in for it.
    let is_elsewhere = |label: &Span| label.end <= span.start || span.end <= label.start;
    match (standing, standing::labelled(text).find(is_elsewhere)) {
        (Standing::Mentioned, _) if denied.contains(value) => Said::Several(*span),
        (Standing::Mentioned, Some(label)) => Said::One(label, Standing::Named),
        _ => Said::One(*span, standing),
    }
}
