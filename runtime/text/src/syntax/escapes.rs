//! Backslashes: whether a string was written raw, and its value either way.

use std::sync::LazyLock;

use super::node::{Flags, Node};
use super::paths::{Backslash, Path, PathPlace, is_one_path};
use crate::sorting::sort_by;

/// LaTeX commands that begin like one of JSON's escapes.
const LATEX: &str = "backslash bar barwedge because begin beta beth between bf bfseries big bigcap bigcirc bigcup bigg \
    biggl biggr bigl bigodot bigoplus bigotimes bigr bigskip bigsqcup bigstar biguplus bigvee bigwedge binom blacksquare \
    bm bmatrix bmod bold boldsymbol bot bowtie boxed boxplus bra braket breve bullet fbox flat footnote footnotesize \
    forall frac frak framebox frown nabla natural ne nearrow neg neq new newcommand newline newpage nexists ngeq ni \
    nleq nmid noindent nolimits nonumber norm not notin nparallel nsubseteq nu nwarrow rangle rbrace rbrack rceil ref \
    renewcommand rfloor rho right rightarrow rightharpoonup rightleftharpoons rm rtimes rvert tag tan tanh tau tbinom \
    text textbf textcolor textit textrm textsf textstyle texttt tfrac therefore theta tilde times tiny to top \
    triangle triangleq bottomrule frenchspacing negthinspace newenvironment newtheorem normalsize nsubset \
    rVert raggedright raisebox resizebox rightleftarrows rmfamily rule tableofcontents textbackslash \
    textbullet textdegree textheight textnormal textsc textsubscript textsuperscript textwidth thinspace \
    thispagestyle title toprule triangleleft triangleright ttfamily twoheadrightarrow";

static COMMANDS: LazyLock<Vec<&[u8]>> = LazyLock::new(|| {
    let mut commands: Vec<&[u8]> = LATEX.split(' ').map(str::as_bytes).collect();
    sort_by(&mut commands, Ord::cmp);
    commands
});

/// Where the first three bytes of a word stand in [`MAY_START_COMMAND`].
const fn place(first: u8, second: u8, third: u8) -> (usize, u32) {
    ((first as usize & 31) << 5 | (second as usize & 31), 1 << (third & 31))
}

/// A bit for the start of each command, which spares most escapes the search.
static MAY_START_COMMAND: [u32; 1 << 10] = {
    let (mut bits, mut at, all) = ([0; _], 0, LATEX.as_bytes());
    while at + 2 < all.len() {
        if at == 0 || all[at - 1] == b' ' {
            let (index, bit) = place(all[at], all[at + 1], all[at + 2]);
            bits[index] |= bit;
        }
        at += 1;
    }
    bits
};

fn word_at(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().take(32).take_while(|byte| byte.is_ascii_alphabetic()).count()]
}

fn is_latex(after: &[u8]) -> bool {
    let word = word_at(after);
    // A line may well begin with "e.g." or "i)".
    let list_item = word.len() == 2 && matches!(after.get(2), Some(b'.' | b')' | b'-' | b'\''));
    word.len() > 1 && !list_item && COMMANDS.binary_search(&word).is_ok()
}

/// Whether the escape `\n`, `\r` or `\t` that starts `after` begins a LaTeX command and leaves no word behind:
/// `\times` leaves `imes`, and `\tan` leaves `an`.
#[inline]
pub fn is_surely_latex(after: &[u8]) -> bool {
    let [first, second @ b'a'..=b'z', third @ (b'a'..=b'z' | b' '), ..] = *after else { return false };
    let (index, bit) = place(first, second, third);
    MAY_START_COMMAND[index] & bit != 0 && is_sure_command(after)
}

#[inline(never)]
fn is_sure_command(after: &[u8]) -> bool {
    const SHORTEST: usize = 4;
    /// These leave a name that code has, unless an argument follows.
    const WITH_ARGUMENT: &[&[u8]] = &[b"text", b"norm", b"title", b"rule", b"tiny", b"tag", b"ref"];
    /// These leave two letters, unless a formula goes on.
    const IN_FORMULA: &[&[u8]] = &[b"neq", b"rho", b"tau"];
    /// These may leave a word, unless a formula ends right after them.
    const SHORT: &[&[u8]] = &[b"ne", b"neq", b"neg", b"to", b"tan", b"rho", b"tau"];
    let word = word_at(after);
    match after[word.len()..] {
        ref rest if WITH_ARGUMENT.contains(&word) => rest.starts_with(b"{"),
        [b'$' | b'_' | b'^', ..] | [b' ', b'0'..=b'9', ..] if IN_FORMULA.contains(&word) => true,
        ref rest if SHORT.contains(&word) => ends_formula(rest),
        _ => word.len() >= SHORTEST && COMMANDS.binary_search(&word).is_ok(),
    }
}

