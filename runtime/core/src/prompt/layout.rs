//! Lays a [`Form`] out as prompt text. The same `const fn`s run at compile time and at run time.
//!
//! Small models do best with one template, so a type is written in place. Only one that is used twice, inside
//! itself or very deep gets a name and a declaration below.

use super::const_writer::ConstWriter;
use super::form::{At, Form, Member, Role, before, each, id_of, same};

/// Below this many levels a named type is declared apart, which also bounds the recursion here.
const DEEPEST: usize = 20;

/// A scalar or an enum is written in each of its places, until its repeats take this many bytes.
const MOST_REPEATED: usize = 400;

/// The end of a chain of entries.
const NO_ENTRY: usize = usize::MAX;

/// A named type that was met.
///
/// The entries are also two hash tables, by id and by name, since a `const fn` has no `HashMap`.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    name: &'a str,
    id: u64,
    body: At<'a>,
    uses: usize,
    apart: bool,
    by_id: Chain,
    by_name: Chain,
}

#[derive(Clone, Copy)]
struct Chain {
    /// The last entry whose hash leads to this place.
    last: usize,
    /// The entry before this one with the same hash.
    earlier: usize,
}

impl Entry<'_> {
    pub const UNUSED: Entry<'static> = {
        let chain = Chain { last: NO_ENTRY, earlier: NO_ENTRY };
        Entry { name: "", id: 0, body: At::root(&Form::Other), uses: 0, apart: false, by_id: chain, by_name: chain }
    };
}

/// The comment that the current line will end with.
#[derive(Clone, Copy)]
pub(super) struct Comment<'a> {
    pub on: At<'a>,
    pub optional: bool,
    /// For an object: the alternative whose flattened types are described too.
    pub alternative: Option<usize>,
}

pub(super) struct Layout<'a, 'b> {
    pub writer: ConstWriter<'b>,
    entries: &'b mut [Entry<'a>],
    met: usize,
    /// The first pass only counts uses, breadth first, so that each type is met where it has most depth left.
    counting: bool,
    depth: usize,
    indent: usize,
    comment: Option<Comment<'a>>,
    /// Whether the comment now being written has a part already.
    pub said: bool,
    /// Whether the open object has a member already.
    has_member: bool,
    /// Whether the open union has an arm already.
    has_arm: bool,
}

/// Writes the prompt for `root` into `buffer` if it fits, and gives its length.
pub(crate) const fn lay_out<'a>(root: At<'a>, entries: &mut [Entry<'a>], buffer: &mut [u8]) -> usize {
    let mut layout = Layout {
        writer: ConstWriter::new(buffer),
        entries,
        met: 0,
        counting: true,
        depth: 0,
        indent: 0,
        comment: None,
        said: false,
        has_member: false,
        has_arm: false,
    };
    layout.value(root);
    let mut index = 0;
    while index < layout.met {
        layout.value(layout.entries[index].body);
        index += 1;
    }
    while index > 0 {
        index -= 1;
        let Entry { uses, body, .. } = layout.entries[index];
        layout.entries[index].apart =
            uses > 1 && (!layout.is_short(body) || layout.weight(body) * (uses - 1) > MOST_REPEATED);
    }
    layout.counting = false;
    layout.writer.length = 0;
    layout.comment = None;
    if layout.opening(root) {
        layout.write_comment(Comment { on: root, optional: false, alternative: None });
    } else if layout.is_apart(root) {
        index = 1;
        layout.declare(0);
    } else {
        layout.noted(root, false);
    }
    while index < layout.met {
        if layout.entries[index].apart {
            layout.line();
            layout.declare(index);
        }
        index += 1;
    }
    layout.end_comment();
    layout.closing(root);
    layout.writer.length
}

