//! What a part of a long document needs of the text before it: the headings above it, and its table's header.

use std::ops::Range;

/// A longer line is text, and no heading or header.
const LONGEST_HEADING: usize = 120;
const LONGEST_HEADER: usize = 1000;
const SEPARATORS: [char; 4] = ['|', '\t', ',', ';'];
/// The level of a heading that has no `#` to tell it.
const PLAIN_LEVEL: usize = 7;

/// A part, and the lines before it that explain it.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub part: Range<usize>,
    pub context: Vec<Range<usize>>,
}

impl Stretch {
    pub fn context_text(&self, document: &str) -> String {
        self.context.iter().map(|line| &document[line.clone()]).collect::<Vec<_>>().join("\n")
    }

    /// What quoted values may stand in. The context comes last, so that a value in both is placed in the part.
    pub fn source(&self, document: &str) -> String {
        format!("{}\n\n{}", &document[self.part.clone()], self.context_text(document))
    }

    /// Where a span of the source stands in the document.
    pub fn in_document(&self, span: Range<usize>) -> Range<usize> {
        let mut start = 0;
        for (index, piece) in [&self.part].into_iter().chain(&self.context).enumerate() {
            if span.start < start + piece.len() {
                let first = piece.start + span.start.saturating_sub(start);
                return first..piece.end.min(first + span.len());
            }
            start += piece.len() + if index == 0 { 2 } else { 1 };
        }
        self.part.end..self.part.end
    }
}

/// The headings and the header that hold at one line.
#[derive(Default)]
struct Outline {
    /// Each with its level, from the outside in.
    headings: Vec<(usize, Range<usize>)>,
    header: Vec<Range<usize>>,
    /// What separates the cells under that header.
    separator: char,
}

fn is_rule(line: &str) -> bool {
    (line.contains("--") || line.contains("==")) && line.chars().all(|c| "-=|:+ \t".contains(c))
}

/// The level of `line` if it is a heading: `## March`, one that is underlined, `MARCH`, or a short one that stands apart.
fn heading_level(line: &str, follows_blank: bool, next: &str) -> Option<usize> {
    let hashes = line.len() - line.trim_start_matches('#').len();
    if line.len() > LONGEST_HEADING || !line.contains(char::is_alphanumeric) {
        return None;
    }
    if hashes > 0 && line[hashes..].starts_with(' ') {
        return Some(hashes);
    }
    if line.contains(['|', '\t']) {
        return None;
    }
    if next.len() > 2 && ['=', '-'].iter().any(|sign| next.chars().all(|c| c == *sign)) {
        return Some(if next.starts_with('=') { 1 } else { 2 });
    }
    let is_marked = line.ends_with([':', '：']) || (line.starts_with("**") && line.ends_with("**"));
    let is_in_capitals =
        line.contains(char::is_uppercase) && !line.contains(char::is_lowercase) && !line.contains(SEPARATORS);
    let stands_apart = next.is_empty() && !line.ends_with(['.', '!', '?', '。', '"']) && !line.contains(SEPARATORS);
    // `2024-03-01` may head a section, and `12` is a page number.
    let is_name = line.contains(char::is_alphabetic) || line.len() >= "1/3/2024".len();
    (follows_blank && (is_marked || is_in_capitals || (stands_apart && is_name))).then_some(PLAIN_LEVEL)
}

/// The separator of the table that `line` is the header of. A header has no cell that is a number, and rows follow it.
fn header_separator(line: &str, next: &str) -> Option<char> {
    if line.len() > LONGEST_HEADER || line.ends_with(['.', '!', '?']) {
        return None;
    }
    if line.contains('|') && next.contains('|') && is_rule(next) {
        return Some('|');
    }
    let is_name = |cell: &str| !cell.contains(|c: char| c.is_ascii_digit()) || cell.contains(char::is_alphabetic);
    let heads = |separator: &char| {
        let count = line.matches(*separator).count();
        count > 0 && next.matches(*separator).count() >= count && line.split(*separator).all(is_name)
    };
    // Columns may also be set apart by runs of spaces.
    let is_aligned = line.contains("  ") && (next.contains("  ") || is_rule(next)) && line.split("  ").all(is_name);
    SEPARATORS.into_iter().find(heads).or(is_aligned.then_some(' '))
}

