//! Text beside the winner that is no candidate, and yet shows that the winner is not all of the answer.

use crate::fit::{Value, View};
use crate::language::claim::{self, ValueSort};
use crate::language::{self, Sense};
use crate::locate::{Hidden, Layout};
use crate::markup::{Tag, is_only_fence};
use crate::options::Pick;
use crate::report::{Fault, Faults, Span, excerpt};
use crate::schema::shape::{Field, Kind, Object, Shapes};
use crate::schema::spelling::{Match, fold};
use crate::slices::{head, offset_in, span_in, tail};
use crate::sources::{Found, Task};
use crate::{ErrorKind, RepairKind};

/// How much of the prose on each side of the winner is looked at.
const LONGEST_CONTEXT: usize = 600;

/// Gives `found` a lossy note for such text or, where a fault says more, fails.
pub(crate) fn weigh(task: &Task<'_>, layout: &Layout, pick: Pick, found: &mut Found) -> Result<(), Faults> {
    let text = task.c.text;
    if task.setting.is_some_and(|setting| setting.asked.arguments)
        && task.may_want_structure()
        && let Some(other) = beside_arguments(text, layout, found.span)
    {
        let fault =
            Fault::new(ErrorKind::Invalid, other, "the arguments and nothing else", excerpt(&text[other.range()]));
        return Err(fault.into());
    }
    if is_inside_open_tag(task, layout, found.span) {
        found.notes.add(RepairKind::CutOff, Span::new(text.len(), text.len()));
    }
    if pick == Pick::Only
        && let Some(link) = link_to_bracket_group(text, found.span)
    {
        found.notes.add(RepairKind::Rival, link);
    }
    let (Some(shapes), Some(Kind::Object(object))) = (task.shapes(), task.root()) else { return Ok(()) };
    let is_plain_object = task.c.bytes.get(found.span.start as usize) == Some(&b'{')
        && matches!(found.fitted.items[..], [root, ..] if matches!(root.value, Value::Map(..)));
    if !is_plain_object || found.notes.kinds.has(RepairKind::ToolCall) || task.c.rules.tag.is_some() {
        return Ok(());
    }
    let winner = Winner { shapes, object, view: found.view(text) };
    let [before, after] = prose_around(text, layout, found.span);
    let amendment = if pick == Pick::Only { winner.amendment(after) } else { None };
    if let Some((field, line)) = winner.label_of_absent_field([before, after]) {
        if !task.allowed.has(RepairKind::DroppedWords) {
            let expected = format!("\"{}\" inside the answer", field.name);
            return Err(Fault::new(ErrorKind::Invalid, span_in(text, line), expected, "it outside").into());
        }
        found.notes.add(RepairKind::DroppedWords, span_in(text, line));
    }
    amendment.into_iter().for_each(|word| found.notes.add(RepairKind::Rival, span_in(text, word)));
    Ok(())
}

/// "A reply that ends inside its reasoning is `truncated`", also where no table has the tag. Whether the reply opens
/// with an unknown tag that is never closed, and goes on for lines after the `winner`: `<reflection>{…}⏎That ignores`.
#[inline]
fn is_inside_open_tag(task: &Task<'_>, layout: &Layout, winner: Span) -> bool {
    let text = task.c.text;
    if !text.starts_with('<') || task.c.rules.finished || task.wants_string() {
        return false;
    }
    let Some(tag) = Tag::at(text, 0).filter(|tag| !tag.closes && !tag.is_empty) else { return false };
    let is_markup = layout.hidden().first().is_some_and(|(hidden, why)| hidden.start == 0 && why.is_markup());
    if is_markup || tag.first_word().is_empty() || task.knows(tag.name()) || (winner.start as usize) < tag.end {
        return false;
    }
    let later_lines = text[winner.range_in(text).end..].split_once('\n').map_or("", |(_, later)| later);
    let has_ended_turn = layout.hidden().last().is_some_and(|(_, why)| *why == Hidden::Turn);
    let goes_on = later_lines.contains(char::is_alphabetic);
    goes_on && !has_ended_turn && !text[tag.end..].contains("</")
}

/// What stands beside a call's arguments and is neither markup nor those once more. It may be the one that matters.
fn beside_arguments(text: &str, layout: &Layout, arguments: Span) -> Option<Span> {
    let visible = layout.masked(text, &|_, why| why.is_markup());
    let own = &visible[arguments.range_in(&visible)];
    let has_more = |side: &&str| {
        side.split(own).any(|piece| piece.contains(char::is_alphanumeric) && !piece.lines().all(is_only_fence))
    };
    let sides = [&visible[..arguments.start as usize], &visible[arguments.range_in(&visible).end..]];
    sides.into_iter().find(has_more).map(|side| span_in(&visible, side.trim()))
}

/// "Bracket groups joined by symbols are rivals": `[C] > [A]`. Gives the symbols beside the list at `list`.
#[inline]
fn link_to_bracket_group(text: &str, list: Span) -> Option<Span> {
    let is_link = |sign: char| " ><=-→←≥≤≻".contains(sign);
    let (before, after) = (&text[..list.start as usize], text.get(list.end as usize..)?);
    if !text[before.len()..].starts_with('[') {
        return None;
    }
    let earlier = before.trim_end_matches(is_link);
    let later = after.trim_start_matches(is_link);
    let links = [
        (earlier.ends_with(']'), &before[earlier.len()..]),
        (later.starts_with('['), &after[..after.len() - later.len()]),
    ];
    links.into_iter().find(|(is_group, link)| *is_group && !link.trim().is_empty()).map(|(_, link)| span_in(text, link))
}

