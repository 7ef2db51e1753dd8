//! The part of a growing tape that can still change. What has been reported is left out of it, so that fitting it
//! again after each chunk costs no more as the answer grows.

use std::ops::Range;

use crate::syntax::{Flags, Frontier, Node, Sort, Tape};

/// A window with more nodes than this is narrowed.
const MOST_NODES: usize = 48;
/// So is one with more bytes of strings.
const MOST_BYTES: usize = 1024;
/// How much of a growing string stays, since what follows can still change how its escapes are read.
const STRING_MARGIN: usize = 64;
/// How many members of an object stay if they are small, since they may be a union's tag or a call's name.
const HEAD_MEMBERS: usize = 6;
const LONGEST_SMALL: usize = 48;
/// No tuple has more items. Leaving some out of one would move the others to other places.
const LONGEST_TUPLE: usize = 32;

/// What is left out. Positions count through the finished items of a row, and then through the open candidate.
#[derive(Default)]
pub(super) struct Window {
    /// Runs of finished items or members, in their order.
    skips: Vec<Range<usize>>,
    /// The start of the growing string, and from where it is kept.
    string: Option<(u32, u32)>,
    /// What was left out of that string had shown it to be raw.
    is_raw: bool,
}

/// A tape that was copied through a window. Every container has its size.
#[derive(Default)]
pub(super) struct Seen {
    pub tape: Tape,
    /// The position that each node came from.
    origins: Vec<usize>,
    /// The starts of the containers, and of the string, that lack something.
    pub shortened: Vec<u32>,
    /// The start of the growing string, and of what there is of it here.
    pub string: Option<(u32, u32)>,
}

impl Window {
    /// Where the text of the growing string that starts at `start` is kept from.
    pub fn string_from(&self, start: usize) -> usize {
        self.string.filter(|(own, _)| *own as usize == start).map_or(start, |(_, from)| from as usize)
    }

    /// Copies `finished`, and then what the reader has of the open candidate.
    pub fn look(&self, finished: Option<&Tape>, open: Option<Frontier<'_>>) -> Seen {
        let first: &[Node] = finished.map_or(&[], |tape| &tape.nodes);
        let second: &[Node] = open.as_ref().map_or(&[], |open| open.nodes);
        let is_open = |at: usize, node: Node| {
            node.is_open()
                || open.as_ref().is_some_and(|open| at >= first.len() && open.containers.contains(&(at - first.len())))
        };
        let mut seen = Seen::default();
        finished
            .into_iter()
            .chain(open.as_ref().map(|open| open.tape))
            .for_each(|tape| seen.tape.append(tape.without_nodes()));
        // The containers around the next node: each one's place in the copy, and its end unless it is open.
        let mut around = Vec::<(usize, Option<usize>)>::new();
        let mut skips = self.skips.iter().peekable();
        let mut at = 0;
        let length = first.len() + second.len();
        while at < length {
            while let Some((copy, _)) = around.pop_if(|(_, end)| end.is_some_and(|end| end <= at)) {
                seen.tape.close(copy, seen.tape.nodes[copy].end as usize);
            }
            if let Some(skip) = skips.next_if(|skip| skip.start == at) {
                seen.shortened.extend(around.last().map(|(copy, _)| seen.tape.nodes[*copy].start));
                at = skip.end;
                continue;
            }
            let node = if at < first.len() { first[at] } else { second[at - first.len()] };
            if node.is_container() {
                around.push((seen.tape.nodes.len(), (!is_open(at, node)).then(|| at + node.size())));
            }
            seen.tape.nodes.push(node);
            seen.origins.push(at);
            at += 1;
        }
        while let Some((copy, _)) = around.pop_if(|(_, end)| end.is_some()) {
            seen.tape.close(copy, seen.tape.nodes[copy].end as usize);
        }
        if let Some((start, mut node)) = open.and_then(|open| open.string) {
            if self.string_from(start as usize) > start as usize {
                node.flag(if self.is_raw { Flags::RAW } else { 0 });
                seen.shortened.push(node.start);
            }
            seen.string = Some((start, node.start));
            seen.tape.nodes.push(node);
            seen.origins.push(length);
        }
        around.into_iter().for_each(|(copy, _)| seen.tape.close_for_now(copy));
        seen
    }

