//! The provisional view: what there is of the answer, fitted as far as it goes.

use std::borrow::Cow;

use super::partial::Piece;
use super::{Follower, Partial};
use crate::Error;
use crate::fit::{Fitter, Mode, Source, View, Within};
use crate::report::{Budget, Notes, Span};
use crate::syntax::{Cursor, Flags, Node, Reader, Sort, Tape};

impl Follower {
    /// A copy of what is shown, in which every container has its size.
    fn tape(&self, budget: &Budget) -> Option<Cow<'_, Tape>> {
        let open =
            self.open.as_ref().filter(|open| open.is_shown).map(|open| open.reader.snapshot(&self.cursor(budget)));
        let tape = match (&self.shown, open) {
            (Some(row), open) if row.is_row => {
                let mut tape = row.tape.clone();
                open.into_iter().for_each(|item| tape.append(item));
                tape.close_for_now(0);
                Cow::Owned(tape)
            }
            (_, Some(open)) => Cow::Owned(open),
            (Some(shown), None) => Cow::Borrowed(&shown.tape),
            (None, None) => Cow::Owned(self.string(self.own_text()?, budget)),
        };
        Some(tape).filter(|tape| !tape.nodes.is_empty())
    }

    /// The text at `span` as a string: its content if it is one JSON string so far, and else all of it.
    fn string(&self, span: Span, budget: &Budget) -> Tape {
        let (start, end) = (span.start as usize, span.start as usize + self.text[span.range()].trim_end().len());
        let c = Cursor::new(&self.text[..end], self.parser.rules(true), budget);
        let is_all = |quote| c.closer(quote, start + 1, usize::MAX).is_none_or(|closer| closer.1 == end);
        match c.byte(start) == b'"' && c.quote(start).is_some_and(is_all) {
            true => Reader::new(start, 0).snapshot(&c),
            false => Tape::of(Node::new(Sort::Str, Flags::GROWING, start, end)),
        }
    }

    fn with_view<R>(&self, read: impl FnOnce(View<'_>) -> Option<R>) -> Option<R> {
        if let Some(answer) = &self.answer {
            return read(answer.view());
        }
        let budget = Budget::for_length(self.text.len());
        let tape = self.tape(&budget)?;
        let mut fitter =
            Fitter::new(self.parser.setting(&self.schema, &self.text, &budget), tape.nodes.len(), Notes::default());
        fitter.mode = Mode::Partial;
        let fits = fitter.root(&Source::new(&tape, &self.text), 0, false);
        fits.then(|| read(View { fitted: &fitter.out, reply: &self.text }))?
    }

    pub fn json(&self) -> Option<String> {
        self.with_view(|view| Some(view.json(0)))
    }

    pub fn partial<T: Partial>(&self) -> Option<T::Twin> {
        self.with_view(|view| T::__twin(Piece::new(Within { view, hidden: (usize::MAX, &[]) }.node(0))))
    }

    pub fn misfit(&self) -> Option<Error> {
        let open = self.open.as_ref().filter(|open| open.is_shown && open.opens_reply)?;
        let budget = Budget::for_length(self.text.len());
        let tape = Some(open.reader.snapshot(&self.cursor(&budget))).filter(|tape| !tape.nodes.is_empty())?;
        let fitter = Fitter::new(self.parser.setting(&self.schema, &self.text, &budget), 0, Notes::default());
        fitter.lasting_faults(&Source::new(&tape, &self.text)).map(|faults| Error::new(faults, &self.text))
    }

    /// [`Follower::misfit`], each time that the text has grown by a share, so that the work stays linear.
    #[cfg(feature = "ask")]
    pub fn misfit_now_and_then(&mut self) -> Option<Error> {
        if self.text.len() <= self.examined + self.examined / 16 {
            return None;
        }
        self.examined = self.text.len();
        self.misfit()
    }
}
