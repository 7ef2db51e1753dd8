//! Replies that would make a careless parser quadratic, at any size.

use llm_output::{LlmOutput, Parser, Schema};
use serde::Deserialize;

use crate::types::{Mood, Part};

#[derive(Deserialize, LlmOutput)]
#[serde(untagged)]
#[allow(dead_code, reason = "only its schema is used")]
enum Nest {
    Counted { inner: Box<Nest>, count: u8 },
    Named { inner: Box<Nest>, name: String },
    Leaf(u8),
}

/// A name, what opens the reply, what is repeated (with `@` for a running number), and what ends it.
const FAMILIES: &[(&str, &str, &str, &str)] = &[
    ("open braces", "", "{", ""),
    ("open brackets", "", "[", ""),
    ("closers", "{", "]}", ""),
    ("quotes", "", "\"", ""),
    ("quotes in an object", "{\"name\": ", "\"", ""),
    ("apostrophes", "['", "' ", ""),
    ("inner quotes", "{\"name\": \"", "a \"b\" ", "\", \"qty\": 1}"),
    ("inner quotes and commas", "{\"name\": \"", "a\", b ", "\", \"qty\": 1}"),
    ("braces in prose", "", "use {x} ", ""),
    ("brackets in prose", "", "see [1] and ", ""),
    ("small objects", "", "{\"a\": @} ", ""),
    ("answers in a row", "", "{\"name\": \"a\", \"qty\": 1}\n", ""),
    ("broken objects", "", "{\"name\": ?!}{\"a\" ]\n\n", ""),
    ("unclosed fences", "", "```json\n", ""),
    ("fenced words", "", "```\nword\n```\n", ""),
    ("unclosed comments", "{", "/* a ", ""),
    ("comments", "{", "/* a\n", "}"),
    ("unclosed tags", "", "<name>", ""),
    ("unclosed reasoning", "", "<think>", ""),
    ("closed reasoning", "", "a</think>", ""),
    ("the caller's tags", "", "[CONTENT]a", ""),
    ("unclosed calls", "", "<tool_call><function=f><parameter=a>", ""),
    ("many keys", "{", "\"k@\": 1, ", "\"name\": \"a\", \"qty\": 1}"),
    ("one key many times", "{", "\"qty\": 1, ", "\"name\": \"a\"}"),
    ("many lines", "", "k@: v\n", "name: a\nqty: 1"),
    ("many bullets", "", "- a@\n", ""),
    ("many numbers", "[", "1,", "1]"),
    ("numbers in prose", "", "not @ but ", ""),
    ("backslashes", "{\"name\": \"", "\\d", "\", \"qty\": 1}"),
    ("sentences", "", "So the answer is @. ", ""),
    ("marks", "", "\\boxed{[[<a>", ""),
    ("variants in prose", "", "not positive or ", ""),
    ("calls in prose", "", "then f(qty=@) and ", ""),
    ("table rows", "| name | qty |\n|-|-|\n", "| a | 1 |\n", ""),
    ("tags with attributes", "", "<part name=\"a\" qty=\"1\"/>", ""),
    ("ends of turns", "", "a <|im_end|> b", ""),
    ("no opening quote", "{", "\"k@\": a \"b\" c,\n", "}"),
    ("tasks in a row", "", "Q: Is \"a b c\" good?\nAnswer:\n1. positive\n", ""),
    ("code in YAML", "```yaml\nname: |\n", "  ```py\n  a\n  ```\n", "qty: 1\n```"),
    ("labels after a list", "[1, 2]\n", "Output:\n", ""),
    ("bare words", "{name: ", "a b ", "}"),
];

/// One reply, and the types to read it as.
pub struct Hostile {
    /// The family that it is of.
    pub name: &'static str,
    /// The text.
    pub reply: String,
    schemas: Vec<&'static Schema>,
}

/// One reply of each family, of about `size` bytes.
pub fn replies(size: usize) -> Vec<Hostile> {
    let make = |name: &'static str, opening: &str, unit: &str, ending: &str, schemas: Vec<&'static Schema>| {
        let (mut reply, mut number) = (opening.to_owned(), 1_000_000);
        while reply.len() < size {
            reply += &unit.replace('@', &number.to_string());
            number += 1;
        }
        Hostile { name, reply: reply + ending, schemas }
    };
    let usual = [Part::llm_schema(), Vec::<Part>::llm_schema(), Vec::<u8>::llm_schema(), Mood::llm_schema()];
    let nest = "{\"inner\": ".repeat(40) + "1" + &", \"name\": \"a\"}".repeat(40) + ",";
    let families = FAMILIES.iter().map(|(name, opening, unit, ending)| make(name, opening, unit, ending, usual.into()));
    families.chain([make("nested unions", "[", &nest, "]", vec![Vec::<Nest>::llm_schema()])]).collect()
}

impl Hostile {
    /// Reads the reply as each type and with none. The outcomes are `ok` or the kind of the error.
    pub fn read(&self) -> Vec<&'static str> {
        let parser = Parser::new().tag("CONTENT");
        let typed = self.schemas.iter().map(|schema| parser.parse_json(schema, &self.reply).map(drop));
        let all = typed.chain(std::iter::once_with(|| {
            parser.clone().max_grade(llm_output::Grade::Lossy).repair(&self.reply).map(drop)
        }));
        all.map(|read| read.map_or_else(|error| error.kind().name(), |()| "ok")).collect()
    }
}

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code, reason = "only whether it is read matters")]
struct Chain {
    next: Option<Box<Chain>>,
}

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code, reason = "only whether it is read matters")]
enum Negated {
    Not(Box<Negated>),
    Leaf,
}

/// Reads replies of the default depth on a thread with a stack of `bytes`. The process aborts if that is too small.
pub fn read_deep_replies(bytes: usize) {
    let nested = |opener: &str, core: &str, closer: &str| opener.repeat(127) + core + &closer.repeat(127);
    let read = move || {
        assert!(Chain::from_llm_text(&nested("{\"next\": ", "null", "}")).is_ok());
        assert!(Chain::from_llm_text(&nested("{why = 1, Next: ", "None", "}")).is_ok());
        assert!(Chain::from_llm_text(&nested("{Next: ", "7", "}")).is_err());
        assert!(Negated::from_llm_text(&nested("{not: ", "leaf", "}")).is_ok());
        assert!(Nest::from_llm_text(&nested("{inner: ", "1", ", count: '1'}")).is_ok());
        assert!(serde_json::Value::from_llm_text(&nested("{a: ", "1", "}")).is_ok());
    };
    let thread = std::thread::Builder::new().stack_size(bytes).spawn(read);
    thread.expect("a thread can be started").join().expect("each reply gives what it should");
}
