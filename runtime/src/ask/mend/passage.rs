//! Finds the sentence of the request that a faulty row was read from. A small model cannot find it again by itself.

use std::collections::HashSet;
use std::ops::Range;

use super::draft::Draft;
use crate::Role;
use crate::ask::job::Job;
use crate::fit::SourceText;

const LONGEST_PASSAGE: usize = 400;
/// A value that stands more often tells nothing of where its row is.
const MOST_PLACES: usize = 2000;

pub(super) struct Passages(SourceText);

impl Passages {
    pub fn of(job: &Job<'_>) -> Passages {
        let said = job.messages.iter().filter(|message| matches!(message.role(), Role::User | Role::Tool));
        Passages(SourceText::new(said.map(|message| message.text()).collect::<Vec<_>>().join("\n")))
    }

    /// The line that holds `place` or, of a long line, the sentence.
    fn around(&self, place: &Range<usize>) -> Option<Range<usize>> {
        let text = self.0.text();
        let from = text.ceil_char_boundary(place.start.saturating_sub(LONGEST_PASSAGE));
        let to = text.floor_char_boundary(place.end + LONGEST_PASSAGE);
        let between = |ends: &[&str]| {
            let starts = ends.iter().filter_map(|end| Some(from + text[from..place.start].rfind(end)? + end.len()));
            let stops =
                ends.iter().filter_map(|end| Some(place.end + text[place.end..to].find(end)? + end.trim_end().len()));
            Some(starts.max().or((from == 0).then_some(0))?..stops.min().or((to == text.len()).then_some(to))?)
        };
        let is_short = |passage: &Range<usize>| passage.len() <= LONGEST_PASSAGE;
        between(&["\n"]).filter(is_short).or_else(|| between(&["\n", ". ", "。"]).filter(is_short))
    }

    /// The one passage that holds all of those strings and numbers of `row` that stand anywhere.
    pub fn of_row(&self, row: &Draft) -> Option<&str> {
        let mut shared: Option<HashSet<Range<usize>>> = None;
        for (_, value) in row.members().iter().filter(|(_, value)| value.is_scalar()) {
            let json = value.text().0;
            let places = match serde_json::from_str::<String>(&json) {
                Ok(text) => self.0.places_of_text(&text),
                Err(_) => self.0.places_of_number(&json),
            };
            if (1..=MOST_PLACES).contains(&places.len()) {
                let passages = places.iter().filter_map(|place| self.around(place));
                shared =
                    Some(passages.filter(|passage| shared.as_ref().is_none_or(|all| all.contains(passage))).collect());
            }
        }
        let [passage] = &Vec::from_iter(shared?)[..] else { return None };
        Some(self.0.text()[passage.clone()].trim())
    }
}
