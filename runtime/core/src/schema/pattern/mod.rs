//! The `pattern` keyword, matched in linear time and in bounded memory.
//!
//! A lazy DFA takes the usual pattern. It has no look-arounds, and spells a class out in bytes for each repeat, so that
//! `\p{L}{1,255}` would take megabytes. Those go to the slower [`Machine`].

mod dialect;
mod lazy_dfa;
mod machine;

use std::collections::HashMap;
use std::sync::Arc;

use lazy_dfa::LazyDfa;
use machine::Machine;

/// How many patterns of one schema get a lazy DFA.
const MOST_FAST: usize = 128;
/// The steps and character ranges that all other patterns of one schema share.
const SHARED_ROOM: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub source: String,
    engine: Arc<Engine>,
}

#[derive(Debug)]
enum Engine {
    Fast(Box<LazyDfa>),
    Compact(Machine),
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        match &*self.engine {
            Engine::Fast(dfa) => dfa.matches(text),
            Engine::Compact(machine) => machine.matches(text),
        }
    }
}

/// The patterns of one schema, each compiled once.
pub(super) struct Patterns {
    known: HashMap<String, Pattern>,
    room: usize,
}

impl Patterns {
    pub fn new() -> Patterns {
        Patterns { known: HashMap::new(), room: SHARED_ROOM }
    }

    pub fn get(&mut self, source: &str) -> Result<Pattern, String> {
        if let Some(known) = self.known.get(source) {
            return Ok(known.clone());
        }
        let (text, tree) = dialect::parse(source)?;
        let may_be_fast = self.known.len() < MOST_FAST && !text.contains(dialect::AROUND);
        let fast = if may_be_fast { LazyDfa::new(&tree) } else { None };
        let engine = match fast {
            Some(dfa) => Engine::Fast(Box::new(dfa)),
            None => Engine::Compact(
                Machine::new(&tree, &mut self.room).ok_or("the schema's patterns together need too much memory")?,
            ),
        };
        let pattern = Pattern { source: source.to_owned(), engine: Arc::new(engine) };
        self.known.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_as_javascript_reads_them() {
        for (source, matching, other) in [
            (r"^ab(?=\d{2}$)\d+", "ab12", "ab123"),
            (r"^((?!foo).)*$", "fo of", "a foo"),
            (r"^(?=.*[A-Z])(?!.*\s).{3,}$", "abC", "a bC"),
            (r"(?<!\\)x", "ax", r"\x"),
            (r"(?<=a+)b(?=(?!d).)", "aabc", "aabd"),
            (r"^[\p{L} ]{1,255}$", "Zoë Ruiz", "R2"),
            (r"^\${[a-z]+}$", "${home}", "$home"),
            (r"^[[a-c]+$", "a[", "d"),
            (r"^\<[^]\>$", "<\n>", "<>"),
            (r"^\d\cJ\e$", "1\ne", "١\ne"),
            (r"^\uD83D\uDE00[^\uD800-\uDFFF]$", "😀a", "😀"),
            (r"^[^a&&b]+$", "xyz", "a&b"),
            (r"^[a~~b+--]+$", "a~,b", "c"),
            (r"^.+$", "a b", "a\rb"),
            (r"^(?!x).+$", "a b", "a\u{2028}b"),
            (r"(?s)^a.b$", "a\rb", "ab"),
            (r"^\s$", "\u{feff}", "\u{85}"),
            (r"\bcat\b", "écat", "scat"),
            (r"a\Bb|é\B", "ab", "éa"),
            (r"^[[:alpha:]\d-.]+$", "a1-.", "a:"),
            (r"^[^]]+$", "a[", "a]"),
            (r"^[\x41-\u0043]$", "B", "4"),
            (r"(?!x)\bcat\b", "a cat.", "cats"),
        ] {
            let pattern = Patterns::new().get(source).unwrap_or_else(|why| panic!("{source}: {why}"));
            assert!(pattern.matches(matching) && !pattern.matches(other), "{source}");
        }
    }

    #[test]
    fn one_schema_has_one_limit() {
        let mut patterns = Patterns::new();
        assert!((200..400).all(|most| patterns.get(&format!(r"^\p{{L}}{{1,{most}}}$")).is_ok()));
        assert!((0..9).any(|n| patterns.get(&format!("(a{{500}}){{50{n}}}")).is_err_and(|why| why.contains("memory"))));
    }
}
