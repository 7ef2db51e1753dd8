//! The provisional view: what there is of the answer, fitted as far as it goes.

use super::changes::Change;
use super::mirror::{Mirror, Surprise};
use super::partial::Piece;
use super::window::{Seen, Window};
use super::{Follower, Partial};
use crate::Error;
use crate::fit::{Fitted, Fitter, Mode, Source, View, Within};
use crate::report::{Budget, Notes, Span};
use crate::schema::shape::Kind;
use crate::syntax::{Cursor, Flags, Frontier, Node, Reader, Sort, Tape};

/// What is kept between two calls for the changes.
#[derive(Default)]
pub(super) struct Reported {
    mirror: Mirror,
    window: Window,
    /// The length of the text, and whether it was closed, at the last call.
    last: Option<(usize, bool)>,
    /// The length of the text when the whole view was last compared.
    compared: usize,
    /// Narrowing has failed, and is not tried again before the text is this long.
    stays_whole_until: usize,
    is_withdrawn: bool,
}

impl Reported {
    pub fn withdraw(&mut self) {
        *self = Reported { mirror: std::mem::take(&mut self.mirror), is_withdrawn: true, ..Reported::default() };
    }

    fn widen(&mut self, length: usize) {
        self.window = Window::default();
        self.compared = length;
        self.mirror.lacks_nothing();
    }
}

impl Follower {
    /// What is shown, as far as `window` lets it through.
    fn look(&self, window: &Window, budget: &Budget) -> Seen {
        let open = self.open.as_ref().filter(|open| open.is_shown);
        let open = open.map(|open| open.reader.frontier(&self.cursor(budget), &|start| window.string_from(start)));
        let finished = self.shown.as_ref().filter(|shown| shown.is_row || open.is_none()).map(|shown| &shown.tape);
        match self.own_text().filter(|_| finished.is_none() && open.is_none()) {
            Some(span) => {
                let tape = Tape::default();
                let string = self.own_string(span, window, budget);
                window.look(None, Some(Frontier { tape: &tape, nodes: &[], containers: Vec::new(), string }))
            }
            None => window.look(finished, open),
        }
    }

    /// The text at `span` as a string: its content if it is one JSON string so far, and else all of it.
    fn own_string(&self, span: Span, window: &Window, budget: &Budget) -> Option<(u32, Node)> {
        let (start, end) = (span.start as usize, span.start as usize + self.text[span.range()].trim_end().len());
        let c = Cursor::new(&self.text[..end], self.parser.rules(true), budget);
        let from = |start: usize| window.string_from(start).min(end);
        let is_all = |quote| c.closer(quote, from(start + 1), usize::MAX).is_none_or(|closer| closer.1 == end);
        match c.byte(start) == b'"' && c.quote(start).is_some_and(is_all) {
            true => Reader::new(start, 0).frontier(&c, &from).string,
            false => Some((span.start, Node::new(Sort::Str, Flags::GROWING, from(start), end))),
        }
    }

    fn fit(&self, tape: &Tape, budget: &Budget) -> Option<Fitted> {
        let mut fitter =
            Fitter::new(self.parser.setting(&self.schema, &self.text, budget), tape.nodes.len(), Notes::default());
        fitter.mode = Mode::Partial;
        (!tape.nodes.is_empty() && crate::fit::fit_root(&mut fitter, &Source::new(tape, &self.text), 0, false))
            .then_some(fitter.out)
    }

    /// Hands the view through `window`, and what it was made of, to `read`.
    fn through<R>(&self, window: &Window, read: impl FnOnce(Option<View<'_>>, Seen) -> R) -> R {
        if let Some(answer) = &self.answer {
            return read(Some(answer.view()), Seen::default());
        }
        let budget = Budget::for_length(self.text.len());
        let seen = self.look(window, &budget);
        read(self.fit(&seen.tape, &budget).as_ref().map(|fitted| View { fitted, reply: &self.text }), seen)
    }

    fn with_view<R>(&self, read: impl FnOnce(View<'_>) -> Option<R>) -> Option<R> {
        self.through(&Window::default(), |view, _| read(view?))
    }

    /// What the view gained since the last call.
    pub fn changes(&mut self) -> Vec<Change> {
        let mut reported = std::mem::take(&mut self.reported);
        let length = self.text.len();
        let mut changes =
            Vec::from_iter(std::mem::take(&mut reported.is_withdrawn).then(|| reported.mirror.withdraw()).flatten());
        if reported.last.replace((length, self.answer.is_some())) != reported.last {
            // What is far apart in an answer can bear on each other, as a key does on its repetition. Comparing the
            // whole view each time that the text has doubled mends that, and keeps the work linear.
            if self.answer.is_some() || length > 2 * reported.compared {
                reported.widen(length);
            }
            let gained = self.update(&mut reported).or_else(|Surprise| {
                reported.widen(length);
                self.update(&mut reported)
            });
            changes.extend(gained.unwrap_or_default());
        }
        self.reported = reported;
        changes
    }

    fn update(&self, reported: &mut Reported) -> Result<Vec<Change>, Surprise> {
        let mut window = std::mem::take(&mut reported.window);
        let (changes, seen) = self.through(&window, |view, seen| (reported.mirror.update(view, &seen), seen));
        let changes = changes?;
        let has_tuples = || {
            self.schema
                .shapes()
                .list
                .iter()
                .any(|shape| matches!(&shape.kind, Kind::List(list) if !list.prefix.is_empty()))
        };
        let is_narrowed =
            self.text.len() >= reported.stays_whole_until && window.narrow(&seen, &self.text, &has_tuples);
        if is_narrowed && self.through(&window, |view, seen| reported.mirror.align(view, &seen)).is_err() {
            reported.stays_whole_until = self.text.len() + self.text.len() / 8;
            reported.widen(self.text.len());
        } else {
            reported.window = window;
        }
        Ok(changes)
    }

    pub fn json(&self) -> Option<String> {
        self.with_view(|view| Some(view.json(0)))
    }

    pub fn partial<T: Partial>(&self) -> Option<T::Twin> {
        self.with_view(|view| T::__twin(Piece::new(Within::of(view).node(0))))
    }

    pub fn misfit(&self) -> Option<Error> {
        let open = self.open.as_ref().filter(|open| open.is_shown && open.opens_reply)?;
        let budget = Budget::for_length(self.text.len());
        let frontier = open.reader.frontier(&self.cursor(&budget), &|start| start);
        let tape = Some(Window::default().look(None, Some(frontier)).tape).filter(|tape| !tape.nodes.is_empty())?;
        let mut fitter = Fitter::new(self.parser.setting(&self.schema, &self.text, &budget), 0, Notes::default());
        crate::fit::lasting_faults(&mut fitter, &Source::new(&tape, &self.text))
            .map(|faults| Error::new(faults, &self.text))
    }

    /// [`Follower::misfit`], each time that the text has grown by a share, so that the work stays linear.
    pub fn misfit_now_and_then(&mut self) -> Option<Error> {
        if self.text.len() <= self.examined + self.examined / 16 {
            return None;
        }
        self.examined = self.text.len();
        self.misfit()
    }
}
