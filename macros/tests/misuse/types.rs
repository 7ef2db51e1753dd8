use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct RangeOnString {
    #[llm(range(min = 1))]
    value: String,
}

#[derive(Deserialize, LlmOutput)]
struct LengthOnNumber {
    #[llm(length(min = 1))]
    value: Option<u8>,
}

#[derive(Deserialize, LlmOutput)]
struct PatternOnList {
    #[llm(pattern = "a")]
    value: Vec<String>,
}

#[derive(Deserialize, LlmOutput)]
struct WrongValidator {
    #[llm(validate = takes_text)]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Unenforceable {
    #[llm(range(max = 1000))]
    wide: u8,
    #[llm(quoted)]
    flag: bool,
    #[llm(pattern = "^1")]
    price: rust_decimal::Decimal,
    #[llm(example = "seven")]
    count: Option<u8>,
    #[llm(example = [1, 300])]
    sizes: Vec<u8>,
}

#[derive(Deserialize, LlmOutput)]
struct ExampleOutOfRange {
    #[llm(range(max = 5), example = 6)]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct ExampleOffPattern {
    #[llm(pattern = "^INV-[0-9]+$", example = "INV-")]
    value: String,
}

fn takes_text(_: &str) -> Result<(), String> {
    Ok(())
}

fn main() {
    let _ = RangeOnString::from_llm_text("");
}