/// Whether `rest` is a few signs and letters that make no word, and then the `$` that closes a formula: ` b$`, `(x)$`.
fn ends_formula(rest: &[u8]) -> bool {
    const LONGEST: usize = 12;
    let Some(end) = rest.iter().take(LONGEST).position(|byte| b"$\"\\".contains(byte)) else { return false };
    let has_word = rest[..end].windows(2).any(|pair| pair.iter().all(u8::is_ascii_alphabetic));
    rest[end] == b'$' && !has_word && !rest[..end].ends_with(b" ")
}

/// The UTF-16 unit of the `uXXXX` at the start of `after`.
pub(super) fn escaped_unit(after: &[u8]) -> Option<u32> {
    let [b'u', digits @ ..] = after.get(..5)? else { return None };
    digits.iter().try_fold(0, |unit, digit| Some(unit * 16 + char::from(*digit).to_digit(16)?))
}

/// The character of the `\u` escape whose `u` starts `after`, if it is a whole one, and the bytes that it takes.
fn escaped_char(after: &[u8]) -> Option<(Option<char>, usize)> {
    let unit = escaped_unit(after)?;
    let low = after[5..].strip_prefix(b"\\").and_then(escaped_unit).filter(|low| (0xdc00..0xe000).contains(low));
    Some(match (unit, low) {
        (0xd800..0xdc00, Some(low)) => (char::from_u32(0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00)), 11),
        _ => (char::from_u32(unit), 5),
    })
}

/// The character of an escape that never makes a string raw, and the bytes of `after` that it takes.
#[inline(always)]
pub fn innocent(after: &[u8]) -> Option<(char, usize)> {
    match *after.first()? {
        b'n' | b't' | b'r' if is_surely_latex(after) => None,
        b'n' => Some(('\n', 1)),
        b't' => Some(('\t', 1)),
        b'r' => Some(('\r', 1)),
        byte @ (b'"' | b'\\' | b'/') => Some((char::from(byte), 1)),
        _ => escaped_char(after).and_then(|(c, length)| Some((c?, length))),
    }
}

/// What a string's backslashes need.
#[derive(Default)]
pub(super) struct Backslashes {
    pub flags: u32,
    /// There is an escape that JSON lacks, or the string is raw.
    pub repaired: bool,
    pub half_character: bool,
    /// One of them can be read in two ways.
    pub is_doubtful: bool,
}

pub(super) fn classify(written: &str) -> Backslashes {
    let bytes = written.as_bytes();
    let mut at = 0;
    let mut found = Backslashes::default();
    let mut raw = false;
    let mut looks_raw = is_one_path(written);
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let after = &bytes[at + offset + 1..];
        at += offset + 2;
        found.flags = Flags::ESCAPES;
        match (after.first(), escaped_char(after)) {
            (Some(b'"' | b'\\' | b'/'), _) => {}
            (Some(b'n' | b'r' | b't'), _) => looks_raw |= is_surely_latex(after),
            (Some(b'b' | b'f'), _) => looks_raw |= is_latex(after),
            (Some(b'\'' | b'`'), _) => found.repaired = true,
            // It may go on with the line, as in Python, or belong to the content, as in a shell script.
            (Some(b'\n' | b'\r'), _) => {
                found.repaired = true;
                found.is_doubtful |= !written[..at - 2].ends_with("\\n");
            }
            (_, Some((c, length))) => {
                (found.half_character, at) = (found.half_character || c.is_none(), at + length - 1)
            }
            _ => raw = true,
        }
    }
    if raw || looks_raw {
        let also_json = if raw || found.repaired || found.half_character { 0 } else { Flags::ALSO_JSON };
        let is_doubtful = raw && has_doubtful_escape(written);
        found = Backslashes { flags: Flags::RAW | also_json, repaired: true, half_character: false, is_doubtful };
    }
    found
}

