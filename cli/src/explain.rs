//! Repairs and problems under the reply's own lines, as a compiler shows them.

use std::io::IsTerminal;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use llm_output::{Error, Grade, Parsed};

fn render(groups: &[Group<'_>]) -> String {
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour { Renderer::styled() } else { Renderer::plain() }.render(groups)
}

/// Only the lines of `span` are handed over, so that a long reply with many repairs stays cheap.
fn snippet<'a>(
    reply: &'a str,
    name: &'a str,
    span: Range<usize>,
    path: &'a str,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let start = reply[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = reply[span.end..].find('\n').map_or(reply.len(), |at| span.end + at);
    let mark = AnnotationKind::Primary
        .span(span.start - start..span.end - start)
        .label(Some(path).filter(|path| !path.is_empty()));
    Snippet::source(&reply[start..end]).line_start(1 + reply[..start].matches('\n').count()).path(name).annotation(mark)
}

pub fn problems(error: &Error, reply: &str, name: &str) -> String {
    let groups = error.problems().iter().map(|problem| {
        let title = Level::ERROR.primary_title(format!("expected {}, found {}", problem.expected(), problem.found()));
        render(&[title.element(snippet(reply, name, problem.span(), problem.path()))])
    });
    groups.collect::<Vec<_>>().join("\n\n")
}

pub fn repairs(parsed: &Parsed<String>, reply: &str, name: &str) -> String {
    let groups = parsed.repairs().iter().map(|repair| {
        let level = if repair.grade() == Grade::Lossy { Level::WARNING } else { Level::NOTE }
            .with_name(repair.grade().to_string());
        let title = level.primary_title(repair.kind().description()).id(repair.kind().name());
        render(&[title.element(snippet(reply, name, repair.span(), repair.path()))]) + "\n\n"
    });
    match (parsed.repairs().len(), parsed.omitted_repairs()) {
        (0, _) => "no repairs".to_owned(),
        (1, _) => groups.collect::<String>() + "1 repair",
        (count, 0) => format!("{}{count} repairs", groups.collect::<String>()),
        (count, more) => format!("{}{count} repairs, and {more} more", groups.collect::<String>()),
    }
}
