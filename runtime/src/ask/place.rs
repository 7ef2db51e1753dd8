//! What a type allows at one place of a value.

use crate::fit::View;
use crate::schema::shape::{Field, Kind, List, Object, Rest, ShapeId, Shapes};
use crate::sorting::sort;

/// The shapes that a value may have. Under a union there are several.
#[derive(Clone)]
pub(super) struct Place<'s> {
    shapes: &'s Shapes,
    ids: Vec<ShapeId>,
    /// It is that of a field which may be left out.
    is_optional: bool,
}

impl<'s> Place<'s> {
    pub fn root(shapes: &'s Shapes) -> Place<'s> {
        Place { shapes, ids: vec![Shapes::ROOT], is_optional: false }
    }

    fn with(&self, mut ids: Vec<ShapeId>) -> Place<'s> {
        sort(&mut ids);
        ids.dedup();
        Place { shapes: self.shapes, ids, is_optional: false }
    }

    fn kinds(&self) -> Vec<&'s Kind> {
        let mut kinds = Vec::new();
        for id in &self.ids {
            self.shapes.any_choice(*id, &mut |kind| {
                kinds.push(kind);
                false
            });
        }
        kinds
    }

    pub fn objects(&self) -> Vec<&'s Object> {
        let object = |kind: &'s Kind| if let Kind::Object(object) = kind { Some(&**object) } else { None };
        self.kinds().into_iter().filter_map(object).collect()
    }

    /// The fields of all its objects, in the type's order.
    pub fn fields(&self) -> Vec<&'s Field> {
        self.objects().into_iter().flat_map(|object| &object.fields).collect()
    }

    /// Whether `object`, which is one arm of a union, has a field for each of `keys`, and their tag.
    pub fn may_be(&self, object: &Object, view: View<'_>, keys: &[usize]) -> bool {
        let takes = |field: &Field, value: usize| match self.shapes.core(field.shape) {
            Kind::Literals(literals) if !view.text(value).is_empty() => literals.has(view.text(value)),
            _ => true,
        };
        keys.iter().all(|key| object.fields.iter().any(|field| field.name == view.text(*key) && takes(field, key + 1)))
    }

    pub fn member(&self, key: &str) -> Place<'s> {
        let mut ids = Vec::new();
        let mut is_optional = false;
        for object in self.objects() {
            match (object.fields.iter().find(|field| field.name == key), object.rest) {
                (Some(field), _) => {
                    ids.push(field.shape);
                    is_optional |= !field.required;
                }
                (None, Rest::Kept(shape)) => ids.push(shape),
                (None, _) => {}
            }
        }
        Place { is_optional, ..self.with(ids) }
    }

    pub fn item(&self, index: usize) -> Place<'s> {
        let shape = |kind: &Kind| match kind {
            Kind::List(list) => Some(*list.prefix.get(index).unwrap_or(&list.item)),
            _ => None,
        };
        self.with(self.kinds().into_iter().filter_map(shape).collect())
    }

    /// Whether each item of a list here means something else: a tuple, or so many numbers, as in a box's corners.
    pub fn is_tuple(&self) -> bool {
        let has_numbers = |list: &List| matches!(self.shapes.core(list.item), Kind::Integer(_) | Kind::Number(_));
        let is_tuple = |list: &List| !list.prefix.is_empty() || (list.count.min == list.count.max && has_numbers(list));
        self.kinds().into_iter().any(|kind| matches!(kind, Kind::List(list) if is_tuple(list)))
    }

    /// Whether a string or a variant stands here, and never null.
    pub fn is_text(&self) -> bool {
        !self.allows_null() && self.kinds().into_iter().any(|kind| matches!(kind, Kind::Text(_) | Kind::Literals(_)))
    }

    pub fn is_list(&self) -> bool {
        self.kinds().into_iter().any(|kind| matches!(kind, Kind::List(_)))
    }

    pub fn has_unique_items(&self) -> bool {
        self.kinds().into_iter().any(|kind| matches!(kind, Kind::List(list) if list.unique))
    }

    /// The most items that a list here may have.
    pub fn most_items(&self) -> usize {
        let most = |kind: &Kind| if let Kind::List(list) = kind { Some(list.count.max) } else { None };
        self.kinds().into_iter().filter_map(most).max().unwrap_or(usize::MAX)
    }

    pub fn allows_null(&self) -> bool {
        self.ids.iter().any(|id| self.shapes.allows_null(*id))
    }

    /// The words that may stand here, if nothing else may: an enum's variants, or `true` and `false`. A null
    /// stands for a field that is left out.
    pub fn variants(&self) -> Option<Vec<&'s str>> {
        let mut variants = Vec::from_iter((self.is_optional || self.allows_null()).then_some("null"));
        for kind in self.kinds() {
            match kind {
                Kind::Null | Kind::Never => {}
                Kind::Bool => variants.extend(["true", "false"]),
                Kind::Literals(literals) => {
                    for value in &literals.values {
                        variants.push(value.text().or_else(|| (value.identity() == "null").then_some("null"))?);
                    }
                }
                _ => return None,
            }
        }
        sort(&mut variants);
        variants.dedup();
        Some(variants).filter(|variants| !variants.is_empty())
    }
}
