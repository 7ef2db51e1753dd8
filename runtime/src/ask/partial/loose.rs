//! Reads all that a refused reply held, its faulty values too.

use serde_json::{Map, Value, json};

use crate::ask::place::Place;
use crate::{Ending, Grade, Parsed, Parser, RepairKind, Schema};

/// Tables, lines and tags are seldom deeper, and a recursive type has no end.
const DEEPEST: usize = 4;
const MOST_PLACES: usize = 2000;

/// A schema with the lists and keys of `place`, and any text for each scalar.
fn layout(place: &Place<'_>, depth: usize, places_left: &mut usize) -> Value {
    if depth == DEEPEST || *places_left == 0 {
        return json!({});
    }
    *places_left -= 1;
    let mut inner = |place: Place<'_>| layout(&place, depth + 1, places_left);
    if !place.fields().is_empty() {
        let mut properties = Map::new();
        for field in place.fields() {
            properties.insert(field.name.clone(), inner(place.member(&field.name)));
        }
        json!({"type": ["object", "null"], "properties": properties})
    } else if !place.objects().is_empty() {
        json!({"type": ["object", "null"], "additionalProperties": inner(place.member(""))})
    } else if place.is_list() {
        json!({"type": ["array", "null"], "items": inner(place.item(0))})
    } else {
        json!({"type": ["string", "null"]})
    }
}

/// As JSON, with the repairs that it took. `None` if it has rivals, of which the model is to pick one.
pub(super) fn read(parser: &Parser, schema: &Schema, text: &str) -> Option<Parsed<String>> {
    let parser = parser.clone().max_grade(Grade::Lossy).ending(Ending::Unknown);
    // A table, bullets or lines can be read only by their type.
    let by_layout = || {
        let layout = layout(&Place::root(schema.shapes()), 0, &mut { MOST_PLACES });
        parser.parse_json(&layout.to_string().parse().ok()?, text).ok()
    };
    let read = parser.repair(text).ok().or_else(by_layout)?;
    let has_rival = read.repairs().iter().any(|repair| repair.kind() == RepairKind::Rival);
    if has_rival { None } else { Some(read) }
}
