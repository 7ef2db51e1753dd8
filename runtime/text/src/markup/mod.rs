//! How model families mark reasoning, turns and tool calls, and the one lexer of tags and of fences' lines.

mod family;
mod fence;
mod tag;
mod token;

pub use family::*;
pub use fence::{Fence, is_only_fence, without_closing_fence, without_opening_fence};
pub use tag::Tag;
pub use token::{BarredToken, colour_code_end, half_opener, is_stray_token, token_end};

/// Markup that a caller adds.
#[derive(Clone, Debug, Default)]
pub struct Added {
    pub reasoning_tags: Vec<String>,
    /// The opener and the closer of each.
    pub envelopes: Vec<(String, String)>,
}