/// The model's own words right before and right after `span`.
fn prose_around<'t>(text: &'t str, layout: &Layout, span: Span) -> [&'t str; 2] {
    let hidden = layout.hidden().iter().rev().take_while(|(hidden, _)| hidden.start >= span.end);
    let next =
        hidden.filter(|(_, why)| *why != Hidden::Colour).last().map_or(text.len(), |(next, _)| next.start as usize);
    let before = &text[layout.prose_start_before(span.start as usize)..span.start as usize];
    [tail(before, LONGEST_CONTEXT), head(&text[span.end as usize..next], LONGEST_CONTEXT)]
}

/// An object that has won.
struct Winner<'a> {
    shapes: &'a Shapes,
    object: &'a Object,
    view: View<'a>,
}

impl<'a> Winner<'a> {
    /// "A label outside the value that names one of its absent fields makes it `invalid`": `Caveat: not zeroed`.
    fn label_of_absent_field<'t>(&self, sides: [&'t str; 2]) -> Option<(&'a Field, &'t str)> {
        if self.view.fitted.children(0).count() / 2 >= self.object.fields.len() {
            return None;
        }
        sides.into_iter().find_map(|side| side.lines().find_map(|line| self.absent_field_in(side, line)))
    }

    fn absent_field_in<'t>(&self, prose: &'t str, line: &'t str) -> Option<(&'a Field, &'t str)> {
        let (label, rest) = line.split_once([':', '：'])?;
        let field =
            &self.object.fields[self.object.spellings.find(label.trim_matches(['-', '*', '#', ' '])).position()?];
        let below = || prose[offset_in(prose, line) + line.len()..].trim_start().lines().next().unwrap_or_default();
        let value = if rest.contains(char::is_alphanumeric) { rest } else { below() };
        let says_something = !is_only_fence(value) && !language::first(value).any(&[Sense::Nothing, Sense::Denial]);
        (says_something && self.view.member(0, &field.name).is_none()).then_some((field, line))
    }

    /// "A later, different literal of a field's type, beside that field's name or where the object has no other such
    /// field", is a rival: `PS: make it false`. Finds one in the prose `after` the object.
    fn amendment<'t>(&self, after: &'t str) -> Option<&'t str> {
        let may_be_amended = |field: &Field| matches!(self.shapes.core(field.shape), Kind::Literals(_));
        let has_variants = self.object.fields.iter().any(may_be_amended);
        let words = after.split(|sign: char| !sign.is_alphanumeric() && sign != '_' && sign != '.');
        words.map(|word| word.trim_end_matches('.')).find(|word| {
            let may_be_literal = match word.as_bytes() {
                [] => false,
                [b'0'..=b'9', ..] => true,
                _ => is_boolean(word) || (has_variants && ends_clause(after, word)),
            };
            may_be_literal && self.is_amended_by(word, after)
        })
    }

    /// Whether `word`, in the prose `after`, is a new value for a field.
    fn is_amended_by(&self, word: &str, after: &str) -> bool {
        let lead = after[..offset_in(after, word)].rsplit(['\n', '.', ';']).next().unwrap_or_default();
        let corrects = || language::senses(after).has(Sense::Correction);
        let is_number = word.starts_with(|sign: char| sign.is_ascii_digit()) && word.parse::<f64>().is_ok();
        let takes_it = |field: &&Field| match self.shapes.core(field.shape) {
            Kind::Bool => is_boolean(word),
            Kind::Integer(_) | Kind::Number(_) => is_number,
            Kind::Literals(literals) => word.len() > 1 && literals.spellings.find(word) != Match::None,
            _ => false,
        };
        let mut fields = self.object.fields.iter().filter(takes_it);
        let Some(first) = fields.clone().next() else { return false };
        let named = fields.clone().find(|field| ends_clause(after, word) && ends_in_name_and_link(lead, &field.name));
        // Prose is full of numbers, so one needs the field's name or a word of correction.
        let may_be_unnamed = fields.nth(1).is_none() && (!is_number || language::senses(lead).has(Sense::Correction));
        let Some(value) = named.or(may_be_unnamed.then_some(first)).and_then(|field| self.view.member(0, &field.name))
        else {
            return false;
        };
        let own = self.view.json(value);
        let is_same = if is_number { own.parse::<f64>() == word.parse() } else { fold(&own) == fold(word) };
        let sort = if is_number { ValueSort::Number } else { ValueSort::Variant };
        // An explanation that repeats the value may go on to weigh another.
        let is_explained = || named.is_none() && !corrects() && fold(after).contains(&fold(&own));
        !is_same && !claim::is_denied(lead, "", sort, false) && !claim::is_unsure(lead, "") && !is_explained()
    }
}

fn is_boolean(word: &str) -> bool {
    word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false")
}

/// Whether no other word follows `word` in its clause of `prose`.
fn ends_clause(prose: &str, word: &str) -> bool {
    let rest = prose[offset_in(prose, word) + word.len()..].trim_start_matches(['*', '`', '"', '\'', ' ', '\r']);
    let groups_digits = matches!(rest.as_bytes(), [b',', b'0'..=b'9', ..]);
    rest.is_empty() || (rest.starts_with(['.', ',', ';', '!', ')', '\n']) && !groups_digits)
}

/// `room is `, `room: `, `set room to `
fn ends_in_name_and_link(lead: &str, name: &str) -> bool {
    let lead = lead.trim_end_matches(claim::is_markup);
    let verb = language::words(lead).last().filter(|word| word.end == lead.len());
    let rest = match verb {
        Some(verb) if verb.senses.any(&[Sense::Copula, Sense::Completes]) => Some(&lead[..verb.start]),
        _ => lead.strip_suffix([':', '=']),
    };
    rest.is_some_and(|rest| fold(tail(rest, 2 * name.len() + 8)).ends_with(&fold(name)) && name.len() > 1)
}
