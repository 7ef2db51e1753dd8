//! Which bytes of a reply wrote a value. The reader keeps where a value starts, and only seldom where it ends.
//!
//! At any doubt the extent is too long, since that can only lower a confidence.

/// Where a value stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    /// The colon or comma before it. The token with that often tells a string from a null: `":"` or `":`.
    pub lead: usize,
    /// Inside its quotes.
    pub start: usize,
    /// Behind its closing quote.
    pub end: usize,
    /// It has no closing quote, so the next token shows that it has ended: `12` is not `120`.
    pub is_open_ended: bool,
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'')
}

/// Whether the byte that follows `before` has a backslash of its own.
fn is_escaped(before: &[u8]) -> bool {
    before.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
}

/// Whether `rest`, which follows a quote, shows that the quote closed a string.
fn follows_string(rest: &[u8]) -> bool {
    rest.iter().find(|byte| !b" \t".contains(byte)).is_none_or(|next| b",:}])\r\n".contains(next))
}

/// Whether a value without quotes ends before `rest`: at `, ` and `. `, but not within `1,200.50`.
fn ends_bare_value(rest: &[u8]) -> bool {
    match rest {
        [b',' | b'.', next, ..] if next.is_ascii_digit() => false,
        [first, ..] => b",.}])\"<|\r\n".contains(first),
        [] => true,
    }
}

impl Extent {
    /// Of the value at `start`, which was read as `value`. The next value starts at `limit`.
    pub fn of(text: &str, start: usize, value: &str, limit: usize) -> Extent {
        let bytes = text.as_bytes();
        let start = start.min(bytes.len());
        let is_verbatim = |start: usize| bytes[start..].starts_with(value.as_bytes());
        let quote_before = |start: usize| bytes[..start].last().copied().filter(|byte| is_quote(*byte));
        let is_on_quote = bytes.get(start).is_some_and(|byte| is_quote(*byte)) && quote_before(start).is_none();
        let start = start + usize::from(is_on_quote);
        let limit = limit.clamp(start, bytes.len());
        let quote = quote_before(start);
        let end = match quote {
            Some(quote) => {
                let closes = |at: &usize| {
                    bytes[*at] == quote && !is_escaped(&bytes[start..*at]) && follows_string(&bytes[at + 1..])
                };
                // Escapes only make a string longer than its value.
                let from = start + value.len().min(limit - start);
                let closer = (from..limit).find(closes).or_else(|| (start..from).rfind(closes));
                closer.map_or(limit, |closer| closer + 1)
            }
            // In `{\"a\": 7}`, each value starts where all of it does.
            None if matches!(bytes.get(start), Some(b'{' | b'[')) => limit,
            None if is_verbatim(start) && !value.is_empty() && bytes.get(start + value.len()) == Some(&b',') => {
                start + value.len()
            }
            None => {
                let from = start + value.len().max(1).min(limit - start);
                let end = (from..limit).find(|at| ends_bare_value(&bytes[*at..])).unwrap_or(limit);
                start + bytes[start..end].trim_ascii_end().len()
            }
        };
        let opening = start - usize::from(quote.is_some());
        let before = bytes[..opening].trim_ascii_end();
        let lead = if before.last().is_some_and(|byte| b":,[=".contains(byte)) { before.len() - 1 } else { opening };
        Extent { lead, start, end, is_open_ended: quote.is_none() }
    }

    /// Of brackets.
    pub fn of_marks(start: usize, end: usize) -> Extent {
        Extent { lead: start, start, end, is_open_ended: false }
    }
}

#[cfg(test)]
mod tests {
    use super::Extent;

    /// `^` marks where the reader says that the value starts.
    fn written(marked: &str, value: &str) -> String {
        let (text, start) = (marked.replace('^', ""), marked.find('^').unwrap());
        let extent = Extent::of(&text, start, value, text.len());
        text[extent.lead..extent.end].to_owned()
    }

    #[test]
    fn a_value_reaches_from_its_colon_to_its_end() {
        assert_eq!(written(r#"{"a": "^Oban", "b": "x"}"#, "Oban"), r#": "Oban""#);
        assert_eq!(written(r#"{"a":"^", "b": "x"}"#, ""), r#":"""#);
        assert_eq!(written(r#"["^a\", \u00e9", "x"]"#, "a\", é"), r#"["a\", \u00e9""#);
        assert_eq!(written(r#"{'a': '^5/3/24'}"#, "2024-03-05"), ": '5/3/24'");
        assert_eq!(written("[1,^20,3]", "20"), ",20");
        assert_eq!(written("total: ^1,200.50\nnext", "1200.5"), ": 1,200.50");
        assert_eq!(written("It is ^1.5 million. Bye.", "1"), "1.5 million");
        assert_eq!(written("{a: ^None }", "n"), ": None");
    }
}
