//! Repairs and problems under the reply's own lines, as a compiler shows them.

use std::io::IsTerminal;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use llm_output::{Error, Grade, Parsed};

use crate::failure::one_line;

/// The renderer shows the control characters up to DEL as symbols, and lets those after it through.
fn render(groups: &[Group<'_>]) -> String {
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let shown = if has_colour { Renderer::styled() } else { Renderer::plain() }.render(groups);
    shown.replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "\u{fffd}")
}

/// How much of a long line is shown on each side of a span's start and end.
const MARGIN: usize = 80;
/// How much of a long span is shown.
const LONGEST_SPAN: usize = 600;

/// Cuts snippets out of a reply, at a cost that does not grow with it.
struct Snippets<'a> {
    reply: &'a str,
    name: &'a str,
    /// Where each line starts.
    lines: Vec<usize>,
}

impl<'a> Snippets<'a> {
    fn new(reply: &'a str, name: &'a str) -> Snippets<'a> {
        let lines = std::iter::once(0).chain(reply.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Snippets { reply, name, lines }
    }

    /// The lines of `span`, or as much of them as stands near it.
    fn at(&self, span: Range<usize>, label: &str) -> Snippet<'a, Annotation<'a>> {
        let reply = self.reply;
        let span = span.start..reply.floor_char_boundary(span.end.min(span.start + LONGEST_SPAN));
        let line = self.lines.partition_point(|start| *start <= span.start);
        let line_end =
            self.lines.get(self.lines.partition_point(|start| *start <= span.end)).map_or(reply.len(), |next| next - 1);
        let is_long = line_end - self.lines[line - 1] > span.len() + 4 * MARGIN;
        let margin = if is_long { MARGIN } else { reply.len() };
        let start = reply.ceil_char_boundary(span.start.saturating_sub(margin).max(self.lines[line - 1]));
        let end = reply.floor_char_boundary((span.end + margin).min(line_end));
        let mark = AnnotationKind::Primary
            .span(span.start - start..span.end - start)
            .label(Some(one_line(label)).filter(|label| !label.is_empty()));
        // The column in a path's line would be counted from the cut.
        let path = Some(one_line(self.name)).filter(|_| start == self.lines[line - 1]);
        Snippet::source(&reply[start..end]).line_start(line).path(path).annotation(mark)
    }
}

pub fn problems(error: &Error, reply: &str, name: &str) -> String {
    let snippets = Snippets::new(reply, name);
    let groups = error.problems().iter().map(|problem| {
        let title = Level::ERROR.primary_title(format!("expected {}, found {}", problem.expected(), problem.found()));
        render(&[title.element(snippets.at(problem.span(), problem.path()))])
    });
    groups.collect::<Vec<_>>().join("\n\n")
}

pub fn repairs(parsed: &Parsed<String>, reply: &str, name: &str) -> String {
    let snippets = Snippets::new(reply, name);
    let groups = parsed.repairs().iter().map(|repair| {
        let level = if repair.grade() == Grade::Lossy { Level::WARNING } else { Level::NOTE }
            .with_name(repair.grade().to_string());
        let title = level.primary_title(repair.kind().description()).id(repair.kind().name());
        render(&[title.element(snippets.at(repair.span(), repair.path()))]) + "\n\n"
    });
    let quotes = parsed
        .quotes()
        .iter()
        .map(|quote| format!("{}: bytes {:?} of the source\n", one_line(quote.path()), quote.span()));
    let count = match (parsed.repairs().len(), parsed.omitted_repairs()) {
        (0, _) => "no repairs".to_owned(),
        (1, _) => "1 repair".to_owned(),
        (count, 0) => format!("{count} repairs"),
        (count, more) => format!("{count} repairs, and {more} more"),
    };
    groups.chain(quotes).chain([count]).collect()
}
