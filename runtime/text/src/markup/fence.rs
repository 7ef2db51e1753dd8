//! Markdown's fences: what a language word says of their content, and text that is only their lines.

/// What a fence holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fence {
    /// It has no language, or one of data.
    Data,
    Json,
    Yaml,
    Code,
}

impl Fence {
    pub fn of(language: &str) -> Fence {
        let is = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(language));
        match language {
            _ if is(&["json", "jsonc", "json5", "jsonl", "ndjson"]) => Fence::Json,
            _ if is(&["yaml", "yml"]) => Fence::Yaml,
            _ if is(&["", "text", "txt", "plaintext", "output", "xml", "markdown", "md", "tool_code", "tool_call"]) => {
                Fence::Data
            }
            _ => Fence::Code,
        }
    }

    /// The fence whose opening line `before` ends with.
    pub fn opened_by(before: &str) -> Option<Fence> {
        opening_line(before).map(|(_, language)| Fence::of(language))
    }
}

/// The text before the fence's line that `text` ends with, and that line's language.
#[inline]
fn opening_line(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_end();
    let length = text.bytes().rev().take(16).take_while(u8::is_ascii_alphanumeric).count();
    let (head, language) = text.split_at(text.len() - length);
    let head = head.trim_end_matches(' ');
    (head.ends_with("```") || head.ends_with("~~~")).then(|| (head.trim_end_matches(['`', '~']), language))
}

/// `before` without the space, and the opening line of a fence, that it ends with.
#[inline]
pub fn without_opening_fence(before: &str) -> &str {
    opening_line(before).map_or(before, |(head, _)| head).trim_ascii_end()
}

/// `after` without the space, and the closing line of a fence, that it starts with.
#[inline]
pub fn without_closing_fence(after: &str) -> &str {
    let after = after.trim_ascii_start();
    let is_fence = after.starts_with("```") || after.starts_with("~~~");
    if is_fence { after.trim_start_matches(['`', '~']).trim_ascii_start() } else { after }
}

/// Whether `text` is blank, but for backticks, the lines of fences, and a `json` that has lost its fence.
pub fn is_only_fence(text: &str) -> bool {
    let is_space = |c: char| c.is_whitespace() || c == '\u{feff}';
    let mut rest = without_opening_fence(text);
    // It stops at the first other word, since it is asked of all that stands before each candidate.
    loop {
        rest = rest.trim_start_matches(|c| is_space(c) || c == '`' || c == '~');
        let (word, after) = rest.split_at(rest.bytes().take(16).take_while(u8::is_ascii_alphanumeric).count());
        if word.is_empty() || Fence::of(word) != Fence::Json {
            return rest.is_empty();
        }
        rest = after.trim_start_matches(is_space);
        if !rest.is_empty() && !rest.starts_with(['`', '~']) {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fence() {
        assert!(["", " \n", "```json\n", "```\n```JSON", "~~~yaml\n", "json", "`"].into_iter().all(is_only_fence));
        assert!(!["Here:\n```json\n", "text", "```\nor\n```"].into_iter().any(is_only_fence));
    }

    #[test]
    fn the_text_beyond_a_fence() {
        assert_eq!(without_opening_fence("Here:\n```json\n"), "Here:");
        assert_eq!(without_closing_fence("\n```\n\nDone."), "Done.");
        assert_eq!(Fence::opened_by("a\n```yml\n"), Some(Fence::Yaml));
        assert_eq!(Fence::opened_by("a yaml"), None);
    }
}
