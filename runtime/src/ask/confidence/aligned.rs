//! Lays a reply's tokens over the text that was read.

use std::ops::Range;

use memchr::memmem;

use crate::ask::logprob::TokenLogprob;

/// A text, and where each token stands in it.
pub(super) struct Aligned<'r> {
    pub text: &'r str,
    /// In the order of the text.
    tokens: Vec<(Range<usize>, &'r TokenLogprob)>,
}

/// Servers trim a reply, respace a call's arguments and garble half characters. These bytes survive all that.
fn lasts(byte: &u8) -> bool {
    byte.is_ascii_graphic()
}

/// Where `text` starts among the bytes of all tokens, which may also cover reasoning, a call's markup and an end mark.
fn start_of(text: &[u8], all: &[u8]) -> Option<usize> {
    let lasting = |bytes: &[u8]| bytes.iter().copied().filter(lasts).collect::<Vec<u8>>();
    memmem::rfind(all, text).or_else(|| {
        let wanted = Some(lasting(text)).filter(|wanted| !wanted.is_empty())?;
        let skipped = memmem::rfind(&lasting(all), &wanted)?;
        let first = all.iter().enumerate().filter(|(_, byte)| lasts(byte)).nth(skipped)?.0;
        // The text may open with other bytes, as in `北京 2`.
        let lead = all[..first].iter().rev().take_while(|byte| !lasts(byte)).count();
        Some(if lasts(text.first()?) { first } else { first - lead })
    })
}

impl<'r> Aligned<'r> {
    /// `None` if the tokens do not spell the text.
    pub fn new(text: &'r str, tokens: &'r [TokenLogprob]) -> Option<Aligned<'r>> {
        let bytes = text.as_bytes();
        let mut to_skip = start_of(bytes, &TokenLogprob::joined(tokens)).filter(|_| !tokens.is_empty())?;
        let (mut at, mut placed) = (0, Vec::new());
        for token in tokens {
            let own = token.chosen.bytes();
            let skipped = to_skip.min(own.len());
            to_skip -= skipped;
            if to_skip > 0 || (skipped > 0 && skipped == own.len()) {
                continue;
            }
            let start = at;
            for byte in &own[skipped..] {
                if lasts(byte) {
                    at += bytes[at..].iter().take_while(|byte| !lasts(byte)).count();
                }
                at += usize::from(bytes.get(at) == Some(byte));
            }
            placed.push((start..at, token));
            if at == bytes.len() {
                break;
            }
        }
        Some(Aligned { text, tokens: placed })
    }

    /// The tokens that wrote any of `range`, each with its own range. One that has no bytes counts where it stands.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = &(Range<usize>, &'r TokenLogprob)> {
        let first = self.tokens.partition_point(|(own, _)| own.end.max(own.start + 1) <= range.start);
        self.tokens[first..].iter().take_while(move |(own, _)| own.start < range.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writers(text: &str, tokens: &[&str], value: &str) -> Option<String> {
        let tokens: Vec<TokenLogprob> = tokens.iter().map(|token| TokenLogprob::new(token, 0.0)).collect();
        let start = text.find(value).unwrap();
        let aligned = Aligned::new(text, &tokens)?;
        let found = aligned.within(start..start + value.len());
        Some(found.map(|(_, token)| String::from_utf8_lossy(token.chosen.bytes())).collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn tokens_are_found_through_what_servers_change() {
        assert_eq!(writers("[12]", &["[12]?", "\n[", "1", "2", "]", "<eos>"], "12").unwrap(), "1|2");
        assert_eq!(writers("{\"a\":7}", &["<call>{\"", "a", "\":", " 7", "}}"], "7").unwrap(), " 7");
        let garbled = ["[\"", "\u{fffd}", "\u{fffd}", "京", "\",", "1]"];
        assert_eq!(writers("[\"北京\",1]", &garbled, "北京").unwrap(), "\u{fffd}|\u{fffd}|京|\",");
        assert_eq!(writers("[12]", &["[", "13", "]"], "12"), None);
        assert_eq!(writers("12", &[], "12"), None);
    }
}
