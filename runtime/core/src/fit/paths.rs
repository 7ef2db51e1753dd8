//! Works out the path of each repair, after the fact and only when asked.

use super::{Value, View};
use crate::report::{Note, Notes, Repair, RepairKind, push_index, push_key};
use crate::sorting::sort_by_key;

impl View<'_> {
    /// The notes in the order of the reply, each with the path of the value that it stands in.
    pub fn repairs(self, notes: &Notes) -> Vec<Repair> {
        let mut notes = notes.list.clone();
        let mut repairs = Vec::new();
        sort_by_key(&mut notes, |note| (note.span.start, std::cmp::Reverse(note.span.end)));
        let mut found =
            |note: Note, path: String| repairs.push(Repair::new(note.kind, path, note.span.range_in(self.reply)));
        match self.fitted.items.is_empty() {
            true => notes.iter().for_each(|note| found(*note, String::new())),
            false => self.place_within(0, &notes, &mut String::new(), &mut found),
        }
        repairs
    }

    fn place_within(self, at: usize, notes: &[Note], path: &mut String, found: &mut dyn FnMut(Note, String)) {
        let items = &self.fitted.items;
        let is_map = matches!(items[at].value, Value::Map(..));
        let mut members = self.fitted.children(at).step_by(1 + usize::from(is_map)).enumerate().peekable();
        let mut current = None;
        let mut rest = notes;
        while let Some(note) = rest.first() {
            // A string starts after its quote, and a note on it before.
            let reach = note.span.start
                + u32::from(note.kind == RepairKind::QuoteStyle)
                    * 5.min(note.span.end - note.span.start).saturating_sub(1);
            while let Some(member) = members.next_if(|(_, member)| items[*member].at <= reach) {
                current = Some(member);
            }
            let value = current.map(|(index, member)| (index, member, member + usize::from(is_map)));
            let end = value.map_or(0, |(_, _, value)| {
                if let Value::List(_, end) | Value::Map(_, end) = items[value].value { end } else { 0 }
            });
            // A value that was dropped has left a null behind, or nothing.
            let is_gone = note.kind == RepairKind::Unquoted
                && current.is_none_or(|(_, member)| items[member].at < note.span.start);
            let is_between = is_gone
                || matches!(
                    note.kind,
                    RepairKind::UnknownKey
                        | RepairKind::SkippedItem
                        | RepairKind::RepeatedKey
                        | RepairKind::Comma
                        | RepairKind::Closers
                );
            let is_whole = note.span.start <= items[at].at
                && note.kind != RepairKind::KeySpelling
                && (note.span.end > items[at].at + 1 || !is_map);
            let is_outside =
                matches!(items[at].value, Value::List(_, end) | Value::Map(_, end) if note.span.start >= end);
            let length = path.len();
            let inside = value.filter(|_| !is_whole && !is_outside && (!is_between || note.span.start < end));
            match inside {
                Some((_, key, _)) if is_map => push_key(path, self.text(key)),
                Some((index, ..)) => push_index(path, index),
                None if (note.kind == RepairKind::UnknownKey || (is_gone && is_map)) && !is_whole => {
                    push_key(path, &self.reply[note.span.range_in(self.reply)])
                }
                None => {}
            }
            let within = rest.partition_point(|note| note.span.start < end).max(1);
            match inside.filter(|_| note.span.start < end) {
                Some((_, _, value)) => {
                    self.place_within(value, &rest[..within], path, found);
                    rest = &rest[within..];
                }
                None => {
                    found(*note, path.clone());
                    rest = &rest[1..];
                }
            }
            path.truncate(length);
        }
    }
}
