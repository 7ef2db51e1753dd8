//! Two statements that differ are ambiguous, unless the later one is marked as final or concludes. Mentions in the
//! working do not compete with a statement.

use crate::report::Span;
use crate::sources::prose::evidence::{Force, Said, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ruling {
    Nothing,
    Stated(Span, Force),
    /// The sole candidate, which nothing states.
    Mentioned(Span),
    /// The value of the strongest statement, and where a weaker one differs from it.
    Contested(Span, Span),
    /// Where the second of two different values stands.
    Several(Span),
}

#[derive(Default)]
pub(super) struct Tally {
    best: Option<Statement>,
    conflict: Option<Span>,
    /// In a conflict, the statement that is stronger than all the others, if there is one.
    strongest: Option<Span>,
    /// The last line that lists a value, though a statement before it may stand.
    listed: Option<Statement>,
}

enum Effect {
    Replaces,
    Yields,
    Conflicts,
}

/// What a later statement does to an earlier one that differs. `listed` is the last line that lists a value.
fn effect_on(old: &Statement, new: &Statement, listed: Option<&Statement>) -> Effect {
    let ends_list = listed.is_some_and(|line| line.sentence + 1 == new.sentence && line.said != new.said);
    match (old.force, new.force) {
        // `Clarity: 8`, and `Depth: 5` on the last line: that is only one of several.
        (force, Force::LastLine) if ends_list && !new.is_last_word => {
            let is_settled = force == Force::Named || (force == Force::Labelled && old.is_last_word);
            if is_settled { Effect::Yields } else { Effect::Conflicts }
        }
        // A line in the working is no statement.
        (Force::Listed, _) => Effect::Replaces,
        (_, Force::Listed) => Effect::Yields,
        // `The answer is 3. Steps: 2`
        (old_force, Force::Asserted | Force::Labelled) if old_force > new.force => Effect::Yields,
        // `Score: 8. Overall, it has 2 flaws.`
        (Force::Labelled | Force::Named, Force::Concluded)
            if new.worked_out_at.is_none() && old.said != Said::Other =>
        {
            Effect::Conflicts
        }
        // `The answer is 2. Final answer: 3`
        (_, force) if force >= Force::Chosen && new.is_last_word => Effect::Replaces,
        // `\boxed{\frac{1}{2}}. The answer is 0.5.`
        (_, force) if force >= Force::LastLine && old.said == Said::Other && new.sentence > old.sentence => {
            Effect::Replaces
        }
        // `It is 2.` and `Score: 2` are the working, where the answer is named after them.
        (Force::Asserted, force) if force > Force::Asserted => Effect::Replaces,
        (Force::Labelled | Force::Chosen, Force::Named) => Effect::Replaces,
        _ => Effect::Conflicts,
    }
}

impl Tally {
    pub fn add(&mut self, new: Statement) {
        if new.force == Force::Listed {
            self.listed = Some(new.clone());
        }
        let Some(old) = self.best.as_ref().filter(|old| old.said != new.said || new.said == Said::Other) else {
            let force = self.best.as_ref().map_or(new.force, |old| old.force.max(new.force));
            let names_it =
                new.force == Force::Named && self.best.as_ref().is_some_and(|old| old.force <= Force::Chosen);
            if names_it || (new.force >= Force::Chosen && new.is_last_word) {
                self.conflict = None;
            }
            self.best = Some(Statement { force, ..new });
            return;
        };
        match effect_on(old, &new, self.listed.as_ref()) {
            Effect::Yields => {}
            Effect::Replaces => (self.conflict, self.best) = (None, Some(new)),
            Effect::Conflicts => {
                let force = old.force.max(new.force);
                let is_stronger = old.force > new.force && matches!(old.said, Said::Value(_));
                self.strongest = Some(old.span).filter(|_| is_stronger && self.conflict.is_none());
                self.conflict = Some(new.span);
                self.best = Some(Statement { force, ..new });
            }
        }
    }

    /// The statement that stands, as far as other statements go.
    pub fn best(&self) -> Option<&Statement> {
        self.best.as_ref().filter(|best| best.force > Force::Listed)
    }

    pub fn ruling(&self) -> Ruling {
        match (self.best(), self.conflict) {
            (None, _) => Ruling::Nothing,
            (Some(best), _) if best.said == Said::Other => Ruling::Stated(best.span, best.force),
            (Some(_), Some(second)) => {
                self.strongest.map_or(Ruling::Several(second), |span| Ruling::Contested(span, second))
            }
            (Some(best), None) if best.said == Said::Several => Ruling::Several(best.span),
            (Some(best), None) => Ruling::Stated(best.span, best.force),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position of the winner among statements of a value, a force, and whether it is the last word.
    fn winner(statements: &[(&str, Force, bool)]) -> Option<u32> {
        let mut tally = Tally::default();
        for (sentence, &(value, force, is_last_word)) in statements.iter().enumerate() {
            let (said, span) = (Said::Value(value.to_owned()), Span::new(sentence, sentence));
            tally.add(Statement { said, span, force, sentence, is_last_word, worked_out_at: None });
        }
        if let Ruling::Stated(span, _) = tally.ruling() { Some(span.start) } else { None }
    }

    #[test]
    fn two_that_differ_are_ambiguous_unless_the_later_is_final() {
        assert_eq!(winner(&[("2", Force::Named, false), ("3", Force::Named, false)]), None);
        assert_eq!(winner(&[("2", Force::Named, false), ("3", Force::Named, true)]), Some(1));
        assert_eq!(winner(&[("2", Force::Named, true), ("3", Force::Named, false), ("2", Force::Named, false)]), None);
    }

    #[test]
    fn the_working_does_not_compete() {
        assert_eq!(
            winner(&[("1", Force::Listed, false), ("2", Force::Chosen, false), ("3", Force::Named, false)]),
            Some(2)
        );
        assert_eq!(winner(&[("3", Force::Named, false), ("2", Force::Labelled, false)]), Some(0));
        assert_eq!(winner(&[("1", Force::Listed, false)]), None);
    }

    #[test]
    fn the_last_of_several_lines_is_not_alone() {
        assert_eq!(winner(&[("8", Force::Listed, false), ("5", Force::LastLine, false)]), None);
        assert_eq!(
            winner(&[("7", Force::Asserted, false), ("8", Force::Listed, false), ("5", Force::LastLine, false)]),
            None
        );
    }

    #[test]
    fn a_conclusion_overrides_a_label_only_if_it_was_worked_out() {
        assert_eq!(winner(&[("8", Force::Labelled, false), ("2", Force::Concluded, true)]), None);
    }
}
