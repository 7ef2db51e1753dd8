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

fn takes_text(_: &str) -> Result<(), String> {
    Ok(())
}

fn main() {
    let _ = RangeOnString::from_llm_text("");
}
