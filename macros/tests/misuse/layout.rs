use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
struct Borrows<'a> {
    value: &'a str,
}

#[derive(Deserialize, LlmOutput)]
#[llm(range(min = 1))]
struct OnStruct {
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Skipped {
    #[serde(skip)]
    #[llm(range(min = 1))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Opaque {
    #[serde(deserialize_with = "u8::deserialize")]
    #[llm(range(min = 1))]
    value: u8,
}

#[derive(Deserialize, LlmOutput)]
#[serde(from = "u8")]
struct Converted(#[llm(range(min = 1))] u8);

impl From<u8> for Converted {
    fn from(value: u8) -> Self {
        Converted(value)
    }
}

#[derive(Deserialize, LlmOutput)]
struct Flattened {
    #[serde(flatten)]
    #[llm(length(min = 1))]
    rest: std::collections::BTreeMap<String, u8>,
}

#[derive(Deserialize, LlmOutput)]
#[llm(partial)]
#[serde(untagged)]
enum UntaggedTwin {
    Number(u8),
}

#[derive(Deserialize, LlmOutput)]
#[llm(partial)]
#[serde(from = "u8")]
struct ConvertedTwin(u8);

impl From<u8> for ConvertedTwin {
    fn from(value: u8) -> Self {
        ConvertedTwin(value)
    }
}

fn main() {
    let _ = OnStruct::KEYS;
}