/// Whether a `\n`, `\r` or `\t` of a raw string may as well start a name, as in `LAB\rpatel`, or a command that takes an
/// argument, as in `\tidechart{May}`.
fn has_doubtful_escape(written: &str) -> bool {
    let mut rest = written;
    let mut path = Path::default();
    let mut decoded = String::new();
    while let Some((since, after)) = rest.split_once('\\') {
        decoded.push_str(since);
        let before = &written[..written.len() - after.len() - 1];
        let taken = raw_escape(Backslash { before, since, after }, &mut path, &mut decoded);
        let is_control = taken == 1 && matches!(after.as_bytes(), [b'n' | b'r' | b't', b'a'..=b'z', ..]);
        let has_argument = || after[word_at(after.as_bytes()).len()..].starts_with('{');
        let name = &since[since.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
        // A line ends in any word, so only a proper name casts doubt on a `\n`.
        let is_proper = name.len() > 1 && name.starts_with(char::is_uppercase);
        let follows_name = if after.starts_with('n') { is_proper } else { !name.is_empty() };
        if is_control && (follows_name || has_argument()) {
            return true;
        }
        rest = &after[taken..];
    }
    false
}

/// Appends the value of the string node whose text is `written`.
pub fn decode(written: &str, node: Node, out: &mut String) {
    let mut rest = written;
    let mut path = Path::default();
    while let Some(offset) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.push_str(&rest[..offset]);
        let before = &written[..written.len() - rest.len() + offset];
        let after = &rest[offset + 1..];
        let taken = if node.has(Flags::PREFIXED) {
            let quote = after.starts_with(['"', '\'']);
            out.push_str(if quote {
                ""
            } else if after.starts_with('\\') {
                "\\\\"
            } else {
                "\\"
            });
            usize::from(after.starts_with('\\'))
        } else if node.has(Flags::RAW) {
            raw_escape(Backslash { before, since: &rest[..offset], after }, &mut path, out)
        } else {
            json_escape(before, after, out)
        };
        rest = &after[taken..];
    }
    out.push_str(rest);
}

/// Appends what the escape that goes on with `after` means, and gives the bytes of `after` that it took.
#[inline]
fn json_escape(before: &str, after: &str, out: &mut String) -> usize {
    if let Some((c, taken)) = innocent(after.as_bytes()) {
        out.push(c);
        return taken;
    }
    let c = match after.as_bytes().first() {
        Some(b'n') => '\n',
        Some(b't') => '\t',
        Some(b'r') => '\r',
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(byte @ (b'\'' | b'`')) => char::from(*byte),
        Some(b'\n' | b'\r') => {
            // The line goes on, as in Python, unless that would glue two words together.
            let taken = if after.starts_with("\r\n") { 2 } else { 1 };
            if !before.ends_with([' ', '\t']) && !before.ends_with("\\n") && !after[taken..].starts_with([' ', '\t']) {
                out.push('\n');
            }
            return taken;
        }
        _ => {
            let (c, taken) = escaped_char(after.as_bytes()).unwrap_or((Some('\\'), 0));
            out.push(c.unwrap_or(char::REPLACEMENT_CHARACTER));
            return taken;
        }
    };
    out.push(c);
    1
}

/// As [`json_escape`], for a raw string.
fn raw_escape(backslash: Backslash<'_>, path: &mut Path, out: &mut String) -> usize {
    let Backslash { before, after, .. } = backslash;
    let place = path.step(backslash, out);
    let (text, taken) = match after.as_bytes().first() {
        Some(b'"' | b'\'') => (&after[..1], 1),
        Some(b'\\') if place == PathPlace::BeforeHost => ("\\\\", 1),
        Some(b'\\') => ("\\", 1),
        Some(b'n' | b'r' | b't') if place != PathPlace::InPath && !is_latex(after.as_bytes()) => {
            *path = Path::default();
            return json_escape(before, after, out);
        }
        Some(b'u') if matches!(escaped_char(after.as_bytes()), Some((Some(_), _))) => {
            return json_escape(before, after, out);
        }
        _ => ("\\", 0),
    };
    out.push_str(text);
    taken
}

#[cfg(test)]
mod tests {
    use crate::syntax::testing::repaired;

    fn value(written: &str) -> String {
        serde_json::from_str::<[String; 1]>(&repaired(&format!("[\"{written}\"]"))).unwrap()[0].clone()
    }

    #[test]
    fn a_latex_command_that_leaves_no_word_makes_a_string_raw() {
        assert_eq!(value(r"3 \times 4\nend"), "3 \\times 4\nend");
        assert_eq!([r"$a \ne b$", r"$\tan(x)$", r"\to $5"].map(value), ["$a \\ne b$", "$\\tan(x)$", "\to $5"]);
        assert_eq!(value(r"a\tan b\nequal\text = 1"), "a\tan b\nequal\text = 1");
    }

    #[test]
    fn a_path_keeps_its_backslashes() {
        for path in [r"D:\temp\report.xlsx", r"See C:\Users\tom\notes", r"\\files01\share\new", r"src\tools\Main"] {
            assert_eq!(value(path), path);
        }
    }

    #[test]
    fn other_escapes_of_a_raw_string() {
        assert_eq!(value(r"\d caf\u00e9 C:\Data\a.txt\nNext"), "\\d café C:\\Data\\a.txt\nNext");
        assert_eq!(value(r"we have\n$$\frac{1}{2}"), "we have\n$$\\frac{1}{2}");
    }
}
