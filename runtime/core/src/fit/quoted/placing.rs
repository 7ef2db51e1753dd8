//! Chooses one place for each quoted value that stands in the source more than once.
//!
//! The values of one record stand together, and a model lists records in the order of the text. So each record gets
//! the places that cross the fewest ends of sentences and lines, after those of the record before it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::Places;
use crate::sorting::sort_by_key;

/// How many places of its rarest value are tried for one record.
const MOST_TRIED: usize = 256;
/// How many taken places are passed in search of a free one.
const MOST_PASSED: usize = 16;

/// A quoted value of the answer.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    /// Its position among the answer's quoted values.
    pub number: usize,
    /// Its position among the different values.
    pub value: usize,
}

/// The answer, or an item of a list.
#[derive(Default)]
pub(super) struct Record {
    pub leaves: Vec<Leaf>,
    /// Values that are not quoted and stand in the source. They break ties.
    pub hints: Vec<usize>,
    pub lists: Vec<Vec<Record>>,
}

/// One place for each of a record's leaves.
#[derive(Clone)]
struct Window {
    places: Vec<Range<usize>>,
    span: Range<usize>,
    /// How many ends of sentences and lines it crosses, and how many hints it lacks.
    cost: (usize, usize),
}

impl Window {
    /// The positions of its leaves, in the order of the text.
    fn layout(&self) -> Vec<usize> {
        let mut layout: Vec<usize> = (0..self.places.len()).collect();
        sort_by_key(&mut layout, |leaf| self.places[*leaf].start);
        layout
    }
}

/// A value with the start of one of its places.
type Taken = HashSet<(usize, usize)>;

struct Placer<'a> {
    text: &'a str,
    places: &'a [Places],
    /// The ends of sentences and lines.
    borders: Vec<usize>,
    length: usize,
    chosen: Vec<Range<usize>>,
}

/// The place of each of the `count` leaves of `root`. Every value has at least one among `places`.
pub(super) fn place(text: &str, places: &[Places], root: Record, count: usize) -> Vec<Range<usize>> {
    let ends_sentence = |(at, sign): &(usize, &str)| {
        !sign.starts_with(['.', '!', '?']) || text[at + 1..].starts_with(char::is_whitespace)
    };
    let signs = text.match_indices(['.', '!', '?', ';', '\n', '\r', '。', '！', '？', '；']);
    let borders = signs.filter(ends_sentence).map(|(at, _)| at).collect();
    let mut placer = Placer { text, places, borders, length: text.len(), chosen: vec![0..0; count] };
    placer.place_list(&[root], 0..text.len());
    placer.chosen
}

