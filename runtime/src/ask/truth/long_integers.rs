//! Integers beyond 64 bits, which a `serde_json::Value` rounds.

/// Valid `json` with each such integer as a string, so that all its digits count.
pub(in crate::ask) fn with_long_integers_quoted(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut rest = json;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' => rest.ceil_char_boundary(2),
            '-' | '0'..='9' if !is_in_string => {
                rest.find(|c: char| !"0123456789+-.eE".contains(c)).unwrap_or(rest.len())
            }
            _ => first.len_utf8(),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        is_in_string ^= first == '"';
        let quote = if is_long_integer(piece) { "\"" } else { "" };
        out.extend([quote, piece, quote]);
    }
    out
}

fn is_long_integer(piece: &str) -> bool {
    let digits = piece.strip_prefix('-').unwrap_or(piece);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer && piece.parse::<u64>().is_err() && piece.parse::<i64>().is_err()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_those_outside_strings_are_quoted() {
        let json =
            r#"["\"-99999999999999999999", -99999999999999999999, 18446744073709551615, 99999999999999999999.5]"#;
        let quoted = json.replace(", -99999999999999999999", r#", "-99999999999999999999""#);
        assert_eq!(super::with_long_integers_quoted(json), quoted);
    }
}
