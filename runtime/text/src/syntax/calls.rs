//! Calls in a programming language's syntax: a tool call, or a wrapper around one value.

use super::reader::{Expect, Holds, Progress};
use super::{Cursor, Flags, Halt, Reader, Sort};
use crate::markup::NAME_SUFFIXES;
use crate::report::RepairKind;

/// Functions that leave a scalar's value as it is. A capitalised name is taken for a constructor, which does too.
const CASTS: &[&str] = &["str", "int", "float", "set", "list", "tuple", "dict", "frozenset"];
/// How constructors begin that leave a number as it is, as `O(1)` and `VARCHAR(255)` do not.
const NUMBER_TYPES: &[&str] = &["Number", "Decimal", "Long", "Int", "Big", "Double", "Float", "Some"];
/// Functions whose result is not their argument.
const COMPUTED: &[&str] = &["len", "sum", "min", "max", "avg", "mean", "count", "sorted", "reversed", "any", "all"];

/// Functions that are code, and no tool, where they get a text by place.
const BUILT_IN: &[&str] = &["print", "println", "printf", "log", "eval", "exec", "input", "repr", "require"];

impl Cursor<'_> {
    /// Whether `key=` stands at `at`, or `key:` and a value. The key may have a closing quote.
    pub(crate) fn starts_named_argument(&self, at: usize) -> bool {
        let end = self.name_end(at);
        let sign = if self.byte(end) == b'"' { end + 1 } else { self.skip_spaces(end) };
        let is_named = match self.byte(sign) {
            b'=' => self.byte(sign + 1) != b'=',
            b':' => !self.byte(at).is_ascii_digit() && self.starts_value(self.skip_spaces(sign + 1)),
            _ => false,
        };
        end > at && is_named
    }

    /// Where the `)` ends that follows one string or number at `at`.
    pub(super) fn end_of_lone_scalar(&self, at: usize) -> Option<usize> {
        let end = match self.quote(at) {
            Some(quote) => self.closer(quote, at + quote.opening, usize::MAX)?.1,
            None => self.skip(at, |byte| byte.is_ascii_digit() || b"+-.".contains(&byte)),
        };
        let after = self.skip(end, |byte| byte.is_ascii_whitespace());
        (end > at && self.byte(after) == b')').then_some(after + 1)
    }

    /// The end of `name("text")`, from `start` on, whose parenthesis is at `paren`. Only a type can name its argument.
    pub(crate) fn end_of_call_by_place(&self, start: usize, paren: usize) -> Option<usize> {
        let function = self.text[start..paren].rsplit('.').next()?;
        let is_code = [CASTS, COMPUTED, BUILT_IN].iter().any(|names| names.contains(&function));
        if self.rules.best_effort || is_code || !function.starts_with(char::is_lowercase) {
            return None;
        }
        self.end_of_lone_scalar(self.gap(paren + 1).end)
    }
}

/// Whether the function `name` only wraps the value at `first`.
fn wraps_value(c: &Cursor<'_>, name: &str, first: usize) -> bool {
    let function = name.rsplit('.').next().unwrap_or(name);
    if b"{[".contains(&c.byte(first)) {
        return !COMPUTED.contains(&function);
    }
    let is_cast = CASTS.contains(&name);
    let keeps_it = match c.quote(first) {
        Some(_) => is_cast || function.starts_with(char::is_uppercase),
        None if name == "int" => c.byte(c.skip(first, |byte| byte.is_ascii_digit() || b"+-".contains(&byte))) != b'.',
        None => is_cast || NUMBER_TYPES.iter().any(|known| function.starts_with(known)),
    };
    keeps_it && c.end_of_lone_scalar(first).is_some_and(|end| b",;}])\r\n\0".contains(&c.byte(c.skip_spaces(end))))
}

impl Reader {
    /// Whether the reader stands in a call's arguments, at any depth.
    pub(super) fn is_within_call(&self) -> bool {
        self.top.call || self.outer.iter().any(|frame| frame.call)
    }

    /// Opens `name(key=…)` or `name("text")` as a tool call, or `Name(value)` as a wrapper.
    pub(super) fn call(&mut self, c: &Cursor<'_>) -> Option<Progress> {
        let start = self.at + if c.starts(self.at, "new ") { 4 } else { 0 };
        let paren = c.name_end(start);
        if c.byte(paren) != b'(' || !(c.byte(start).is_ascii_alphabetic() || c.byte(start) == b'_') {
            return None;
        }
        let name = &c.text[start..paren];
        let first = c.gap(paren + 1).end;
        let is_outermost = self.top.holds == Holds::Root || (self.top.holds == Holds::Items && self.depth() == 1);
        let is_by_place = is_outermost && c.end_of_call_by_place(start, paren).is_some();
        let is_empty = c.byte(first) == b')' && (self.top.holds != Holds::Members || CASTS.contains(&name));
        let is_tool = c.starts_named_argument(first) || is_empty || is_by_place;
        if !is_tool && !wraps_value(c, name, first) {
            return None;
        }
        if let Err(halt) = self.settled(c) {
            return Some(Err(halt));
        }
        if self.depth() >= c.rules.max_depth {
            return Some(Err(Halt::TooDeep));
        }
        self.tape.note(if is_tool { RepairKind::ToolCall } else { RepairKind::Call }, self.at, paren + 1);
        match name {
            _ if !is_tool => self.enter_wrapper(paren + 1),
            "set" if is_empty => self.enter(Holds::Items, b')', start),
            _ => self.enter_arguments(name, start),
        }
        if is_by_place {
            self.tape.push(Sort::Str, Flags::BY_PLACE, first, first);
            self.expect = Expect::Value;
        }
        self.at = paren + 1;
        Some(Ok(()))
    }

    fn enter_arguments(&mut self, name: &str, start: usize) {
        let tool = NAME_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        self.tape.open(Sort::Call, start);
        self.tape.push(Sort::Str, 0, start, start + tool.len());
        self.enter(Holds::Members, b')', start + name.len());
        self.top.call = true;
        self.bare_keys = true;
    }
}