    /// Leaves out what is finished of `seen`, if that has grown large. True if the window has changed.
    pub fn narrow(&mut self, seen: &Seen, text: &str, has_tuples: &dyn Fn() -> bool) -> bool {
        let nodes = &seen.tape.nodes;
        let bytes: usize = nodes.iter().filter(|node| !node.is_container()).map(|node| node.span().range().len()).sum();
        if nodes.len() <= MOST_NODES && bytes <= MOST_BYTES {
            return false;
        }
        let before = (self.skips.clone(), self.string);
        // Down the last children, which are the ones that can still change.
        let mut at = 0;
        while nodes[at].is_container() && nodes[at].size() > 1 {
            let children: Vec<usize> = seen.tape.children(at).collect();
            let kept = children.len().saturating_sub(if nodes[at].sort() == Sort::Object { 2 } else { 1 });
            let is_tuple =
                || children.len() <= LONGEST_TUPLE && !seen.shortened.contains(&nodes[at].start) && has_tuples();
            match nodes[at].sort() {
                Sort::List if !is_tuple() => self.skip(seen.origins[children[0]]..seen.origins[children[kept]]),
                Sort::Object => self.skip_members(seen, &children[..=kept]),
                _ => {}
            }
            at = children[children.len() - 1];
        }
        if let Some((start, from)) = seen.string {
            let end =
                text.floor_char_boundary((nodes[at].end as usize).saturating_sub(STRING_MARGIN)).max(from as usize);
            self.is_raw = nodes[at].has(Flags::RAW);
            self.string = Some((start, safe_cut(text, from as usize, end) as u32)).filter(|(start, from)| from > start);
        }
        before != (self.skips.clone(), self.string)
    }

    /// `children` are the keys and values of an object, up to the key of its last member.
    fn skip_members(&mut self, seen: &Seen, children: &[usize]) {
        let is_small = |at: usize| {
            !seen.tape.nodes[at].is_container() && seen.tape.nodes[at].span().range().len() <= LONGEST_SMALL
        };
        for (index, member) in children.windows(3).step_by(2).enumerate() {
            if index >= HEAD_MEMBERS || !is_small(member[1]) {
                self.skip(seen.origins[member[0]]..seen.origins[member[2]]);
            }
        }
    }

    fn skip(&mut self, mut new: Range<usize>) {
        if new.is_empty() {
            return;
        }
        let touched = self.skips.partition_point(|old| old.end < new.start)
            ..self.skips.partition_point(|old| old.start <= new.end);
        for old in &self.skips[touched.clone()] {
            new = new.start.min(old.start)..new.end.max(old.end);
        }
        self.skips.splice(touched, [new]);
    }
}

/// The last place from `from` to `end` at which a string can be parted without parting an escape.
fn safe_cut(text: &str, from: usize, end: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = from;
    let mut safe = from;
    while at <= end {
        // Neither between the halves of a surrogate pair.
        let is_low_half = matches!(bytes[at..], [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..]);
        if text.is_char_boundary(at) && !is_low_half {
            safe = at;
        }
        at += match bytes[at..] {
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_that_touch_or_overlap_are_one() {
        let mut window = Window::default();
        [5..7, 20..22, 7..9, 3..8].into_iter().for_each(|skip| window.skip(skip));
        assert_eq!(window.skips, [3..9, 20..22]);
    }

    #[test]
    fn no_cut_parts_an_escape() {
        let text = r"a\n\ud83d\ude00é!";
        assert_eq!([2, 8, 9, 16].map(|end| safe_cut(text, 0, end)), [1, 3, 3, 15]);
    }
}
