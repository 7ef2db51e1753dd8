//! Reads the one value that was asked for, in a reply's calls or in its text.

use crate::ask::history::written_call;
use crate::ask::job::Job;
use crate::ask::plan::Plan;
use crate::ask::reply::Reply;
use crate::ask::wording::{refusal, unknown_tool};
use crate::fit::Asked;
use crate::parser::Checked;
use crate::parser::actions::written_calls;
use crate::schema::shape::{Kind, ShapeId, Shapes};
use crate::schema::spelling::fold;
use crate::{Ending, Error, ErrorKind, Parser};

/// The parser for a reply's text.
pub(super) fn for_text(parser: &Parser, ending: Ending) -> Parser {
    if ending == Ending::Unknown { parser.clone() } else { parser.clone().ending(ending) }
}

/// The parser for a call's arguments. Servers report a cut-off call as finished, so only its text can show that it is.
pub(super) fn for_arguments(parser: &Parser, ending: Ending) -> Parser {
    parser.clone().ending(if ending == Ending::Cut { Ending::Cut } else { Ending::Unknown })
}

/// Arguments that are absent are none.
pub(super) fn or_none(arguments: &str) -> &str {
    if matches!(arguments.trim(), "" | "null") { "{}" } else { arguments }
}

/// The type, or its items if it is a list.
fn item(shapes: &Shapes) -> ShapeId {
    if let Kind::List(list) = shapes.core(Shapes::ROOT) { list.item } else { Shapes::ROOT }
}

/// The names by which a call may pick a variant of the type or of its items.
fn variant_names(shapes: &Shapes) -> Vec<&str> {
    let literals = |id: ShapeId| match shapes.core(id) {
        Kind::Literals(literals) => literals.values.iter().filter_map(|value| value.text()).collect(),
        _ => Vec::new(),
    };
    let Kind::Union(union) = shapes.core(item(shapes)) else { return literals(item(shapes)) };
    let of_choice = |id: &ShapeId| match (shapes.core(*id), &union.tag) {
        (Kind::Object(object), tag) => {
            let tagged = tag.as_ref().and_then(|tag| object.fields.iter().find(|field| field.name == tag.key));
            let title = shapes.list[*id].name.as_deref().filter(|_| !shapes.of_rust_type);
            match (tagged, &object.fields[..]) {
                (Some(tag), _) => literals(tag.shape),
                (None, [only]) => title.into_iter().chain([only.name.as_str()]).collect(),
                (None, _) => title.into_iter().collect(),
            }
        }
        _ => literals(*id),
    };
    union.choices.iter().flat_map(of_choice).collect()
}

struct Reader<'r, 'a> {
    plan: &'r Plan,
    job: &'r Job<'a>,
    reply: &'r Reply,
    variants: Vec<&'r str>,
}

type Outcome = (String, Result<Checked, Error>);

impl Reader<'_, '_> {
    fn is_own(&self, name: &str) -> bool {
        name.is_empty() || name == Asked::WRAPPER || fold(name) == fold(&self.plan.name)
    }

    /// Where no tool was offered, a call's name says nothing.
    fn is_unknown(&self, name: &str) -> bool {
        let bare = name.rsplit('.').next().unwrap_or(name);
        let is_variant = self.variants.iter().any(|variant| [name, bare].map(fold).contains(&fold(variant)));
        self.plan.strategy.uses_tool() && !self.is_own(name) && !self.is_own(bare) && !is_variant
    }

    fn unknown(&self, name: &str, text: String) -> Outcome {
        let error =
            unknown_tool(name, [self.plan.name.as_str()].into_iter().chain(self.variants.iter().copied()), &text);
        (text, Err(error))
    }

    fn check(&self, parser: Parser, text: String) -> Outcome {
        let checked = parser.check(&self.job.schema, &text, self.job.verify);
        (text, checked)
    }

    fn calls(&self) -> Outcome {
        // The name of another tool may be that of a variant.
        let written = |(name, arguments): (&str, &str)| match self.is_own(name) {
            true => or_none(arguments).to_owned(),
            false => written_call(name, or_none(arguments)),
        };
        let calls = || self.reply.calls.iter().map(|call| (call.name(), call.arguments()));
        let (unknown, known): (Vec<_>, Vec<_>) = calls().partition(|(name, _)| self.is_unknown(name));
        // Beside a call that gives the one value, another is no part of the answer. Among several it would be lost.
        let takes_several = item(self.job.schema.shapes()) != Shapes::ROOT || !self.variants.is_empty();
        let read = |calls: Vec<(&str, &str)>| {
            let text = calls.into_iter().map(written).collect::<Vec<_>>().join("\n");
            self.check(for_arguments(&self.plan.parser, self.reply.ending), text)
        };
        let all = read(calls().collect());
        match (unknown.first(), &all.1) {
            (None, _) => all,
            (Some((name, _)), _) if known.is_empty() || takes_several => self.unknown(name, all.0),
            // It is a rival all the same if it fits.
            (_, Err(error)) if matches!(error.kind(), ErrorKind::Ambiguous | ErrorKind::Truncated) => all,
            _ => read(known),
        }
    }

    fn text(&self) -> Outcome {
        let (parser, text) = (for_text(&self.plan.parser, self.reply.ending), self.reply.text.clone());
        if !self.plan.strategy.uses_tool() {
            return self.check(parser, text);
        }
        let written = written_calls(&parser, &self.reply.text);
        if let Some(name) = written.iter().filter_map(|call| call.name()).find(|name| self.is_unknown(name)) {
            return self.unknown(name, text);
        }
        let takes_objects = self
            .job
            .schema
            .shapes()
            .any_choice(item(self.job.schema.shapes()), &mut |kind| matches!(kind, Kind::Object(_)));
        match self.check(parser, text) {
            (text, Ok(checked))
                if takes_objects && written.is_empty() && checked.is_call_only_mentioned(!self.variants.is_empty()) =>
            {
                let error = refusal(
                    ErrorKind::NoAnswer,
                    &text,
                    format!("a call of {}", self.plan.name),
                    "text that only mentions one",
                );
                (text, Err(error))
            }
            outcome => outcome,
        }
    }
}

/// Reads the calls' arguments or else the text, whichever came. Gives what it read.
pub(in crate::ask) fn read(plan: &Plan, job: &Job<'_>, reply: &Reply) -> Outcome {
    let shapes = job.schema.shapes();
    let reader = Reader { plan, job, reply, variants: variant_names(shapes) };
    if reply.calls.is_empty() {
        return reader.text();
    }
    let of_calls = reader.calls();
    // Text beside a call is mostly talk, which only a structure can be told from.
    let is_structure = !shapes.any_choice(Shapes::ROOT, &mut |kind| !matches!(kind, Kind::Object(_) | Kind::List(_)));
    let is_blank = reply.calls.iter().all(|call| or_none(call.arguments()).trim() == "{}");
    match &of_calls.1 {
        Err(error) if is_structure && (is_blank || error.kind() == ErrorKind::NoAnswer) => {
            Some(reader.text()).filter(|(_, checked)| checked.is_ok()).unwrap_or(of_calls)
        }
        _ => of_calls,
    }
}
