//! Turns compiled shapes into forms, so that a schema's prompt is laid out by the code that lays out `PROMPT`.
//!
//! Forms borrow their parts, so they are built in layers: owned words, then slices, then bodies, then notes, then
//! names. Shape `n` is slot `n`.

use super::form::{At, Form, Member, Named, Note, Role};
use super::layout::{Entry, lay_out};
use crate::schema::Doc;
use crate::schema::shape::{Count, Kind, Object, Rest, Shape, ShapeId, Shapes};

type Worded = (for<'a> fn(&'a str) -> Note<'a>, String);

/// The text that a shape's form borrows.
#[derive(Default)]
struct Words {
    notes: Vec<Worded>,
    /// The values of an enum, or the two ends of an integer type.
    values: Vec<String>,
}

fn words(shape: &Shape, of_rust_type: bool) -> Words {
    let mut words = Words::default();
    let notes = &mut words.notes;
    notes.extend(shape.description.iter().map(|text| -> Worded { (|text| Note::Description(text), text.clone()) }));
    let mut rule = |text: String| notes.push((|text| Note::Rule(text), text));
    shape.conditions.iter().cloned().for_each(&mut rule);
    let mut count = Count::ANY;
    match &shape.kind {
        Kind::Integer(numeric) | Kind::Number(numeric) => {
            numeric.min.iter().filter(|min| min.exclusive).for_each(|min| rule(format!("above {}", min.value)));
            numeric.max.iter().filter(|max| max.exclusive).for_each(|max| rule(format!("below {}", max.value)));
            numeric.multiple_of.iter().for_each(|step| rule(format!("a multiple of {step}")));
            if let Some(min) = numeric.min.filter(|min| !min.exclusive) {
                notes.push((|text| Note::Min(text), min.value.to_string()));
            }
            if let Some(max) = numeric.max.filter(|max| !max.exclusive) {
                notes.push((|text| Note::Max(text), max.value.to_string()));
            }
            words.values =
                numeric.width.map_or(vec![String::new(); 2], |(min, max)| vec![min.to_string(), max.to_string()]);
        }
        Kind::Text(textual) => {
            textual.format.iter().for_each(|format| rule(format.wording().to_owned()));
            // Beside a format, a generated pattern says the same at far greater length.
            let patterns = textual.patterns.iter().filter(|_| textual.format.is_none() || of_rust_type);
            notes.extend(patterns.map(|pattern| -> Worded { (|text| Note::Pattern(text), pattern.source.clone()) }));
            count = textual.length;
        }
        Kind::Literals(literals) => words.values = literals.values.iter().map(Doc::to_string).collect(),
        Kind::List(list) => {
            if list.unique {
                rule("no repeats".to_owned());
            }
            count = if list.prefix.is_empty() && list.count.max > 0 { list.count } else { count };
        }
        Kind::Object(object) => {
            let patterns = object.patterns.iter().filter(|(pattern, _)| !is_integer_key(&pattern.source));
            patterns.for_each(|(pattern, _)| rule(format!("keys match {}", pattern.source)));
            count = object.count;
        }
        _ => {}
    }
    notes.push((|text| Note::MinLength(text), count.min.to_string()));
    notes.push((|text| Note::MaxLength(text), count.max.to_string()));
    notes.truncate(notes.len() - usize::from(count.max == usize::MAX) - usize::from(count == Count::ANY));
    notes.extend(shape.quoted.then(|| -> Worded { (|_| Note::Quoted, String::new()) }));
    notes.extend(shape.examples.iter().map(|text| -> Worded { (|text| Note::Example(text), text.clone()) }));
    words
}

/// How schemars spells the keys of a map from integers.
fn is_integer_key(pattern: &str) -> bool {
    matches!(pattern, r"^\d+$" | r"^-?\d+$")
}

/// The key and the value of the entries that an object takes beyond its fields.
fn free_entry(object: &Object) -> Option<[Form<'static>; 2]> {
    let key = object.key_shape.map_or(Form::Word("string"), Form::Slot);
    match (object.patterns.first(), object.rest) {
        (Some((pattern, value)), _) if is_integer_key(&pattern.source) => {
            Some([Form::Integer("", ""), Form::Slot(*value)])
        }
        (Some(&(_, value)), _) | (None, Rest::Kept(value)) => Some([key, Form::Slot(value)]),
        _ => None,
    }
}

/// The forms that a shape's body points to.
fn parts<'a>(shape: &'a Shape, words: &'a Words) -> Vec<Form<'a>> {
    let slots = |ids: &[ShapeId]| ids.iter().copied().map(Form::Slot).collect();
    match &shape.kind {
        Kind::Literals(literals) => {
            let form = |(value, json): (&'a Doc, &'a String)| {
                value.text().map_or(Form::Word(json), |text| Form::Tag(text, &[]))
            };
            literals.values.iter().zip(&words.values).map(form).collect()
        }
        Kind::List(list) if list.prefix.is_empty() && list.count.max > 0 => slots(&[list.item]),
        Kind::List(list) => slots(&list.prefix),
        Kind::Object(object) => free_entry(object).map_or(Vec::new(), Vec::from),
        Kind::Union(union) => slots(&union.arms),
        Kind::Nullable(inner) => slots(&[*inner]),
        _ => Vec::new(),
    }
}

