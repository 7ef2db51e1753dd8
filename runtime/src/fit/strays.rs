//! A type that has only `JsonSchema` hides its serde aliases, so its unknown keys are kept for serde to look at.

use super::fitted::Stray;
use super::{Fitted, Fitter, Mode, Source};
use crate::schema::shape::{Field, Object};

impl<'a> Fitter<'a> {
    /// Keeps the unknown members of the object at `at`, which stands at `map` in `out`.
    #[inline(never)]
    pub(super) fn keep_strays(&mut self, s: &Source<'_>, at: usize, object: &'a Object, map: usize) {
        if self.mode != Mode::Whole || object.is_map() {
            return;
        }
        let is_absent = |field: &&Field| self.view().member(map, &field.name).is_none();
        let absent: Vec<&Field> = object.fields.iter().filter(is_absent).collect();
        let mut strays = Vec::new();
        for (key, at) in s.members(at).filter(|(key, _)| !object.knows(key)) {
            let Some(value) = self.as_written(s, at) else { continue };
            let is_suspect = absent.iter().any(|field| self.breaks_only_limits(s, at, field));
            let is_emptied = absent.len() == object.fields.len();
            let is_meant = is_emptied || absent.iter().any(|field| self.meant_for_absent(s, at, field).is_some());
            strays.push(Stray {
                is_meant: is_meant && !self.allows(crate::RepairKind::StrayKey),
                map,
                key: key.into_owned(),
                value,
                is_suspect,
            });
        }
        self.out.keep_strays(strays);
    }

    fn as_written(&mut self, s: &Source<'_>, at: usize) -> Option<Fitted> {
        let (before, outer) = (self.before(), std::mem::take(&mut self.out));
        let is_read = self.trial(|fitter| fitter.any(s, at)).is_ok();
        let value = std::mem::replace(&mut self.out, outer);
        self.rewind(before);
        is_read.then_some(value)
    }

    /// Whether serde would read the value at `at` for `field`, and a constraint or a validator refuses it.
    fn breaks_only_limits(&mut self, s: &Source<'_>, at: usize, field: &Field) -> bool {
        let mut fits = |mode: Mode| {
            let (before, outer) = (self.before(), std::mem::replace(&mut self.mode, mode));
            let fits = self.trial(|fitter| fitter.value(s, at, field.shape)).is_ok();
            let is_as_written = self.cost.coerced == before.cost.coerced;
            self.rewind(before);
            self.mode = outer;
            fits && (is_as_written || mode == Mode::Whole)
        };
        !fits(Mode::Whole) && fits(Mode::Serde)
    }
}
