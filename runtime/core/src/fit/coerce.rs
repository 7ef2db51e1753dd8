//! Picks the coercion for a node that is not of its shape's own sort.

use super::{Fitter, Mode, Source, Value};
use crate::report::RepairKind;
use crate::schema::shape::{Kind, ShapeId};
use crate::syntax::{Flags, Sort, words};

impl Fitter<'_> {
    #[inline(never)]
    pub(super) fn coerce(&mut self, s: &Source<'_>, at: usize, id: ShapeId) -> bool {
        let (kind, node) = (&self.shapes.list[id].kind, s.node(at));
        if node.sort() == Sort::Text
            && !node.has(Flags::VERBATIM)
            && self.mode == Mode::Whole
            && words::is_type_word(&s.text(at))
            && !self.names_variant(s, at, id)
        {
            return self.echo(s, at);
        }
        if node.sort() == Sort::Str && node.has(Flags::GROWING) && !matches!(kind, Kind::Any | Kind::Text(_)) {
            return self.mismatch(s, at, id);
        }
        if let (Kind::Object(object), Sort::List, true) = (kind, node.sort(), self.setting.asked.pairs)
            && object.is_map()
            && let Some(fits) = self.pairs(s, at, id)
        {
            return fits;
        }
        match (kind, node.sort()) {
            (Kind::Any, _) => self.any(s, at),
            (Kind::Object(_) | Kind::List(_), Sort::Str | Sort::Text) => match (self.embedded(s, at, id), kind) {
                (Some(fits), _) => fits,
                (None, Kind::List(list)) => self.list_of_one(s, at, id, list),
                _ => self.mismatch(s, at, id),
            },
            (Kind::List(list), _) => self.list_of_one(s, at, id, list),
            (_, Sort::List) => match s.only_item(at).filter(|_| self.allows(RepairKind::ListAsValue)) {
                Some(item) => self.repair(RepairKind::ListAsValue, s, at) && self.unchecked(s, item, id),
                None => self.mismatch(s, at, id),
            },
            (Kind::Null, _) if self.is_nothing(s, at, id) => self.null(s, at),
            (Kind::Literals(literals), Sort::Null) if s.text(at) == "None" => self.literal(s, at, id, literals),
            (_, Sort::Object | Sort::Null) => self.mismatch(s, at, id),
            (Kind::Bool, _) => self.boolean(s, at, id),
            (Kind::Integer(numeric), _) => self.number(s, at, id, numeric, true),
            (Kind::Number(numeric), _) => self.number(s, at, id, numeric, false),
            (Kind::Text(textual), _) => self.string(s, at, id, textual),
            (Kind::Literals(literals), _) => self.literal(s, at, id, literals),
            _ => self.mismatch(s, at, id),
        }
    }

    #[inline(never)]
    pub(super) fn nullable(&mut self, s: &Source<'_>, at: usize, inner: ShapeId) -> bool {
        if self.is_nothing(s, at, inner) {
            return self.null(s, at);
        }
        let takes_lists = || self.shapes.any_choice(inner, &mut |kind| matches!(kind, Kind::List(_) | Kind::Any));
        match s.only_item(at).filter(|item| self.is_nothing(s, *item, inner) && !takes_lists()) {
            Some(item) => self.repair(RepairKind::ListAsValue, s, at) && self.null(s, item),
            None => self.value(s, at, inner),
        }
    }

    fn null(&mut self, s: &Source<'_>, at: usize) -> bool {
        self.out.push(s.span(s.node(at)).start, Value::Null);
        s.node(at).sort() == Sort::Null
            || (s.node(at).sort() == Sort::Text && s.text(at) == "null")
            || self.repair(RepairKind::NullWord, s, at)
    }
}
