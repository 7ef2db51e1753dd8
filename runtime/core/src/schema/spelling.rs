//! Finding a key or a variant under another spelling.

use crate::sorting::sort_by;

/// What a written name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    /// The name itself or a declared alias.
    Exact(usize),
    Respelled(usize),
    Several,
    None,
}

impl Match {
    /// The position of the one name that is meant, however it was spelt.
    #[inline]
    pub fn position(self) -> Option<usize> {
        match self {
            Match::Exact(index) | Match::Respelled(index) => Some(index),
            Match::Several | Match::None => None,
        }
    }
}

/// Names with their positions, as written and folded, each sorted by length and then by text.
#[derive(Debug, Default)]
pub struct Spellings {
    exact: Vec<(String, usize)>,
    folded: Vec<(String, Option<usize>)>,
}

/// Equality of two names. They are short, so this beats a call of `memcmp`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            8..=16 => ends::<8>(a, b),
            4..8 => ends::<4>(a, b),
            2..4 => ends::<2>(a, b),
            _ => a == b,
        }
}

/// A short key with its colon, in a form that one comparison finds.
#[derive(Clone, Copy, Debug)]
pub struct ShortKey {
    bytes: u128,
    mask: u128,
}

impl ShortKey {
    const NOWHERE: ShortKey = ShortKey { bytes: 1, mask: 0 };

    /// `"name":`
    pub fn quoted(name: &str) -> ShortKey {
        ShortKey::of(&format!("\"{name}\":"))
    }

    /// `name: `, if the name needs no quotes.
    pub fn bare(name: &str) -> ShortKey {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_plain);
        if is_name { ShortKey::of(&format!("{name}: ")) } else { ShortKey::NOWHERE }
    }

    fn of(written: &str) -> ShortKey {
        let bytes = written.bytes().rev().fold(0, |all, byte| all << 8 | u128::from(byte));
        match written.len() {
            ..=16 => ShortKey { bytes, mask: u128::MAX >> (128 - 8 * written.len()) },
            _ => ShortKey::NOWHERE,
        }
    }

    /// False also within 16 bytes of the end.
    #[inline(always)]
    pub fn stands_at(&self, text: &[u8], at: usize) -> bool {
        let chunk = text.get(at..at + 16).and_then(<[u8]>::first_chunk);
        chunk.is_some_and(|chunk| u128::from_le_bytes(*chunk) & self.mask == self.bytes)
    }
}

#[inline]
fn search<T: Copy>(entries: &[(String, T)], name: &[u8]) -> Option<T> {
    if entries.len() <= 12 {
        return entries.iter().find(|(entry, _)| same(entry.as_bytes(), name)).map(|(_, found)| *found);
    }
    let found =
        entries.binary_search_by(|(entry, _)| entry.len().cmp(&name.len()).then_with(|| entry.as_bytes().cmp(name)));
    found.ok().map(|index| entries[index].1)
}

impl Spellings {
    /// Of two equal names the first counts.
    pub fn new<'n>(names: impl IntoIterator<Item = (&'n str, usize)>) -> Spellings {
        let mut exact: Vec<(String, usize)> = names.into_iter().map(|(name, at)| (name.to_owned(), at)).collect();
        sort_by(&mut exact, |a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
        exact.dedup_by(|later, first| later.0 == first.0);
        let mut folded: Vec<_> = exact.iter().map(|(name, at)| (fold(name), Some(*at))).collect();
        folded.retain(|(name, _)| !name.is_empty());
        sort_by(&mut folded, |a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
        folded.dedup_by(|later, first| {
            if later.0 == first.0 && later.1 != first.1 {
                first.1 = None;
            }
            later.0 == first.0
        });
        Spellings { exact, folded }
    }

    #[inline]
    pub fn exact(&self, name: &str) -> Option<usize> {
        search(&self.exact, name.as_bytes())
    }

    pub fn find(&self, name: &str) -> Match {
        if let Some(at) = self.exact(name) {
            return Match::Exact(at);
        }
        let longest = self.folded.last().map_or(0, |(name, _)| name.len());
        if name.len() > 4 * longest + 16 {
            return Match::None;
        }
        let mut buffer = [0; 48];
        let found = match fold_plain(name, &mut buffer) {
            Some(folded) => search(&self.folded, folded),
            None => search(&self.folded, fold(name).as_bytes()),
        };
        match found {
            Some(Some(at)) => Match::Respelled(at),
            Some(None) => Match::Several,
            None => Match::None,
        }
    }

    /// All declared names and aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.exact.iter().map(|(name, _)| name.as_str())
    }

    /// All declared names and aliases, each with its position.
    pub fn entries(&self) -> impl Iterator<Item = (&str, usize)> {
        self.exact.iter().map(|(name, at)| (name.as_str(), *at))
    }

    /// The declared names and aliases that stand for `position`.
    pub fn names_of(&self, position: usize) -> impl Iterator<Item = &str> {
        self.exact.iter().filter(move |(_, at)| *at == position).map(|(name, _)| name.as_str())
    }
}

/// [`fold`] for the common name of ASCII letters, spaces and underscores, without allocating.
fn fold_plain<'b>(name: &str, buffer: &'b mut [u8; 48]) -> Option<&'b [u8]> {
    let mut length = 0;
    for byte in name.bytes() {
        if byte.is_ascii_alphabetic() {
            *buffer.get_mut(length)? = byte | 0x20;
            length += 1;
        } else if byte != b'_' && byte != b' ' {
            return None;
        }
    }
    Some(&buffer[..length])
}

/// A name without case, word separators, and the markup or full stop around it.
///
/// Other signs carry meaning and stay: `C++` is not `C`, `A-` is not `A`, and `1-2` is not `12`.
pub fn fold(name: &str) -> String {
    // Some models escape each underscore, as in Markdown.
    if name.contains("\\_") {
        return fold(&name.replace('\\', ""));
    }
    let markup = |c: char| c.is_whitespace() || "\"'`_“”‘’「」".contains(c);
    let mut name = name.trim_start_matches(markup).trim_end_matches(|c| markup(c) || ".!:,;。".contains(c));
    while let Some(inner) = name.strip_prefix('*').and_then(|rest| rest.strip_suffix('*')) {
        name = inner.trim_end_matches(['.', '!', ':']);
    }
    // `Weight (kg)`
    if let Some((head, unit)) =
        name.strip_suffix(')').and_then(|rest| rest.split_once(" (")).filter(|(_, unit)| !unit.contains('('))
    {
        return fold(head) + &fold(unit);
    }
    let mut folded = String::with_capacity(name.len());
    let mut gap = None;
    for c in name.chars() {
        if c.is_whitespace() || matches!(c, '_' | '-' | '‑') {
            gap = if gap == Some('-') { gap } else { Some(if c == '-' { c } else { ' ' }) };
            continue;
        }
        match (gap.take(), folded.chars().next_back()) {
            (Some('-'), None) => folded.push('-'),
            (Some(_), Some(last)) if last.is_numeric() && c.is_numeric() => folded.push('-'),
            _ => {}
        }
        folded.extend(c.to_lowercase());
    }
    folded.extend(gap);
    folded
}
