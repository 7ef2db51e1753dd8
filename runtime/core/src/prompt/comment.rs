//! The comment after a value in a prompt: descriptions, then constraints, then examples.

use super::form::{At, Form, Member, Note, Role, each, same};
use super::layout::{Comment, Layout, alternatives, arm_of};

#[derive(Clone, Copy)]
enum Part {
    Description,
    Pattern,
    Rule,
    Quoted,
    Example,
}

/// The two ends of a range, as text. An absent end is empty.
type Ends<'a> = (&'a str, &'a str);

impl<'a> Layout<'a, '_> {
    pub(super) const fn write_comment(&mut self, comment: Comment<'a>) {
        self.said = false;
        if comment.optional {
            self.say("optional");
        }
        if let Some(choice) = comment.alternative {
            return self.flattened_descriptions(comment.on, choice, false);
        }
        let mut at = self.write_notes(comment.on, "");
        let mut level = 0;
        while let (Form::List(item), true) = (*at.form, level < 8) {
            at = self.write_notes(at.with(item), "each: ");
            level += 1;
        }
    }

    pub(super) const fn says_anything(&mut self, comment: Comment<'a>) -> bool {
        let length = self.writer.length;
        self.write_comment(comment);
        self.writer.length = length;
        self.said
    }

    pub(super) const fn has_notes(&self, mut at: At<'a>) -> bool {
        while let Some(inner) = at.inner() {
            if let Form::Noted(notes, _) = *at.form {
                each!(note in notes => if !matches!(note, Note::Check(_) | Note::Variant(_)) {
                    return true;
                });
            }
            at = inner;
        }
        false
    }

    /// About how many bytes a scalar or a row of them takes, with its comment.
    pub(super) const fn weight(&self, mut at: At<'a>) -> usize {
        let mut weight = 0;
        while let Some(inner) = if let Form::Nullable(form) = *at.form { Some(at.with(form)) } else { at.inner() } {
            if let Form::Noted(notes, _) = *at.form {
                each!(note in notes => if let Note::Description(text) | Note::Pattern(text) | Note::Example(text) = note {
                    weight += text.len();
                });
            }
            at = inner;
        }
        match *at.form {
            Form::Union(arms, _) => each!(arm in arms => weight += self.weight(at.with(arm))),
            Form::Tag(text, _) | Form::Word(text) => weight += text.len() + 5,
            _ => {}
        }
        weight
    }

    const fn say(&mut self, text: &str) {
        self.writer.text(if !self.said {
            " // "
        } else if self.writer.after_sentence {
            " "
        } else {
            "; "
        });
        self.writer.text(text);
        self.said = true;
    }

    const fn next_link(&self, at: At<'a>) -> Option<At<'a>> {
        if let Form::Nullable(form) = *at.form { Some(at.with(form)) } else { self.inner(at) }
    }

    /// Writes all that is said of one value, and gives the form behind the notes.
    const fn write_notes(&mut self, start: At<'a>, lead: &str) -> At<'a> {
        let mut at = start;
        let mut range = ("", "");
        let mut length = ("", "");
        while let Some(next) = self.next_link(at) {
            if let Form::Noted(notes, _) = *at.form {
                each!(note in notes => match *note {
                    Note::Min(end) if range.0.is_empty() => range.0 = end,
                    Note::Max(end) if range.1.is_empty() => range.1 = end,
                    Note::MinLength(end) if length.0.is_empty() && !same(end, "0") => length.0 = end,
                    Note::MaxLength(end) if length.1.is_empty() => length.1 = end,
                    _ => {}
                });
            }
            at = next;
        }
        self.write_part(start, Part::Description, lead);
        if matches!(at.form, Form::Object(..)) && alternatives(at) == 1 {
            self.flattened_descriptions(at, 0, false);
        }
        if let Form::Integer(lowest, highest) = *at.form {
            range.1 = if same(range.1, highest) { "" } else { range.1 };
            if range.0.is_empty() || same(range.0, lowest) {
                range.0 = if same(lowest, "0") && !range.1.is_empty() { "0" } else { "" };
            }
        }
        self.write_range(range, lead, "");
        let unit = match at.core().form {
            Form::List(_) => " item",
            Form::Map(..) | Form::Object(..) => " key",
            _ => " character",
        };
        self.write_range(length, lead, unit);
        each!(part in &[Part::Pattern, Part::Rule, Part::Quoted, Part::Example] as &[Part] => self.write_part(start, *part, lead));
        at
    }

    const fn write_part(&mut self, mut at: At<'a>, part: Part, lead: &str) {
        let takes_null = matches!(at.bare().form, Form::Nullable(_));
        while let Some(next) = self.next_link(at) {
            if let Form::Noted(notes, _) = *at.form {
                each!(note in notes => {
                    let (words, text) = match (part, *note) {
                        (Part::Description, Note::Description(text)) | (Part::Rule, Note::Rule(text)) => ("", text),
                        (Part::Pattern, Note::Pattern(text)) => ("matches ", text),
                        (Part::Quoted, Note::Quoted) if takes_null => ("", "copied from the text, or null if it is not there"),
                        (Part::Quoted, Note::Quoted) => ("", "copied from the text"),
                        (Part::Example, Note::Example(text)) => ("such as ", text),
                        _ => continue,
                    };
                    self.say(lead);
                    self.writer.text(words);
                    if matches!(part, Part::Description) { self.writer.description(text) } else { self.writer.one_line(text) }
                });
            }
            at = next;
        }
    }

    const fn write_range(&mut self, (min, max): Ends<'a>, lead: &str, unit: &str) {
        let words = match (min.is_empty(), max.is_empty()) {
            (true, true) => return,
            (false, true) => ["at least ", "", min],
            (true, false) => ["at most ", "", max],
            _ if same(min, max) => ["exactly ", "", max],
            _ => [min, " to ", max],
        };
        self.say(lead);
        each!(word in &words as &[&str] => self.writer.text(word));
        self.writer.text(unit);
        if !unit.is_empty() && !same(words[2], "1") {
            self.writer.text("s");
        }
    }

    /// The descriptions of the structs and variants that are flattened into one alternative of an object.
    const fn flattened_descriptions(&mut self, start: At<'a>, mut choice: usize, own: bool) {
        let mut at = start;
        let bare = start.bare();
        while let (Some(next), true) = (at.inner(), own && alternatives(bare) == 1) {
            if let Form::Noted(notes, _) = *at.form {
                each!(note in notes => if let Note::Description(text) = note {
                    self.say("");
                    self.writer.description(text);
                });
            }
            at = next;
        }
        match *bare.form {
            Form::Object(members, _) => each!(Member(_, _, role, form) in members => {
                if matches!(role, Role::Flattened | Role::Content) {
                    let count = alternatives(bare.with(form));
                    self.flattened_descriptions(bare.with(form), choice % count, true);
                    choice /= count;
                }
            }),
            Form::Union(arms, _) => {
                let (arm, choice) = arm_of(bare, arms, choice);
                self.flattened_descriptions(arm, choice, true);
            }
            Form::Nullable(form) if choice < alternatives(bare.with(form)) => {
                self.flattened_descriptions(bare.with(form), choice, true);
            }
            _ => {}
        }
    }
}