impl Outline {
    fn enter(&mut self, document: &str, line: &Range<usize>, follows_blank: bool, next: &str) {
        let text = &document[line.clone()];
        if !self.header.is_empty() && is_rule(text) {
            self.header.extend((self.header.len() == 1).then(|| line.clone()));
            return;
        }
        let is_row = !self.header.is_empty() && text.contains(self.separator) && !text.starts_with("# ");
        if is_row && !follows_blank {
            return;
        }
        if let Some(level) = heading_level(text, follows_blank, next) {
            self.headings.retain(|(outer, _)| *outer < level);
            self.headings.push((level, line.clone()));
            self.header.clear();
        } else if let Some(separator) = header_separator(text, next) {
            self.header = vec![line.clone()];
            self.separator = separator;
        } else if !is_row || self.separator == ' ' {
            self.header.clear();
        }
    }
}

/// Each of `parts`, which are in order, with its context.
pub(super) fn with_context(document: &str, parts: Vec<Range<usize>>) -> Vec<Stretch> {
    let mut start = 0;
    let lines = document.split('\n').map(|line| {
        let first = start + (line.len() - line.trim_start().len());
        start += line.len() + 1;
        first..first + line.trim().len()
    });
    let mut lines = lines.peekable();
    let mut outline = Outline::default();
    let mut follows_blank = true;
    let with_context = |part: Range<usize>| {
        // The part's own first line may end a section or a table.
        while let Some(line) = lines.next_if(|line| line.start <= part.start) {
            if !line.is_empty() {
                let next = lines.peek().map_or("", |next| &document[next.clone()]);
                outline.enter(document, &line, follows_blank, next);
            }
            follows_blank = line.is_empty();
        }
        let all = outline.headings.iter().map(|(_, line)| line).chain(&outline.header);
        Stretch { context: all.filter(|line| line.end <= part.start).cloned().collect(), part }
    };
    parts.into_iter().map(with_context).collect()
}

#[cfg(test)]
mod tests {
    use super::with_context;

    #[test]
    fn a_part_gets_the_headings_and_the_header_above_it() {
        for (document, context) in [
            (
                "# Year\n## May\nx.\n## June\n| a | b |\n|---|---|\n| 1 | 2 |\n@| 3 | 4 |",
                "# Year\n## June\n| a | b |\n|---|---|",
            ),
            ("## Opening\nx.\n\n## 2024-03-01\ny.\n@z.", "## 2024-03-01"),
            ("Refunds\n\nx.\n\n12\n\ny.\n@z.", "Refunds"),
            ("name,qty\r\nbolt,3\r\n@nut,4", "name,qty"),
            ("name,city\nAna,Oban\nBo,Mull\n@Cy,Skye", "name,city"),
            ("MARCH\nItem    Qty\nbolt    3\n@nut     4", "MARCH\nItem    Qty"),
            ("Refunds\n=======\nAna got 10.\n@Bo got 20.", "Refunds"),
            ("Refunds\n\nAna got 10.\n@Bo got 20.", "Refunds"),
            ("| a | b |\n|---|---|\n| 1 | 2 |\n\nThat is all.\n@Or not.", ""),
            ("# May\nx.\n\n@# June\ny.", ""),
            ("Ana,10\nBo,20\n@Cy,30", ""),
            ("Ana paid 10, in cash.\nBo paid 20, by card.\n@Cy paid 30, late.", ""),
        ] {
            let start = document.find('@').unwrap();
            let document = document.replace('@', "");
            let stretch = with_context(&document, std::iter::once(start..document.len()).collect()).remove(0);
            assert_eq!(stretch.context_text(&document), context, "{document}");
            let source = stretch.source(&document);
            let last_word = source.trim_end().rfind([' ', '\n']).map_or(0, |at| at + 1)..source.trim_end().len();
            assert_eq!(document[stretch.in_document(last_word.clone())], source[last_word]);
        }
    }
}
