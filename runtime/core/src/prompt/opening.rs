//! The sentence that opens a prompt. Told to answer "in JSON", a small model writes an object whatever the type is,
//! so a scalar or a list is asked for as what it is.

use super::form::{At, Form, each, same};
use super::layout::Layout;

impl<'a> Layout<'a, '_> {
    /// Writes the opening. True if that tells the whole type, so that no template need follow.
    pub const fn opening(&mut self, root: At<'a>) -> bool {
        let root = self.bare(root);
        let word = self.word(root);
        let item = if let Form::List(item) = root.form { self.word(root.with(item)) } else { "" };
        let parts = match root.form {
            _ if same(word, "boolean") => ["only true or false", "", ""],
            _ if same(word, "string") => ["only the text", "", ""],
            _ if !word.is_empty() => ["only the ", word, ""],
            _ if !item.is_empty() => ["only a JSON list of ", item, "s"],
            Form::Union(arms, _) if self.are_names(root, arms) => ["only one of ", "", ""],
            _ => {
                self.writer.text("Answer in JSON of this form, with real values in place of the types:\n");
                return false;
            }
        };
        self.writer.text("Answer with ");
        each!(part in parts.as_slice() => self.writer.text(part));
        !word.is_empty() || !item.is_empty()
    }

    /// A model that is not told how to say "there is none" makes a value up.
    pub const fn closing(&mut self, root: At<'a>) {
        if matches!(root.bare().form, Form::Nullable(_)) {
            self.writer.text("\nIf the text does not give it, answer only null.");
        }
    }

    /// The name of a plain scalar's type, and nothing for any other.
    const fn word(&self, at: At<'a>) -> &'a str {
        match *self.bare(at).form {
            Form::Integer(..) => "integer",
            Form::Word(word) if same(word, "string") || same(word, "number") || same(word, "boolean") => word,
            _ => "",
        }
    }

    const fn are_names(&self, at: At<'a>, arms: &'a [Form<'a>]) -> bool {
        each!(arm in arms => if !matches!(self.bare(at.with(arm)).form, Form::Tag(..)) {
            return false;
        });
        true
    }
}