/// How many objects a form stands for once the enums flattened into it are multiplied out.
pub(super) const fn alternatives(at: At) -> usize {
    let at = at.bare();
    let mut count = 1;
    match *at.form {
        Form::Object(members, _) => each!(Member(_, _, role, form) in members => {
            if matches!(role, Role::Flattened | Role::Content) {
                count *= alternatives(at.with(form));
            }
        }),
        Form::Union(arms, _) => {
            count = 0;
            each!(arm in arms => count += alternatives(at.with(arm)));
        }
        Form::Nullable(form) => {
            count = alternatives(at.with(form));
            count += (count > 1) as usize;
        }
        Form::TooDeep(_) => too_deep(),
        _ => {}
    }
    count
}

/// The arm of a union that holds alternative `choice`, and the choice that is left within it.
pub(super) const fn arm_of<'a>(at: At<'a>, arms: &'a [Form<'a>], mut choice: usize) -> (At<'a>, usize) {
    each!(arm in arms => {
        let count = alternatives(at.with(arm));
        if choice < count {
            return (at.with(arm), choice);
        }
        choice -= count;
    });
    (at.with(&Form::Word("null")), 0)
}

const fn too_deep() -> ! {
    panic!("the types are nested too deeply for `PROMPT`, which reaches 32 levels; use `llm_prompt()`")
}

