//! Matches a pattern by following all its ways at once, a character at a time.
//!
//! A look-around is a machine of its own. One scan, backwards for a look-ahead, tells at which places it holds.

use std::collections::HashMap;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::dialect::AROUND;

/// Each step names the one that follows it.
#[derive(Clone, Copy, Debug)]
enum Instruction {
    Char(char, usize),
    Class(usize, usize),
    Either(usize, usize),
    Look(Look, usize),
    Around(usize, usize),
    Done,
}

#[derive(Debug, Default)]
pub(super) struct Machine {
    steps: Vec<Instruction>,
    start: usize,
    classes: Vec<Vec<(char, char)>>,
    /// Each must match, or must not.
    arounds: Vec<(Machine, bool)>,
    backwards: bool,
}

struct Builder<'r> {
    machine: Machine,
    /// The classes and look-arounds that are built, so that their repeats share them.
    built: HashMap<*const Hir, usize>,
    room: &'r mut usize,
}

impl Builder<'_> {
    fn build(tree: &Hir, backwards: bool, room: &mut usize) -> Option<Machine> {
        let mut builder = Builder { machine: Machine { backwards, ..Machine::default() }, built: HashMap::new(), room };
        let done = builder.add(Instruction::Done)?;
        builder.machine.start = builder.before(tree, done)?;
        Some(builder.machine)
    }

    fn spend(&mut self, amount: usize) -> Option<()> {
        *self.room = self.room.checked_sub(amount)?;
        Some(())
    }

    fn add(&mut self, step: Instruction) -> Option<usize> {
        self.spend(1)?;
        self.machine.steps.push(step);
        Some(self.machine.steps.len() - 1)
    }

    /// `items` from the last that the machine meets to the first.
    fn last_first<T>(&self, items: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
        if self.machine.backwards { items.collect() } else { items.rev().collect() }
    }

    /// Adds steps that match `tree` and go on to `next`, and gives the first of them.
    fn before(&mut self, tree: &Hir, next: usize) -> Option<usize> {
        match tree.kind() {
            HirKind::Empty => self.spend(1).map(|()| next),
            HirKind::Literal(bytes) => {
                let chars = self.last_first(std::str::from_utf8(&bytes.0).ok()?.chars());
                chars.into_iter().try_fold(next, |next, c| self.add(Instruction::Char(c, next)))
            }
            HirKind::Class(class) => {
                let class = self.class(tree, class)?;
                self.add(Instruction::Class(class, next))
            }
            HirKind::Look(look) => self.add(Instruction::Look(*look, next)),
            HirKind::Capture(group) => match group.name.as_deref().and_then(|name| name.strip_prefix(AROUND)) {
                Some(kind) => {
                    let around = self.around(&group.sub, kind)?;
                    self.add(Instruction::Around(around, next))
                }
                None => self.before(&group.sub, next),
            },
            HirKind::Concat(parts) => {
                self.last_first(parts.iter()).into_iter().try_fold(next, |next, part| self.before(part, next))
            }
            HirKind::Alternation(ways) => {
                let first = self.before(ways.first()?, next)?;
                ways[1..].iter().try_fold(first, |others, way| {
                    let way = self.before(way, next)?;
                    self.add(Instruction::Either(way, others))
                })
            }
            HirKind::Repetition(repeat) => {
                let optional = match repeat.max {
                    Some(max) => (repeat.min..max).try_fold(next, |more, _| {
                        let once = self.before(&repeat.sub, more)?;
                        self.add(Instruction::Either(once, next))
                    })?,
                    None => {
                        let fork = self.add(Instruction::Done)?;
                        self.machine.steps[fork] = Instruction::Either(self.before(&repeat.sub, fork)?, next);
                        fork
                    }
                };
                (0..repeat.min).try_fold(optional, |next, _| self.before(&repeat.sub, next))
            }
        }
    }

    fn class(&mut self, tree: &Hir, class: &Class) -> Option<usize> {
        if let Some(known) = self.built.get(&std::ptr::from_ref(tree)) {
            return Some(*known);
        }
        let ranges: Vec<(char, char)> = match class {
            Class::Unicode(class) => class.iter().map(|range| (range.start(), range.end())).collect(),
            Class::Bytes(class) => class.iter().map(|range| (range.start().into(), range.end().into())).collect(),
        };
        self.spend(ranges.len())?;
        self.built.insert(tree, self.machine.classes.len());
        self.machine.classes.push(ranges);
        Some(self.machine.classes.len() - 1)
    }

    fn around(&mut self, tree: &Hir, kind: &str) -> Option<usize> {
        if let Some(known) = self.built.get(&std::ptr::from_ref(tree)) {
            return Some(*known);
        }
        let inner = Builder::build(tree, kind.contains("ahead"), self.room)?;
        self.built.insert(tree, self.machine.arounds.len());
        self.machine.arounds.push((inner, !kind.starts_with("not")));
        Some(self.machine.arounds.len() - 1)
    }
}

fn holds(look: Look, before: Option<char>, after: Option<char>) -> bool {
    let [in_word, at_word] = [before, after].map(|side| side.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_'));
    match look {
        Look::Start => before.is_none(),
        Look::End => after.is_none(),
        Look::StartLF | Look::StartCRLF => before.is_none_or(|c| c == '\n'),
        Look::EndLF | Look::EndCRLF => after.is_none_or(|c| c == '\n'),
        Look::WordAsciiNegate | Look::WordUnicodeNegate => in_word == at_word,
        _ => in_word != at_word,
    }
}

impl Machine {
    /// `None` if it needs more than `room`, from which its size is taken.
    pub fn new(tree: &Hir, room: &mut usize) -> Option<Machine> {
        Builder::build(tree, false, room)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.ends(&text.chars().collect::<Vec<char>>()).contains(&true)
    }

    /// For each place between the characters, whether a match ends there.
    fn ends(&self, text: &[char]) -> Vec<bool> {
        let arounds: Vec<Vec<bool>> = self.arounds.iter().map(|(machine, _)| machine.ends(text)).collect();
        let (mut ends, mut visited_at) = (vec![false; text.len() + 1], vec![usize::MAX; self.steps.len()]);
        let mut now = Vec::new();
        let mut later = Vec::new();
        for count in 0..=text.len() {
            let place = if self.backwards { text.len() - count } else { count };
            let before = text[..place].last().copied();
            let after = text.get(place).copied();
            let coming = if self.backwards { before } else { after };
            now.push(self.start);
            while let Some(step) = now.pop() {
                if std::mem::replace(&mut visited_at[step], place) == place {
                    continue;
                }
                match self.steps[step] {
                    Instruction::Char(c, next) if coming == Some(c) => later.push(next),
                    Instruction::Class(class, next) if coming.is_some_and(|c| self.has(class, c)) => later.push(next),
                    Instruction::Either(one, other) => now.extend([one, other]),
                    Instruction::Look(look, next) if holds(look, before, after) => now.push(next),
                    Instruction::Around(index, next) if arounds[index][place] == self.arounds[index].1 => {
                        now.push(next)
                    }
                    Instruction::Done => ends[place] = true,
                    _ => {}
                }
            }
            std::mem::swap(&mut now, &mut later);
        }
        ends
    }

    fn has(&self, class: usize, c: char) -> bool {
        let ranges = &self.classes[class];
        ranges.get(ranges.partition_point(|range| range.1 < c)).is_some_and(|range| range.0 <= c)
    }
}
