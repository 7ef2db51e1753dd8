//! Puts experiences where the messages have a mask.

use std::fmt;
use std::sync::Arc;

use super::Experience;
use crate::sorting::sort_by;
use crate::{Message, Role};

/// What to do where the mask stands more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Masks {
    /// Fill each.
    #[default]
    All,
    /// Fill the first.
    First,
    /// Give a [`MaskError`].
    Refuse,
}

/// What [`ContextBuilder::fill`] did. Unless it applied experiences, the messages are as they were.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Experiences were put in.
    #[non_exhaustive]
    Applied {
        /// How many.
        count: usize,
        /// For each mask that was filled, the index of its message.
        places: Vec<usize>,
    },
    /// There were none, or none within the budget.
    NoExperiences,
    /// No message that was searched holds the mask.
    NoMask,
    /// There were no messages.
    NoMessages,
}

/// New messages, and what was done to them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filled {
    messages: Vec<Message>,
    outcome: Outcome,
}

impl Filled {
    /// The new messages.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The new messages, without the outcome.
    pub fn into_messages(self) -> Vec<Message> {
        self.messages
    }

    /// What was done.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }
}

/// The mask stands more than once, and [`Masks::Refuse`] was chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaskError {
    mask: String,
    places: Vec<usize>,
}

impl fmt::Display for MaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the mask {} stands {} times, in the messages at {:?}", self.mask, self.places.len(), self.places)
    }
}

impl std::error::Error for MaskError {}

type Format = Arc<dyn Fn(usize, &Experience) -> String + Send + Sync>;

/// Replaces a mask in messages with a numbered list of experiences.
///
/// The list is inserted once and never searched, so a mask or braces inside an experience stay text.
#[derive(Clone)]
#[must_use]
pub struct ContextBuilder {
    mask: String,
    only_last: bool,
    only_system: Option<bool>,
    masks: Masks,
    format: Option<Format>,
    budget: usize,
}

impl Default for ContextBuilder {
    fn default() -> ContextBuilder {
        ContextBuilder::new()
    }
}

/// A mask: the index of its message, and its offset there.
type Place = (usize, usize);

impl ContextBuilder {
    /// A builder that fills every `<experience>`, in any message, with up to 4,000 characters.
    pub fn new() -> ContextBuilder {
        ContextBuilder {
            mask: "<experience>".to_owned(),
            only_last: false,
            only_system: None,
            masks: Masks::All,
            format: None,
            budget: 4000,
        }
    }

    /// The text to replace. An empty one is found nowhere.
    ///
    /// A mask `<name>` that a `</name>` follows is an element of the user's own text, and is left alone.
    pub fn mask(mut self, mask: impl Into<String>) -> ContextBuilder {
        self.mask = mask.into();
        self
    }

    /// Whether to look for the mask in the last message only.
    pub fn only_last(mut self, only_last: bool) -> ContextBuilder {
        self.only_last = only_last;
        self
    }

    /// Whether to look for the mask in system messages only, so that users' text stays as it is.
    ///
    /// Unless it is told, [`fill`](ContextBuilder::fill) looks in all messages. A client looks in system messages
    /// only, unless it is told otherwise here or by [`only_last`](ContextBuilder::only_last).
    pub fn only_system(mut self, only_system: bool) -> ContextBuilder {
        self.only_system = Some(only_system);
        self
    }

    /// What to do where the mask stands more than once.
    pub fn masks(mut self, masks: Masks) -> ContextBuilder {
        self.masks = masks;
        self
    }

    /// How to write one experience, given its number from 1. A line break goes between two.
    pub fn format(mut self, format: impl Fn(usize, &Experience) -> String + Send + Sync + 'static) -> ContextBuilder {
        self.format = Some(Arc::new(format));
        self
    }

    /// The most characters of the list. Whole experiences are dropped: the lowest score first, and of equals the last.
    pub fn budget(mut self, characters: usize) -> ContextBuilder {
        self.budget = characters;
        self
    }

    /// New messages with `experiences` in place of the mask, in the order given.
    pub fn fill(&self, messages: &[Message], experiences: &[Experience]) -> Result<Filled, MaskError> {
        let (chosen, kept) = (self.chosen(messages)?, self.within_budget(experiences));
        let outcome = match () {
            _ if messages.is_empty() => Outcome::NoMessages,
            _ if kept.is_empty() => Outcome::NoExperiences,
            _ if chosen.is_empty() => Outcome::NoMask,
            _ => Outcome::Applied { count: kept.len(), places: chosen.iter().map(|place| place.0).collect() },
        };
        let list = self.list(&kept);
        let messages = self
            .rewritten(messages, |place| (!kept.is_empty() && chosen.binary_search(&place).is_ok()).then_some(&list));
        Ok(Filled { messages, outcome })
    }

    /// Where the mask stands. In a tool's result and in a model's own turn it is only text.
    fn offsets(&self, message: &Message) -> Vec<usize> {
        let is_searched = !message.is_foreign() && (self.only_system != Some(true) || message.role() == Role::System);
        let text = if is_searched { message.text() } else { "" };
        let closer = self.mask.strip_prefix('<').map(|rest| format!("</{rest}"));
        let starts: Vec<usize> =
            text.match_indices(&self.mask).map(|(at, _)| at).filter(|_| !self.mask.is_empty()).collect();
        let ends = starts.iter().copied().skip(1).chain([text.len()]);
        let is_mask =
            |(start, end): &(usize, usize)| closer.as_ref().is_none_or(|closer| !text[*start..*end].contains(closer));
        starts.iter().copied().zip(ends).filter(is_mask).map(|(start, _)| start).collect()
    }

