//! Windows paths in strings whose backslashes were not doubled.

/// Folders that make `C:\new` a path even with no file name after it.
const FOLDERS: &str = "backup backups bin books boot build files folder fonts net new node node_modules nodejs notes npm \
    release repo report reports repos resources results root run temp templates test testing tests tmp tools";

/// A folder's name with more spaces than this is a sentence.
const MOST_SPACES: usize = 3;

fn has_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| (1..=5).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_alphanumeric()))
}

/// Whether the string that starts at `at` may start with a drive, a host, a variable or `.\`.
#[inline]
pub fn may_be_path(bytes: &[u8], at: usize) -> bool {
    matches!(bytes[at..], [_, b':', ..] | [b'\\', b'\\', ..] | [b'%' | b'.', ..])
}

/// Whether a string is plainly one Windows path whose backslashes were not doubled.
pub(super) fn is_one_path(written: &str) -> bool {
    let host = written.strip_prefix("\\\\");
    let Some((root, names)) = host.unwrap_or(written).split_once('\\') else { return false };
    let is_name = |name: &str| {
        name.len() > 1 && !name.contains(['"', '<', '>', '|', '?', '*', ':', '/']) && !name.ends_with(['.', ' '])
    };
    let is_escape = |name: &str| matches!(name.as_bytes().get(..5), Some([b'u', digits @ ..]) if digits.iter().all(u8::is_ascii_hexdigit));
    let is_root = match root.as_bytes() {
        _ if host.is_some() => root.len() > 1 && root.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)),
        [drive, b':'] => drive.is_ascii_alphabetic(),
        [b'%', name @ .., b'%'] => !name.is_empty() && name.iter().all(u8::is_ascii_alphabetic),
        _ => matches!(root, "." | ".."),
    };
    let is_folder = |name: &str| FOLDERS.split(' ').any(|folder| name.split([' ', '-']).next() == Some(folder));
    let first = names.split('\\').next().unwrap_or_default();
    let last = names.rsplit('\\').next().unwrap_or_default();
    // `Q:\nnew` and `A:` start a question and its answer.
    let is_known = is_folder(if host.is_some() { last } else { first }) && !root.starts_with(['A', 'a', 'Q', 'q']);
    is_root
        && names.split('\\').all(|name| is_name(name) && !is_escape(name))
        && (is_known || (has_extension(last) && !written.contains(' ')))
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || "_-.$~%()+@&".contains(c)
}

/// A backslash in a raw string.
#[derive(Clone, Copy)]
pub(super) struct Backslash<'t> {
    pub before: &'t str,
    /// The text since the backslash before it.
    pub since: &'t str,
    pub after: &'t str,
}

impl<'t> Backslash<'t> {
    /// The word that it follows.
    fn word(self) -> &'t str {
        &self.since[self.since.trim_end_matches(|c| is_name(c) || c == ':').len()..]
    }

    /// The name that follows it.
    fn next(self) -> &'t str {
        &self.after[..self.after.find(|c| !is_name(c)).unwrap_or(self.after.len())]
    }

    /// `C:\`, `(C:\`
    fn follows_drive(self) -> bool {
        matches!(self.word().as_bytes(), [letter, b':'] | [.., b'(', letter, b':'] if letter.is_ascii_alphabetic())
    }

    /// `..\temp`, `%HOME%\temp`
    fn follows_base(self) -> bool {
        let word = self.word();
        let is_variable = word.starts_with("$env:") || (word.len() > 2 && word.starts_with('%') && word.ends_with('%'));
        self.next().len() > 1 && (matches!(word, "." | ".." | "~") || is_variable)
    }

    /// `src\tools`
    fn is_between_names(self) -> bool {
        let is_plain = self.word().chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        is_plain && self.word().len() > 1 && self.next().len() > 1
    }

    /// `\tools\Main`: after the next name comes a backslash that is no escape.
    fn leads_on(self) -> bool {
        let rest = self.after[self.next().len()..].strip_prefix('\\');
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() && !"nrt".contains(c)))
    }

    /// `\\files01\share`
    fn opens_host(self) -> bool {
        let is_host = |host: &str| host.len() > 1 && host.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        let parts = self.after.strip_prefix('\\').and_then(|rest| rest.split_once('\\'));
        self.word().is_empty() && parts.is_some_and(|(host, share)| is_host(host) && share.starts_with(is_name))
    }
}

/// Where a backslash stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PathPlace {
    /// So plainly in a path that `\n` is the start of a name.
    InPath,
    BeforeHost,
    Elsewhere,
}

/// Whether the last backslash was part of a path.
#[derive(Default)]
pub(super) struct Path {
    is_inside: bool,
    /// The path began with a drive or a host, so its names may hold spaces.
    is_rooted: bool,
}

impl Path {
    /// Whether `since`, the text after the last backslash, is one name of the path.
    fn goes_on(&self, since: &str) -> bool {
        let is_title = since.split(' ').all(|word| !word.starts_with(char::is_lowercase));
        let is_inside =
            |c: char| is_name(c) || (self.is_rooted && " *{}<>'".contains(c)) || (is_title && " ,".contains(c));
        let is_one_name = (since.len() > 1 || since == "*") && since.matches(' ').count() <= MOST_SPACES;
        self.is_inside && is_one_name && since.chars().all(is_inside) && !since.ends_with([',', '\'', '.', ' '])
    }

    /// Takes the next backslash. `decoded` is the string's value up to it.
    pub fn step(&mut self, backslash: Backslash<'_>, decoded: &str) -> PathPlace {
        let word = backslash.word();
        let next = backslash.next();
        let starts_word = backslash.since.len() > word.len()
            || backslash.before.len() == word.len()
            || decoded[..decoded.len() - word.len()].ends_with('\n');
        let goes_on = self.goes_on(backslash.since);
        let [has_drive, has_base, has_names, has_host] =
            [backslash.follows_drive(), backslash.follows_base(), backslash.is_between_names(), backslash.opens_host()]
                .map(|has| has && starts_word);
        self.is_rooted = has_drive || has_host || (goes_on && self.is_rooted);
        self.is_inside = has_drive || has_host || goes_on || has_base || has_names;

        // After a file's name, or before a capital, a new line is likelier than a folder.
        let second = next.chars().nth(1);
        let is_folder = second.is_some_and(|c| !c.is_uppercase()) && !has_extension(backslash.since);
        let is_sure = has_drive || goes_on || has_base;
        match backslash.leads_on() {
            _ if has_host => PathPlace::BeforeHost,
            leads_on if is_sure && (is_folder || leads_on) => PathPlace::InPath,
            true if has_names && second.is_some_and(|c| c.is_alphanumeric() && !c.is_uppercase()) => PathPlace::InPath,
            _ => PathPlace::Elsewhere,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_one_path;

    #[test]
    fn plainly_one_path() {
        assert!([r"D:\temp\report.xlsx", r"C:\new", r"%HOME%\bin\tool.exe"].into_iter().all(is_one_path));
        assert!(![r"Q:\nnew", r"a\tb", r"C:\nothing here"].into_iter().any(is_one_path));
    }
}