fn members<'a>(shape: &'a Shape, parts: &'a [Form<'a>]) -> Vec<Member<'a>> {
    let Kind::Object(object) = &shape.kind else { return Vec::new() };
    let role = |required: bool| if required { Role::Plain } else { Role::Optional };
    let fields = object
        .fields
        .iter()
        .filter(|field| !field.denied)
        .map(|field| Member(&field.name, &[], role(field.required), Form::Slot(field.shape)));
    let free = parts.first_chunk().map(|[key, value]| Member("", &[], Role::Flattened, Form::Map(key, value)));
    fields.chain(free).collect()
}

fn body<'a>(shape: &Shape, words: &'a Words, parts: &'a [Form<'a>], members: &'a [Member<'a>]) -> Form<'a> {
    match &shape.kind {
        Kind::Any => Form::Word("any"),
        Kind::Never => Form::Word("nothing"),
        Kind::Null => Form::Word("null"),
        Kind::Bool => Form::Word("boolean"),
        Kind::Integer(_) => Form::Integer(&words.values[0], &words.values[1]),
        Kind::Number(_) => Form::Word("number"),
        Kind::Text(_) => Form::Word("string"),
        Kind::Literals(_) if parts.len() == 1 => parts[0],
        Kind::Literals(_) | Kind::Union(_) => Form::Union(parts, true),
        Kind::List(list) if list.prefix.is_empty() && list.count.max > 0 => Form::List(&parts[0]),
        Kind::List(_) => Form::Tuple(parts),
        Kind::Object(object) if object.fields.is_empty() && !parts.is_empty() => members[0].3,
        Kind::Object(_) => Form::Object(members, false),
        Kind::Nullable(_) => Form::Nullable(&parts[0]),
        Kind::Link(inner) => Form::Slot(*inner),
    }
}

/// The name of each shape that has one. One that unions have multiplied takes that of its key, to be written once.
fn names(shapes: &Shapes) -> Vec<Option<&str>> {
    let mut names: Vec<Option<&str>> = shapes.list.iter().map(|shape| shape.name.as_deref()).collect();
    let mut is_used = vec![false; names.len()];
    let mut uses = |id: ShapeId, name| {
        if std::mem::replace(&mut is_used[id], true) && !shapes.of_rust_type {
            names[id].get_or_insert(name);
        }
    };
    for shape in &shapes.list {
        match &shape.kind {
            Kind::Object(object) => {
                object.fields.iter().for_each(|field| uses(field.shape, field.name.as_str()));
                if let Some([_, Form::Slot(value)]) = free_entry(object) {
                    uses(value, "Value");
                }
            }
            Kind::List(list) => list.prefix.iter().chain([&list.item]).for_each(|item| uses(*item, "Item")),
            _ => {}
        }
    }
    names
}

/// `None` if the prompt would be longer than `longest`.
pub(super) fn of_shapes(shapes: &Shapes, longest: usize) -> Option<String> {
    let list = &shapes.list;
    let ids = || 0..shapes.list.len();
    let words: Vec<Words> = list.iter().map(|shape| words(shape, shapes.of_rust_type)).collect();
    let notes: Vec<Vec<Note>> =
        words.iter().map(|words| words.notes.iter().map(|(note, text)| note(text)).collect()).collect();
    let parts: Vec<Vec<Form>> = ids().map(|id| parts(&list[id], &words[id])).collect();
    let members: Vec<Vec<Member>> = ids().map(|id| members(&list[id], &parts[id])).collect();
    let bodies: Vec<Form> = ids().map(|id| body(&list[id], &words[id], &parts[id], &members[id])).collect();
    let noted: Vec<Form> = ids().map(|id| Form::Noted(&notes[id], &bodies[id])).collect();
    let names = names(shapes);
    let name = |id: ShapeId| names[id].map(|name| if name.is_empty() { "Type" } else { name });
    let named =
        |id: ShapeId| Some(Named { name: name(id)?, id: id as u64, body: &noted[id], slots: &[], variants: &[] });
    let named: Vec<Option<Named>> = ids().map(named).collect();
    let slots: Vec<Form> = ids().map(|id| named[id].as_ref().map_or(noted[id], Form::Named)).collect();

    let root = At { form: &slots[Shapes::ROOT], slots: &slots };
    let mut entries = vec![Entry::UNUSED; list.len()];
    let mut text = vec![0; Some(lay_out(root, &mut entries, &mut [])).filter(|length| *length <= longest)?];
    entries.fill(Entry::UNUSED);
    lay_out(root, &mut entries, &mut text);
    Some(String::from_utf8_lossy(&text).into_owned())
}