impl<'a> Layout<'a, '_> {
    const fn find(&self, at: At<'a>) -> Option<usize> {
        let id = match *at.form {
            Form::Named(named) if !named.name.is_empty() => named.id,
            Form::TooDeep(id) => id,
            _ => return None,
        };
        let mut index = self.entries[self.place_of(id)].by_id.last;
        while index != NO_ENTRY {
            if self.entries[index].id == id {
                return Some(index);
            }
            index = self.entries[index].by_id.earlier;
        }
        None
    }

    const fn place_of(&self, hash: u64) -> usize {
        (hash % self.entries.len() as u64) as usize
    }

    const fn add_entry(&mut self, name: &'a str, id: u64, body: At<'a>) {
        let new = self.met;
        let id_place = self.place_of(id);
        let name_place = self.place_of(id_of(name));
        self.entries[new] = Entry { name, id, body, uses: 1, ..self.entries[new] };
        self.entries[new].by_id.earlier = std::mem::replace(&mut self.entries[id_place].by_id.last, new);
        self.entries[new].by_name.earlier = std::mem::replace(&mut self.entries[name_place].by_name.last, new);
        self.met += 1;
    }

    /// One step past a slot, a note, or the name of a type that is written in place.
    pub const fn inner(&self, at: At<'a>) -> Option<At<'a>> {
        match self.find(at) {
            Some(index) if self.entries[index].apart => None,
            Some(index) => Some(self.entries[index].body),
            None => at.inner(),
        }
    }

    pub const fn bare(&self, mut at: At<'a>) -> At<'a> {
        while let Some(inner) = self.inner(at) {
            at = inner;
        }
        at
    }

    const fn is_apart(&self, mut at: At<'a>) -> bool {
        while let Form::Slot(index) = *at.form {
            at = at.with(&at.slots[index]);
        }
        self.met > 0 && self.entries[0].apart && matches!(self.find(at), Some(0))
    }

    const fn is_short(&self, at: At<'a>) -> bool {
        let at = at.core();
        match *at.form {
            Form::Union(arms, _) => {
                each!(arm in arms => if self.has_notes(at.with(arm)) || !self.is_short(at.with(arm)) {
                    return false;
                });
                true
            }
            Form::List(_) | Form::Tuple(_) | Form::Map(..) | Form::Object(..) | Form::TooDeep(_) => false,
            _ => true,
        }
    }

    const fn name(&mut self, index: usize) {
        let mut namesakes = 0;
        let mut earlier = self.entries[index].by_name.earlier;
        while earlier != NO_ENTRY {
            namesakes +=
                (self.entries[earlier].apart && same(self.entries[earlier].name, self.entries[index].name)) as usize;
            earlier = self.entries[earlier].by_name.earlier;
        }
        self.writer.one_line(self.entries[index].name);
        if namesakes > 0 {
            self.writer.text("_");
            self.writer.number(namesakes + 1);
        }
    }

    const fn declare(&mut self, index: usize) {
        self.name(index);
        self.writer.text(" = ");
        self.noted(self.entries[index].body, false);
    }

    const fn end_comment(&mut self) {
        if let Some(comment) = self.comment.take() {
            self.write_comment(comment);
        }
    }

    const fn line(&mut self) {
        self.end_comment();
        self.writer.text("\n");
        let mut level = 0;
        while level < self.indent {
            self.writer.text("  ");
            level += 1;
        }
    }

    const fn noted(&mut self, at: At<'a>, optional: bool) {
        if !self.counting {
            let core = self.bare(at);
            let optional = optional && !matches!(core.form, Form::Nullable(_) | Form::Word(_) if is_open(core));
            let comment = Comment { on: at, optional, alternative: None };
            if self.says_anything(comment) {
                self.comment = Some(comment);
            }
        }
        self.value(at);
    }

    /// Starts an arm of a union or an item of a tuple, on a new line where two comments would meet.
    const fn separate(&mut self, first: bool, sign: &str, comment: Comment<'a>, follows_comment: bool) -> bool {
        let commented = !self.counting && self.says_anything(comment);
        let comma = sign.len() == 1;
        if comma && !first {
            self.writer.text(sign);
        }
        if self.comment.is_some() && (commented || follows_comment) {
            self.indent += 1;
            self.line();
            self.indent -= 1;
        } else if !first {
            self.writer.text(" ");
        }
        if !comma && !first {
            self.writer.text(sign);
        }
        if commented {
            self.comment = Some(comment);
        }
        commented
    }

    const fn value(&mut self, mut at: At<'a>) {
        loop {
            let known = self.find(at);
            match (*at.form, known) {
                (_, Some(index)) if self.counting => return self.entries[index].uses += 1,
                (_, Some(index)) if self.entries[index].apart || self.depth > DEEPEST => {
                    self.entries[index].apart = true;
                    return self.name(index);
                }
                (Form::Named(named), None) if !named.name.is_empty() => {
                    assert!(self.met < self.entries.len(), "too many types for `PROMPT`; use `llm_prompt()`");
                    let Some(body) = at.inner() else { return };
                    return self.add_entry(named.name, named.id, body);
                }
                (Form::TooDeep(_), None) => too_deep(),
                _ => {}
            }
            let Some(inner) = self.inner(at) else { break };
            at = inner;
        }
        self.depth += 1;
        match *at.form {
            Form::Word(word) | Form::Foreign(word) => self.writer.text(word),
            Form::Integer(..) => self.writer.text("integer"),
            Form::Tag(text, _) => self.writer.quoted(text),
            Form::Other => self.writer.text("string"),
            Form::List(item) => {
                self.writer.text("[");
                self.value(at.with(item));
                self.writer.text("]");
            }
            Form::Tuple(items) => {
                self.writer.text("[");
                let mut first = true;
                let mut commented = false;
                each!(item in items => {
                    let comment = Comment { on: at.with(item), optional: false, alternative: None };
                    commented = self.separate(first, ",", comment, commented);
                    self.value(at.with(item));
                    first = false;
                });
                self.writer.text("]");
            }
            Form::Nullable(form) => {
                self.value(at.with(form));
                if !is_open(self.bare(at.with(form))) {
                    self.writer.text(" | null");
                }
            }
            Form::Map(..) => self.object(at, 0),
            Form::Object(..) if alternatives(at) == 1 => self.object(at, 0),
            _ => {
                let outer = self.has_arm;
                self.has_arm = false;
                self.arms(at, false);
                self.has_arm = outer;
            }
        }
        self.depth -= 1;
    }

    /// Writes the arms of a union, and those of the unnamed unions in it, as one row.
    const fn arms(&mut self, at: At<'a>, mut commented: bool) -> bool {
        let mut unnamed = at;
        while let (Form::Slot(_) | Form::Noted(..), Some(inner)) = (*unnamed.form, unnamed.inner()) {
            unnamed = inner;
        }
        match *unnamed.form {
            Form::Union(arms, _) => each!(arm in arms => commented = self.arms(unnamed.with(arm), commented)),
            Form::Object(..) if alternatives(unnamed) != 1 => {
                let mut choice = 0;
                while choice < alternatives(unnamed) {
                    let comment = Comment { on: unnamed, optional: false, alternative: Some(choice) };
                    commented = self.separate(!self.has_arm, "| ", comment, commented);
                    self.object(unnamed, choice);
                    self.has_arm = true;
                    choice += 1;
                }
            }
            _ => {
                commented = self.separate(
                    !self.has_arm,
                    "| ",
                    Comment { on: at, optional: false, alternative: None },
                    commented,
                );
                self.value(at);
                self.has_arm = true;
            }
        }
        commented
    }

    const fn object(&mut self, at: At<'a>, choice: usize) {
        let outer = self.has_member;
        self.writer.text("{");
        self.has_member = false;
        self.indent += 1;
        self.members(at, choice, false, false);
        self.members(at, choice, false, true);
        self.indent -= 1;
        if self.has_member {
            self.line();
        }
        self.writer.text("}");
        self.has_member = outer;
    }

    const fn start_member(&mut self) {
        if self.has_member {
            self.writer.text(",");
        }
        self.has_member = true;
        self.line();
    }

    const fn member(&mut self, key: &str, value: At<'a>, optional: bool) {
        self.start_member();
        self.writer.quoted(key);
        self.writer.text(": ");
        self.noted(value, optional);
    }

    /// Writes the members with fixed keys or, with `free_keys`, those that stand for any key.
    const fn members(&mut self, at: At<'a>, mut choice: usize, optional: bool, free_keys: bool) {
        let at = at.bare();
        match *at.form {
            Form::Object(members, _) => each!(Member(key, _, role, form) in members => match role {
                Role::Flattened | Role::Content => {
                    let count = alternatives(at.with(form));
                    self.members(at.with(form), choice % count, optional, free_keys);
                    choice /= count;
                }
                _ if free_keys => {}
                _ => self.member(key, at.with(form), optional || matches!(role, Role::Optional)),
            }),
            Form::Union(arms, _) => {
                let (arm, choice) = arm_of(at, arms, choice);
                self.members(arm, choice, optional, free_keys);
            }
            Form::Nullable(form) if choice < alternatives(at.with(form)) => {
                self.members(at.with(form), choice, alternatives(at) == 1, free_keys);
            }
            Form::Tag(key, _) if !free_keys => self.member(key, at.with(&Form::Word("null")), optional),
            Form::Map(key, value) => self.entries_of(at.with(key), at.with(value), free_keys),
            Form::Foreign(name) if free_keys => {
                self.start_member();
                self.writer.text("the members of ");
                self.writer.text(name);
            }
            _ => {}
        }
    }

    /// A map whose keys are a plain enum is an object of optional members, sorted as schemars sorts them.
    const fn entries_of(&mut self, key: At<'a>, value: At<'a>, free_keys: bool) {
        let key = key.core();
        let mut last = None;
        let arms = match key.form {
            Form::Union(arms, _) => *arms,
            other => std::slice::from_ref(other),
        };
        each!(arm in arms => if !matches!(arm, Form::Tag(..)) {
            if free_keys {
                self.member(if matches!(key.form, Form::Integer(..)) { "<integer>" } else { "<key>" }, value, false);
            }
            return;
        });
        if free_keys {
            return;
        }
        loop {
            let mut next: Option<&str> = None;
            each!(arm in arms => if let Form::Tag(name, _) = arm {
                let written = matches!(last, Some(last) if !before(last, name));
                if !written && !matches!(next, Some(next) if before(next, name)) {
                    next = Some(name);
                }
            });
            let Some(name) = next else { return };
            self.member(name, value, true);
            last = next;
        }
    }
}

/// Whether null is among a form's values already.
const fn is_open(at: At) -> bool {
    match *at.form {
        Form::Word(word) => same(word, "any") || same(word, "null"),
        Form::Nullable(_) => true,
        _ => false,
    }
}
