//! What must hold for any text at all. The property tests and the fuzzers both call these.

use std::collections::HashSet;
use std::sync::LazyLock;

use llm_output::{Ending, Error, Grade, LlmOutput, Parsed, Parser, Schema, Stream, StreamEvent};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::cases;
use crate::types::{Move, Order, Task};

/// Every span lies in the reply, on character boundaries.
fn of_report(read: &Result<Parsed<String>, Error>, reply: &str) {
    let spans: Vec<_> = match read {
        Ok(parsed) => parsed.repairs().iter().map(|repair| repair.span()).collect(),
        Err(error) => error.problems().iter().map(|problem| problem.span()).collect(),
    };
    assert!(read.is_ok() || !spans.is_empty(), "an error with no problem for {reply:?}");
    assert!(spans.into_iter().all(|span| reply.get(span).is_some()), "a span outside {reply:?}");
}

/// What `repair` returns is valid JSON that a second repair leaves alone, and valid JSON comes back as it is.
pub fn of_repair(reply: &str) {
    for grade in [Grade::Coercion, Grade::Lossy] {
        of_repair_by(&Parser::new().max_grade(grade), reply);
    }
}

fn of_repair_by(parser: &Parser, reply: &str) {
    let read = parser.repair(reply);
    of_report(&read, reply);
    if serde_json::from_str::<Value>(reply).is_ok() {
        assert_eq!(read.as_ref().map(|parsed| parsed.value().as_str()), Ok(reply));
    }
    if let Ok(json) = read.map(Parsed::into_value) {
        assert!(serde_json::from_str::<IgnoredAny>(&json).is_ok(), "{reply:?} gave {json:?}");
        let again = Parser::new().max_depth(1000).repair(&json);
        assert_eq!(
            again.as_ref().map(|again| (again.value(), again.repairs())),
            Ok((&json, &[][..])),
            "from {reply:?}"
        );
    }
}

/// What `parse` accepts passes an independent validator.
pub fn of_parse(parser: &Parser, schema: &Schema, reply: &str) {
    let read = parser.parse_json(schema, reply);
    of_report(&read, reply);
    // The short way for valid JSON gives what the tape would.
    let outcome = |read: &Result<Parsed<String>, Error>| {
        read.clone().map(|parsed| (parsed.repairs().to_vec(), parsed.into_value()))
    };
    assert_eq!(
        outcome(&read),
        outcome(&parser.clone().__long_way().parse_json(schema, reply)),
        "{reply:?} as {schema}"
    );
    if let Ok(json) = read.map(Parsed::into_value) {
        let value: Value = serde_json::from_str(&json).unwrap_or_else(|error| panic!("{reply:?} gave {json}: {error}"));
        let document = serde_json::to_value(schema).unwrap_or_default();
        // A time may lack its offset, and a duration have a fraction, as pydantic writes them.
        let formats = ["date-time", "time", "duration"].into_iter();
        let options = formats.fold(jsonschema::options(), |options, name| options.with_format(name, |_: &str| true));
        let validator = options.should_validate_formats(true).build(&document);
        assert!(validator.is_ok_and(|validator| validator.is_valid(&value)), "{reply:?} gave {json}, against {schema}");
    }
}

/// The distinct schemas of the labelled cases, and those of some derived types.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let derived = [
        Task::llm_schema(),
        Order::llm_schema(),
        Vec::<Move>::llm_schema(),
        String::llm_schema(),
        Value::llm_schema(),
        Option::<f64>::llm_schema(),
    ];
    let mut seen = HashSet::new();
    derived
        .into_iter()
        .cloned()
        .chain(cases::all().into_iter().filter_map(|case| case.schema))
        .filter(|schema| seen.insert(schema.to_string()))
        .collect()
});

/// A parser and a schema that are picked by number.
pub fn picked(schema: u8, options: u8) -> (Parser, &'static Schema) {
    let parser = Parser::new().max_grade(if options & 1 == 0 { Grade::Coercion } else { Grade::Lossy });
    let parser = parser.ending(if options & 2 == 0 { Ending::Unknown } else { Ending::Stopped });
    let parser = if options & 4 == 0 { parser } else { parser.tag("CONTENT") };
    (parser, &SCHEMAS[usize::from(schema) % SCHEMAS.len()])
}

/// [`of_parse`], with what [`picked`] gives.
pub fn of_any_parse(schema: u8, options: u8, reply: &str) {
    let (parser, schema) = picked(schema, options);
    of_parse(&parser, schema, reply);
}

/// `text` in chunks whose lengths follow from `seed`: single characters for 0, and longer ones up to 7.
pub fn chunks(mut text: &str, seed: u64) -> impl Iterator<Item = &str> {
    let mut state = seed;
    std::iter::from_fn(move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let length = text.ceil_char_boundary(1 + (state >> 33) as usize % (1 << (seed % 8)));
        let chunk;
        (chunk, text) = text.split_at(length);
        Some(chunk).filter(|chunk| !chunk.is_empty())
    })
}

/// Every view is JSON and is what the changes give, the items since the last withdrawal are those of the answer, and valid JSON is followed to its end.
pub fn of_stream(parser: &Parser, schema: &Schema, reply: &str, seed: u64) {
    let (mut stream, mut items, mut copy) = (parser.stream_with::<Value>(schema), Vec::new(), None);
    let mut look = |stream: &mut Stream<Value>| {
        if std::iter::from_fn(|| stream.next_event()).filter(|event| *event == StreamEvent::Withdrawn).count() > 0 {
            items.clear();
        }
        items.extend(stream.items::<Value>().into_iter().flatten());
        let view = stream.json();
        assert!(view.iter().all(|view| serde_json::from_str::<IgnoredAny>(view).is_ok()), "{reply:?} showed {view:?}");
        stream.changes().iter().for_each(|change| change.apply(&mut copy));
        if let Ok(view) = view.map(|view| serde_json::from_str::<Value>(&view)).transpose() {
            let is_same =
                copy.as_ref().zip(view.as_ref()).map_or(copy == view, |(copy, view)| cases::same(copy, view, false));
            assert!(is_same, "after {:?} the changes gave {copy:?}, and the view was {view:?}", stream.text());
        }
        drop(stream.misfit());
    };
    let mut limit = None;
    for chunk in chunks(reply, seed) {
        limit = limit.or(stream.push(chunk).err());
        look(&mut stream);
    }
    let followed = stream.json();
    stream.close(Ending::Unknown);
    look(&mut stream);
    let is_list = stream.items::<Value>().is_empty();
    let parsed = stream.finish().map(|parsed| (parsed.repairs().to_vec(), parsed.into_value()));
    // Before the close, the view comes from the resumed reader alone, and not from a parse of the whole reply.
    if let Ok((repairs, value @ (Value::Object(_) | Value::Array(_)))) = &parsed
        && repairs.is_empty()
        // `[]` is a list only if no word follows it, which the close alone tells.
        && value.as_array().is_none_or(|items| !items.is_empty())
    {
        let view = followed.as_deref().and_then(|view| serde_json::from_str(view).ok()).unwrap_or_default();
        assert!(cases::same(&view, value, true), "{reply:?} was followed to {followed:?}");
    }
    assert!(limit.is_none() || parsed.is_err(), "{reply:?} was past a limit only in a stream");
    if let (Ok((_, Value::Array(wanted))), true) = (parsed, is_list) {
        assert!(cases::same(&items.clone().into(), &wanted.into(), true), "{reply:?} handed out {items:?}");
    }
}
