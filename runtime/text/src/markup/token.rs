//! Special tokens, and a terminal's colour codes.

use super::{
    CALL_TAGS, CALL_TOKENS, IN_CLOSING_TOKENS, IN_REASONING_TOKENS, OTHER_TURNS, ROLE_TOKENS, TOKENS, TURN_ENDS, Tag,
    starting,
};

const LONGEST_TOKEN: usize = 64;

/// The end of the special token at `at`: one of a family, or any that starts with a bar, as `<|eot_id|>` does.
pub fn token_end(text: &str, at: usize) -> Option<usize> {
    let rest = &text[at..text.floor_char_boundary(at + LONGEST_TOKEN)];
    if rest.starts_with("<|") || rest.starts_with("<｜") {
        if let Some(tag) = Tag::at(text, at).filter(|tag| tag.is_spelled) {
            return Some(tag.end);
        }
        return rest.find('>').filter(|end| !rest[..*end].contains([' ', '"'])).map(|end| at + end + 1);
    }
    let listed = [TOKENS, TURN_ENDS, ROLE_TOKENS].into_iter().find_map(|tokens| starting(tokens, rest.as_bytes()));
    listed.map(|token| at + token.len())
}

/// What the name of a token between bars says of it, whether or not a table lists it.
#[derive(Clone, Copy)]
pub struct BarredToken {
    pub end: usize,
    pub closes: bool,
    pub is_of_reasoning: bool,
}

impl BarredToken {
    pub fn at(text: &str, at: usize) -> Option<BarredToken> {
        let rest = text.get(at..).filter(|rest| rest.starts_with("<|") || rest.starts_with("<｜"))?;
        let end = token_end(text, at)?;
        let name = rest[..end - at].to_ascii_lowercase();
        let holds = |pieces: &[&str]| pieces.iter().any(|piece| name.contains(piece));
        Some(BarredToken { end, closes: holds(IN_CLOSING_TOKENS), is_of_reasoning: holds(IN_REASONING_TOKENS) })
    }
}

/// Whether a token stands at `at` that ends nothing and that no table lists, so that the reply was cut there.
pub fn is_stray_token(text: &str, at: usize) -> bool {
    let lists = [TOKENS, TURN_ENDS, OTHER_TURNS, CALL_TOKENS, ROLE_TOKENS];
    let is_listed = || lists.into_iter().any(|tokens| starting(tokens, &text.as_bytes()[at..]).is_some());
    BarredToken::at(text, at).is_some_and(|token| !token.closes && !is_listed())
}

/// Where the first part of a call's opener stands, if the text ends in one: `<tool_ca`.
pub fn half_opener(text: &str) -> Option<usize> {
    let window = text.ceil_char_boundary(text.len().saturating_sub(40));
    let at = window + text[window..].rfind(['<', '['])?;
    let is_start = |whole: &&str, half: &str| half.len() > 3 && whole.len() > half.len() && whole.starts_with(half);
    let is_tag = text[at..].strip_prefix('<').is_some_and(|half| CALL_TAGS.iter().any(|tag| is_start(tag, half)));
    (is_tag || CALL_TOKENS.iter().any(|token| is_start(token, &text[at..]))).then_some(at)
}

/// The end of the `ESC [ 1;32 m` at `at`. It is past the text if that ends inside the code.
pub fn colour_code_end(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes.get(at..)? {
        [0x1b] => Some(bytes.len() + 1),
        [0x1b, b'[', rest @ ..] => {
            let length = rest.iter().take(32).take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b'?')).count();
            rest.get(length).is_none_or(u8::is_ascii_alphabetic).then_some(at + length + 3)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens() {
        assert_eq!(token_end("a<|anything|>b", 1), Some(13));
        assert_eq!(token_end("</s>", 0), Some(4));
        assert_eq!(token_end("<| a b |>", 0), None);
        assert_eq!(half_opener("{} <tool_ca"), Some(3));
    }

    #[test]
    fn colour_codes() {
        assert_eq!(colour_code_end(b"\x1b[1;32mno", 0), Some(7));
        assert_eq!(colour_code_end(b"\x1b[1;3", 0), Some(6));
        assert_eq!(colour_code_end(b"\x1b[1, 2]", 0), None);
    }
}
