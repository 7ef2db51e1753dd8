//! How likely the model found each token that it wrote.

use serde::{Deserialize, Serialize};

/// OpenAI's word for "no chance". JSON has none for minus infinity.
const NO_CHANCE: f32 = -9999.0;

/// Bytes that are stored as a string where they are one. A token may hold half a character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Bytes {
    Text(String),
    Raw(Vec<u8>),
}

/// A token that the model could write, with the natural logarithm of its probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Chance(Bytes, f32);

impl Chance {
    fn new(bytes: &[u8], logprob: f64) -> Chance {
        let bytes = String::from_utf8(bytes.to_vec()).map_or_else(|error| Bytes::Raw(error.into_bytes()), Bytes::Text);
        Chance(bytes, if logprob.is_nan() { NO_CHANCE } else { (logprob as f32).clamp(NO_CHANCE, 0.0) })
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Bytes::Text(text) => text.as_bytes(),
            Bytes::Raw(bytes) => bytes,
        }
    }

    pub fn probability(&self) -> f64 {
        f64::from(self.1).exp()
    }
}

/// One token of a [`Reply`](super::Reply) with its log-probability, and the likeliest tokens at its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct TokenLogprob {
    pub(super) chosen: Chance,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) alternatives: Vec<Chance>,
}

impl TokenLogprob {
    /// A token's text or bytes, and the natural logarithm of its probability.
    pub fn new(token: impl AsRef<[u8]>, logprob: f64) -> TokenLogprob {
        TokenLogprob { chosen: Chance::new(token.as_ref(), logprob), alternatives: Vec::new() }
    }

    /// Adds a token that could have stood here, from the provider's `top_logprobs`. The chosen one is passed over.
    pub fn with_alternative(mut self, token: impl AsRef<[u8]>, logprob: f64) -> TokenLogprob {
        if token.as_ref() != self.chosen.bytes() {
            self.alternatives.push(Chance::new(token.as_ref(), logprob));
        }
        self
    }

    /// What `tokens` spell together.
    pub(super) fn joined(tokens: &[TokenLogprob]) -> Vec<u8> {
        tokens.iter().flat_map(|token| token.chosen.bytes()).copied().collect()
    }

    /// All the text in `tokens`: what they spell together, and then each alternative on a line.
    #[cfg(feature = "_http")]
    pub(super) fn spell(tokens: &[TokenLogprob]) -> String {
        let mut bytes = TokenLogprob::joined(tokens);
        for alternative in tokens.iter().flat_map(|token| &token.alternatives) {
            bytes.push(b'\n');
            bytes.extend_from_slice(alternative.bytes());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
