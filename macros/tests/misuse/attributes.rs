use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Unknown {
    #[llm(rnage(min = 1))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Twice {
    #[llm(pattern = "a", pattern = "b")]
    value: String,
}

#[derive(Deserialize, LlmOutput)]
struct Misplaced {
    #[llm(own_schema)]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct BadRegex {
    #[llm(pattern = "(a")]
    value: String,
}

#[derive(Deserialize, LlmOutput)]
struct NoEnds {
    #[llm(range)]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct BadEnd {
    #[llm(range(least = 1))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct NoLiteral {
    #[llm(range(max = u8::MAX))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Backwards {
    #[llm(range(min = 2, max = 1))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Negative {
    #[llm(length(min = -1))]
    value: String,
}

#[derive(Deserialize, LlmOutput)]
struct BadExample {
    #[llm(example = now())]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
enum OnVariant {
    #[llm(range(min = 1))]
    A(u8),
}

#[derive(Deserialize, LlmOutput)]
struct NestedClass {
    #[llm(pattern = "^[a-z&&[^x]]$")]
    letter: String,
}

#[derive(Deserialize, llm_output::schemars::JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[llm(own_schema)]
struct OwnGeneric<T> {
    #[llm(length(max = 3))]
    items: Vec<T>,
}

#[derive(Deserialize, llm_output::schemars::JsonSchema, LlmOutput)]
#[schemars(crate = "llm_output::schemars")]
#[serde(transparent)]
#[llm(own_schema, range(max = 5))]
struct OwnNewtype(u8);

fn main() {
    let _ = (Unknown::PROMPT, BadRegex::from_llm_text(""));
}
