//! Backslashes: whether a string was written raw, and its value either way.

use super::{Flags, Node};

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

/// Folders that make `C:\new` a path even with no file name after it.
const FOLDERS: &str = "backup backups bin books boot build files folder fonts net new node node_modules nodejs notes npm \
    release repo report reports repos resources results root run temp templates test testing tests tmp tools";

fn word_at(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().take(32).take_while(|byte| byte.is_ascii_alphabetic()).count()]
}

fn is_latex(after: &[u8]) -> bool {
    let word = word_at(after);
    // A line may well begin with "e.g." or "i)".
    let list_item = word.len() == 2 && matches!(after.get(2), Some(b'.' | b')' | b'-' | b'\''));
    word.len() > 1 && !list_item && LATEX.split(' ').any(|command| command.as_bytes() == word)
}

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| (1..=5).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_alphanumeric()))
}

/// Whether the string that starts at `at` may start with a drive, a host, a variable or `.\`.
#[inline]
pub(crate) fn may_be_path(bytes: &[u8], at: usize) -> bool {
    matches!(bytes[at..], [_, b':', ..] | [b'\\', b'\\', ..] | [b'%' | b'.', ..])
}

/// Whether a string is plainly one Windows path whose backslashes were not doubled.
pub(super) fn is_one_path(written: &str) -> bool {
    let host = written.strip_prefix("\\\\");
    let Some((root, names)) = host.unwrap_or(written).split_once('\\') else { return false };
    let is_name = |name: &str| {
        name.len() > 1 && !name.contains(['"', '<', '>', '|', '?', '*', ':', '/']) && !name.ends_with(['.', ' '])
    };
    let is_root = match root.as_bytes() {
        _ if host.is_some() => root.len() > 1 && root.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)),
        [drive, b':'] => drive.is_ascii_alphabetic(),
        [b'%', name @ .., b'%'] => !name.is_empty() && name.iter().all(u8::is_ascii_alphabetic),
        _ => matches!(root, "." | ".."),
    };
    let is_folder = |name: &str| FOLDERS.split(' ').any(|folder| name.split([' ', '-']).next() == Some(folder));
    let (first, last) = (names.split('\\').next().unwrap_or_default(), names.rsplit('\\').next().unwrap_or_default());
    // `Q:\nnew` and `A:` start a question and its answer.
    let is_known = is_folder(if host.is_some() { last } else { first }) && !root.starts_with(['A', 'a', 'Q', 'q']);
    is_root
        && names.split('\\').all(|name| is_name(name) && escaped_unit(name.as_bytes()).is_none())
        && (is_known || (has_extension(last) && !written.contains(' ')))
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
pub(crate) fn innocent(after: &[u8]) -> Option<(char, usize)> {
    match *after.first()? {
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
}

pub(super) fn classify(written: &str) -> Backslashes {
    let (bytes, mut at, mut found) = (written.as_bytes(), 0, Backslashes::default());
    let (mut raw, mut looks_raw) = (false, is_one_path(written));
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let after = &bytes[at + offset + 1..];
        at += offset + 2;
        found.flags = Flags::ESCAPES;
        match (after.first(), escaped_char(after)) {
            (Some(b'"' | b'\\' | b'/' | b'n' | b'r' | b't'), _) => {}
            (Some(b'b' | b'f'), _) => looks_raw |= is_latex(after),
            (Some(b'\'' | b'`' | b'\n' | b'\r'), _) => found.repaired = true,
            (_, Some((c, length))) => {
                (found.half_character, at) = (found.half_character || c.is_none(), at + length - 1)
            }
            _ => raw = true,
        }
    }
    if raw || looks_raw {
        let also_json = if raw || found.repaired || found.half_character { 0 } else { Flags::ALSO_JSON };
        found = Backslashes { flags: Flags::RAW | also_json, repaired: true, half_character: false };
    }
    found
}

/// Appends the value of the string node whose text is `written`.
pub(crate) fn decode(written: &str, node: Node, out: &mut String) {
    let (mut rest, mut path) = (written, Path::default());
    while let Some(offset) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.push_str(&rest[..offset]);
        let (before, after) = (&written[..written.len() - rest.len() + offset], &rest[offset + 1..]);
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
            raw_escape(before, &rest[..offset], after, &mut path, out)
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

/// Whether the last backslash was part of a path.
#[derive(Default)]
struct Path {
    inside: bool,
    /// The path began with a drive or a host, so its names may hold spaces.
    rooted: bool,
}

/// As [`json_escape`], for a raw string. `since` is the text since the last backslash.
fn raw_escape(before: &str, since: &str, after: &str, path: &mut Path, out: &mut String) -> usize {
    let is_name = |c: char| c.is_alphanumeric() || "_-.$~%()+@&".contains(c);
    let is_title = since.split(' ').all(|word| !word.starts_with(char::is_lowercase));
    let word = &since[since.trim_end_matches(|c| is_name(c) || c == ':').len()..];
    let next = &after[..after.find(|c| !is_name(c)).unwrap_or(after.len())];
    let starts_word =
        since.len() > word.len() || before.len() == word.len() || out[..out.len() - word.len()].ends_with('\n');
    let drive = matches!(word.as_bytes(), [.., letter, b':'] if letter.is_ascii_alphabetic())
        && (word.len() == 2 || word[..word.len() - 2].ends_with('('))
        && starts_word;
    let is_inside = |c: char| is_name(c) || (path.rooted && " *{}<>'".contains(c)) || (is_title && " ,".contains(c));
    let named = (since.len() > 1 || since == "*") && since.chars().all(is_inside) && !since.ends_with([',', '\'']);
    let continued = path.inside && named && !since.ends_with(['.', ' ']) && since.matches(' ').count() < 4;
    let leads_on = after[next.len()..].starts_with('\\')
        && after[next.len() + 1..].starts_with(|c: char| c.is_alphabetic() && !"nrt".contains(c));
    let relative = starts_word
        && next.len() > 1
        && (matches!(word, "." | ".." | "~")
            || word.starts_with("$env:")
            || (word.len() > 2 && word.starts_with('%') && word.ends_with('%')));
    let folder = starts_word
        && word.len() > 1
        && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        && next.len() > 1;
    path.rooted = drive || (continued && path.rooted);
    path.inside = drive || continued || relative || folder;
    match after.as_bytes().first() {
        Some(quote @ (b'"' | b'\'')) => out.push(char::from(*quote)),
        Some(b'\\') => {
            let host = after[1..].split_once('\\').filter(|(host, share)| {
                host.len() > 1
                    && host.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
                    && share.starts_with(is_name)
            });
            let network = word.is_empty() && starts_word && host.is_some();
            out.push_str(if network { "\\\\" } else { "\\" });
            (path.inside, path.rooted) = (path.inside || network, path.rooted || network);
        }
        Some(b'n' | b'r' | b't') => {
            // After a file's name, or before a capital, a new line is likelier than a folder.
            let more_path =
                next.len() > 1 && !next[1..].starts_with(char::is_uppercase) && !has_extension(since) || leads_on;
            let is_path = (more_path && (drive || continued || relative))
                || (folder && leads_on && !next[1..].starts_with(char::is_uppercase));
            if !is_path && !is_latex(after.as_bytes()) {
                *path = Path::default();
                return json_escape(before, after, out);
            }
            out.push('\\');
            return 0;
        }
        _ => {
            out.push('\\');
            return 0;
        }
    }
    1
}