    /// The masks to fill.
    fn chosen(&self, messages: &[Message]) -> Result<Vec<Place>, MaskError> {
        let searched =
            messages.iter().enumerate().skip(if self.only_last { messages.len().saturating_sub(1) } else { 0 });
        let places = searched.flat_map(|(index, message)| self.offsets(message).into_iter().map(move |at| (index, at)));
        let places: Vec<Place> = places.take(if self.masks == Masks::First { 1 } else { usize::MAX }).collect();
        if self.masks == Masks::Refuse && places.len() > 1 {
            return Err(MaskError { mask: self.mask.clone(), places: places.iter().map(|place| place.0).collect() });
        }
        Ok(places)
    }

    fn replaced<'r>(&self, message: &Message, with: impl Fn(usize) -> Option<&'r String>) -> String {
        let (text, mut new, mut from) = (message.text(), String::new(), 0);
        for (at, with) in self.offsets(message).into_iter().filter_map(|at| Some((at, with(at)?))) {
            new.extend([&text[from..at], with]);
            from = at + self.mask.len();
        }
        new + &text[from..]
    }

    fn rewritten<'r>(&self, messages: &[Message], with: impl Fn(Place) -> Option<&'r String>) -> Vec<Message> {
        let one = |(index, message): (usize, &Message)| message.saying(self.replaced(message, |at| with((index, at))));
        messages.iter().enumerate().map(one).collect()
    }

    /// Further lines are indented, so that none can pass for the next entry.
    fn entry(&self, number: usize, experience: &Experience) -> String {
        let indented = |text: &str| text.replace('\n', "\n     ");
        match &self.format {
            Some(format) => format(number, experience),
            None => format!(
                "{number}. Request: {}\n   Answer: {}",
                indented(&experience.request),
                indented(&experience.response)
            ),
        }
    }

    fn list(&self, kept: &[&Experience]) -> String {
        kept.iter().zip(1..).map(|(experience, number)| self.entry(number, experience)).collect::<Vec<_>>().join("\n")
    }

    /// One that is over the budget by itself is dropped first, so that it does not take the others with it.
    fn within_budget<'e>(&self, experiences: &'e [Experience]) -> Vec<&'e Experience> {
        let mut ranked: Vec<usize> = (0..experiences.len()).collect();
        ranked.retain(|at| self.entry(1, &experiences[*at]).chars().count() <= self.budget);
        sort_by(&mut ranked, |a, b| experiences[*b].worth().total_cmp(&experiences[*a].worth()));
        let best = |count: usize| {
            let mut kept = ranked[..count].to_vec();
            sort_by(&mut kept, Ord::cmp);
            kept.into_iter().map(|at| &experiences[at]).collect::<Vec<_>>()
        };
        let counts: Vec<usize> = (1..=ranked.len()).collect();
        best(counts.partition_point(|count| self.list(&best(*count)).chars().count() <= self.budget))
    }
}

#[cfg(feature = "ask")]
impl ContextBuilder {
    /// This builder with the loop's default, under which a user's text is never searched.
    pub(crate) fn for_loop(mut self) -> ContextBuilder {
        self.only_system.get_or_insert(!self.only_last);
        self
    }

    pub(crate) fn unmasked(&self, message: &Message) -> String {
        let nothing = String::new();
        self.replaced(message, |_| Some(&nothing))
    }

    /// The messages that the loop sends, which hold no mask, and how many experiences they show.
    ///
    /// With no mask, each experience is an earlier turn, which small models follow best; a format of the caller's
    /// own goes at the start of the request.
    pub(crate) fn prepare(
        &self,
        messages: &[Message],
        found: &[Experience],
    ) -> Result<(Vec<Message>, usize), MaskError> {
        let (chosen, kept) = (self.chosen(messages)?, self.within_budget(found));
        let (list, nothing) = (self.list(&kept), String::new());
        let new =
            self.rewritten(messages, |place| Some(if chosen.binary_search(&place).is_ok() { &list } else { &nothing }));
        // Providers reject an empty message, which one that held only the mask would be.
        let is_emptied =
            |new: &Message, old: &Message| new.text().trim().is_empty() && new.attachments().is_empty() && new != old;
        let mut new: Vec<Message> =
            new.into_iter().zip(messages).filter(|(new, old)| !is_emptied(new, old)).map(|(new, _)| new).collect();
        let request = new.iter().rposition(|message| message.role() == Role::User).unwrap_or(new.len());
        match new.get(request).filter(|_| self.format.is_some()) {
            _ if kept.is_empty() || !chosen.is_empty() => {}
            Some(message) => new[request] = message.saying(format!("{list}\n\n{}", message.text())),
            None => {
                let turns =
                    kept.iter().flat_map(|one| [Message::user(&one.request), Message::assistant(&one.response)]);
                new.splice(request..request, turns);
            }
        }
        Ok((new, kept.len()))
    }
}

impl fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ContextBuilder { mask, only_last, only_system, masks, budget, .. } = self;
        let mut out = f.debug_struct("ContextBuilder");
        out.field("mask", mask)
            .field("only_last", only_last)
            .field("only_system", only_system)
            .field("masks", masks)
            .field("budget", budget)
            .finish_non_exhaustive()
    }
}