impl Placer<'_> {
    /// The places of `value` that lie in `range`.
    fn within(&self, value: usize, range: &Range<usize>) -> &[Range<usize>] {
        let all = &self.places[value];
        let later = &all[all.partition_point(|place| place.start < range.start)..];
        &later[..later.partition_point(|place| place.end <= range.end)]
    }

    fn sentence_at(&self, offset: usize) -> usize {
        self.borders.partition_point(|border| *border < offset)
    }

    /// The place of `value` in `range` that is nearest to `anchor`, of those that are free.
    fn nearest(
        &self,
        value: usize,
        anchor: &Range<usize>,
        range: &Range<usize>,
        is_free: &dyn Fn(&Range<usize>) -> bool,
    ) -> Option<Range<usize>> {
        let places = self.within(value, range);
        let (before, after) = places.split_at(places.partition_point(|place| place.start < anchor.start));
        let before = before.iter().rev().take(MOST_PASSED).find(|place| is_free(place));
        let after = after.iter().take(MOST_PASSED).find(|place| is_free(place));
        let distance = |place: &&Range<usize>| {
            let sentences = self.sentence_at(place.start).abs_diff(self.sentence_at(anchor.start));
            (sentences, place.start.abs_diff(anchor.start))
        };
        before.into_iter().chain(after).min_by_key(distance).cloned()
    }

    fn window_at(
        &self,
        record: &Wanted<'_>,
        anchor: &Range<usize>,
        range: &Range<usize>,
        taken: &Taken,
    ) -> Option<Window> {
        let mut own = Taken::new();
        let mut places = Vec::new();
        for leaf in &record.leaves {
            let is_free =
                |place: &Range<usize>| [taken, &own].iter().all(|set| !set.contains(&(leaf.value, place.start)));
            let place = self.nearest(leaf.value, anchor, range, &is_free)?;
            own.insert((leaf.value, place.start));
            places.push(place);
        }
        let span = places.iter().map(|place| place.start).min()?..places.iter().map(|place| place.end).max()?;
        let sentences = self.sentence_at(span.start)..=self.sentence_at(places.iter().map(|place| place.start).max()?);
        let is_lacked = |hint: &&usize| {
            let place = self.nearest(**hint, anchor, &(0..self.length), &|_| true);
            place.is_none_or(|place| !sentences.contains(&self.sentence_at(place.start)))
        };
        let cost = (sentences.end() - sentences.start(), record.hints.iter().filter(is_lacked).count());
        let mut window = Window { places, span, cost };
        window.cost.1 += usize::from(record.wording.is_some_and(|usual| self.wording(&window) != usual));
        Some(window)
    }

    /// The places in `range` of that value of `record` which has the fewest.
    fn rarest(&self, record: &Wanted<'_>, range: &Range<usize>) -> &[Range<usize>] {
        let all = record.leaves.iter().map(|leaf| self.within(leaf.value, range));
        all.min_by_key(|places| places.len()).unwrap_or_default()
    }

    /// The cheapest window in `range`. Of equals it is the first from the offset `from` on, and then from the start.
    fn best_window(&self, record: &Wanted<'_>, range: &Range<usize>, from: usize, taken: &Taken) -> Option<Window> {
        let rarest = self.rarest(record, range);
        let (before, after) = rarest.split_at(rarest.partition_point(|place| place.start < from));
        let mut best: Option<Window> = None;
        for anchor in after.iter().chain(before).take(MOST_TRIED) {
            let Some(window) = self.window_at(record, anchor, range, taken) else { continue };
            if window.cost == (0, 0) {
                return Some(window);
            }
            if best.as_ref().is_none_or(|best| window.cost < best.cost) {
                best = Some(window);
            }
        }
        best
    }

    /// Where `record` starts at the latest, if it is to lie in `range`.
    fn latest_start(&self, record: &Wanted<'_>, range: &Range<usize>) -> Option<usize> {
        let mut uses = HashMap::<usize, usize>::new();
        let mut start = range.end;
        for leaf in &record.leaves {
            let used = uses.entry(leaf.value).or_default();
            start = start.min(self.within(leaf.value, range).iter().nth_back(*used)?.start);
            *used += 1;
        }
        Some(start)
    }

    /// A window for each record, each after the one before and with room for those that follow.
    fn in_order(&self, records: &[Wanted<'_>], range: &Range<usize>) -> Option<Vec<Option<Window>>> {
        let mut ends = vec![range.end; records.len()];
        for index in (1..records.len()).rev() {
            ends[index - 1] = self.latest_start(&records[index], &(range.start..ends[index]))?;
        }
        let mut from = range.start;
        let next = |(record, end): (&Wanted<'_>, usize)| {
            if record.leaves.is_empty() {
                return Some(None);
            }
            let window = self.best_window(record, &(from..end), from, &Taken::new())?;
            from = window.span.end;
            Some(Some(window))
        };
        records.iter().zip(ends).map(next).collect()
    }

    /// A window for each record that can have free places, for a list that is not in the order of the text.
    fn in_any_order(&self, records: &[Wanted<'_>], range: &Range<usize>) -> Vec<Option<Window>> {
        let mut taken = Taken::new();
        let mut from = range.start;
        let next = |record: &Wanted<'_>| {
            let window = self.best_window(record, range, from, &taken)?;
            taken.extend(record.leaves.iter().zip(&window.places).map(|(leaf, place)| (leaf.value, place.start)));
            from = window.span.end;
            Some(window)
        };
        records.iter().map(next).collect()
    }

    /// The first window in `range` whose leaves stand in the order of `layout`.
    fn laid_out(&self, record: &Wanted<'_>, layout: &[usize], range: &Range<usize>) -> Option<Window> {
        let mut places = vec![0..0; layout.len()];
        let mut from = range.start;
        for leaf in layout {
            places[*leaf] = self.within(record.leaves[*leaf].value, &(from..range.end)).first()?.clone();
            from = places[*leaf].end;
        }
        let span = places[*layout.first()?].start..from;
        let crossed = self.sentence_at(places[*layout.last()?].start) - self.sentence_at(span.start);
        Some(Window { places, span, cost: (crossed, 0) })
    }

    /// In `Ana paid 10, Bo paid 20`, the 10 is nearer to Bo than to Ana. So a record that is not laid out as most are
    /// gets their layout, if that is as compact as theirs.
    fn follow_usual_layout(&self, records: &[Wanted<'_>], windows: &mut [Option<Window>], range: &Range<usize>) {
        let mut counts = BTreeMap::<(Vec<usize>, usize), usize>::new();
        windows.iter().flatten().for_each(|window| *counts.entry((window.layout(), window.cost.0)).or_default() += 1);
        let Some(((layout, crossed), _)) = counts.into_iter().max_by_key(|(_, count)| *count) else { return };
        for index in 0..windows.len() {
            let is_odd = |window: &Window| window.places.len() == layout.len() && window.layout() != layout;
            if !windows[index].as_ref().is_some_and(is_odd) {
                continue;
            }
            let start = windows[..index].iter().flatten().next_back().map_or(range.start, |window| window.span.end);
            let end = windows[index + 1..].iter().flatten().next().map_or(range.end, |window| window.span.start);
            if let Some(usual) =
                self.laid_out(&records[index], &layout, &(start..end)).filter(|it| it.cost.0 <= crossed)
            {
                windows[index] = Some(usual);
            }
        }
    }

    /// The word that follows the first of a window's places, or else the sign.
    fn wording(&self, window: &Window) -> &str {
        const LONGEST_WORD: usize = 16;
        let end = window.places.iter().map(|place| place.end).min().unwrap_or(0);
        let after = self.text[end..self.text.floor_char_boundary(end + LONGEST_WORD)].trim_start_matches(' ');
        let length = after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len());
        &after[..after.ceil_char_boundary(length.max(1))]
    }

    /// Where most records read `Ana paid 10`, the windows that keep to such lines and pass over `Ana owes 10`.
    fn with_usual_wording(
        &self,
        records: &[Wanted<'_>],
        windows: &[Option<Window>],
        range: &Range<usize>,
    ) -> Option<Vec<Option<Window>>> {
        let mut counts = HashMap::<&str, usize>::new();
        windows.iter().flatten().for_each(|window| *counts.entry(self.wording(window)).or_default() += 1);
        let (usual, _) = counts.into_iter().find(|(_, count)| 2 * count > windows.len() && *count < windows.len())?;
        let worded: Vec<Wanted<'_>> =
            records.iter().map(|record| Wanted { wording: Some(usual), ..record.clone() }).collect();
        self.in_order(&worded, range)
    }

    fn windows(&self, records: &[Wanted<'_>], range: &Range<usize>) -> Vec<Option<Window>> {
        let cost = |windows: &[Option<Window>]| {
            let costs = windows.iter().flatten().map(|window| window.cost);
            let (crossed, lacked) = costs.fold((0, 0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
            (windows.iter().filter(|window| window.is_none()).count(), crossed, lacked)
        };
        let Some(mut ordered) = self.in_order(records, range) else { return self.in_any_order(records, range) };
        self.follow_usual_layout(records, &mut ordered, range);
        let is_tight = |windows: &[Option<Window>]| cost(windows).1 == 0;
        if is_tight(&ordered) && cost(&ordered).2 == 0 {
            let mut worded = self.with_usual_wording(records, &ordered, range).unwrap_or(ordered);
            self.follow_usual_layout(records, &mut worded, range);
            return worded;
        }
        let unordered = self.in_any_order(records, range);
        if is_tight(&unordered) && cost(&unordered) < cost(&ordered) { unordered } else { ordered }
    }

    fn place_list(&mut self, records: &[Record], range: Range<usize>) {
        let mut uses = HashMap::<usize, usize>::new();
        records.iter().flat_map(|record| &record.leaves).for_each(|leaf| *uses.entry(leaf.value).or_default() += 1);
        // A heading's date is in many records and stands once, so it tells nothing of where they are.
        let is_own = |leaf: &Leaf| uses[&leaf.value] <= self.within(leaf.value, &range).len();
        let wanted = |record| Wanted::of(record, &is_own);
        let wanted: Vec<Wanted<'_>> = records.iter().map(wanted).collect();
        let windows = self.windows(&wanted, &range);

        let mut next_starts = vec![range.end; records.len()];
        for index in (1..records.len()).rev() {
            next_starts[index - 1] = windows[index].as_ref().map_or(next_starts[index], |window| window.span.start);
        }
        let mut taken = Taken::new();
        let mut from = range.start;
        for (index, record) in records.iter().enumerate() {
            let window = windows[index].as_ref();
            let placed = window.map_or(&[][..], |_| &wanted[index].leaves);
            for (leaf, place) in placed.iter().zip(window.iter().flat_map(|window| &window.places)) {
                self.chosen[leaf.number] = place.clone();
            }
            let mut end = window.map_or(from, |window| window.span.end);
            for leaf in &record.leaves {
                if self.chosen[leaf.number].is_empty() {
                    self.chosen[leaf.number] = self.shared_place(leaf.value, window, from, &mut taken);
                    end = if window.is_none() { self.chosen[leaf.number].end } else { end };
                }
            }
            let room = if from < next_starts[index] { from..next_starts[index] } else { range.clone() };
            for list in &record.lists {
                // Items mostly follow what their record says of itself.
                let after = end.min(room.end)..room.end;
                let has_all = |range: &Range<usize>| {
                    list.iter().flat_map(|item| &item.leaves).all(|leaf| !self.within(leaf.value, range).is_empty())
                };
                let is_item = records.len() > 1;
                let room = [after, room.clone()].into_iter().skip(usize::from(!is_item)).find(has_all);
                self.place_list(list, room.unwrap_or(0..self.length));
            }
            from = end.max(self.end_of_lists(record));
        }
    }

    /// Where the last items of a record's lists end.
    fn end_of_lists(&self, record: &Record) -> usize {
        let last_items = record.lists.iter().filter_map(|list| list.last());
        last_items.flat_map(|item| &item.leaves).map(|leaf| self.chosen[leaf.number].end).max().unwrap_or(0)
    }

    /// A place for a value that has too few to go round: in the record's own sentence, or else the last before it.
    fn shared_place(&self, value: usize, window: Option<&Window>, from: usize, taken: &mut Taken) -> Range<usize> {
        let all = &self.places[value];
        let next = all.partition_point(|place| place.start < window.map_or(from, |window| window.span.start));
        let last_before = &all[next.saturating_sub(1)];
        let place = match window {
            Some(window) => {
                let is_inside =
                    |place: &&Range<usize>| self.sentence_at(place.start) <= self.sentence_at(window.span.end);
                all.get(next).filter(is_inside)
            }
            None => {
                let mut tried = all[next..].iter().chain(&all[..next]).take(MOST_PASSED);
                tried.find(|place| !taken.contains(&(value, place.start)))
            }
        };
        let place = place.unwrap_or(last_before).clone();
        taken.insert((value, place.start));
        place
    }
}

/// The leaves of a record that tell where it is.
#[derive(Clone)]
struct Wanted<'r> {
    leaves: Vec<Leaf>,
    hints: &'r [usize],
    /// The word that follows the first value of most records. It breaks ties too.
    wording: Option<&'r str>,
}

impl<'r> Wanted<'r> {
    fn of(record: &'r Record, is_own: &dyn Fn(&Leaf) -> bool) -> Wanted<'r> {
        Wanted { leaves: record.leaves.iter().copied().filter(is_own).collect(), hints: &record.hints, wording: None }
    }
}
