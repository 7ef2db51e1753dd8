//! Answers that are no JSON object or list: a lone scalar, YAML, lines, field tags and prose.

use std::borrow::Cow;

use super::candidates::Place;
use super::choice::{Found, Merit, Search};
use crate::fit::prose::{self, Said, Standing};
use crate::fit::{Fitter, Source, View};
use crate::locate::{Hidden, Rank};
use crate::report::{Fault, Notes, Span};
use crate::schema::shape::{Kind, Shapes};
use crate::slices::tail;
use crate::syntax::lines::{self, Wanted};
use crate::syntax::{Cursor, Flags, Halt, Node, Reader, Sort, Tape, tags, words, yaml};
use crate::{ErrorKind, RepairKind};

fn trimmed(text: &str, span: Span) -> Span {
    let rest = text[span.range()].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let start = span.end as usize - rest.len();
    Span::new(start, start + rest.trim_end().len())
}

pub(super) fn place(rank: Rank, pair: usize) -> Place {
    Place { merit: Merit::of(rank), pair, enveloped: false }
}

impl Search<'_> {
    /// The reply with spaces in place of what `hides`, so that offsets stay the reply's own.
    fn masked(&self, hides: impl Fn(Span, Hidden) -> bool) -> Cow<'_, str> {
        let mut spans = self.locator.hidden.iter().filter(|(span, why)| hides(*span, *why)).peekable();
        if spans.peek().is_none() {
            return Cow::Borrowed(self.c.text);
        }
        let mut bytes = self.c.bytes.to_vec();
        for (span, _) in spans {
            let hidden = &mut bytes[span.range_in(self.c.text)];
            hidden.fill(b' ');
            // What stood on either side is not one line.
            hidden.last_mut().into_iter().for_each(|last| *last = b'\n');
        }
        String::from_utf8(bytes).map_or(Cow::Borrowed(self.c.text), Cow::Owned)
    }

    /// Takes `span` for the answer if it is one string, number or literal, or a row of them. True if it is.
    pub(super) fn lone_scalar(&mut self, span: Span, place: Place) -> bool {
        let span = trimmed(self.c.text, span);
        let (written, rank) = (&self.c.text[span.range()], place.merit.rank);
        let c = Cursor::new(&self.c.text[..span.end as usize], self.c.rules, self.c.budget);
        let is_quoted = c.quote(span.start as usize).is_some_and(|quote| !quote.closers[0].starts_with('`'));
        if !is_quoted
            && !words::is_scalar(written.split([' ', ',', '\n', '\r']).next().unwrap_or_default())
            && !words::is_json_number(written)
        {
            return false;
        }
        let mut reader = Reader::new(span.start as usize, 0);
        let halt = reader.run(&c);
        let Some(node) = reader.tape.nodes.first().copied() else { return false };
        let is_one = reader.tape.nodes.len() == 1 && !node.is_container();
        if matches!(halt, Halt::Cut { .. })
            && is_one
            && !self.c.rules.finished
            && c.quote(span.start as usize)
                .is_some_and(|quote| c.closer(quote, span.start as usize + quote.opening, usize::MAX).is_none())
        {
            if !self.allowed.has(RepairKind::CutOff) {
                self.seen.cut = Some((rank, span.start as usize));
                return true;
            }
            reader.tape.note(RepairKind::CutOff, reader.at, reader.at);
        } else if halt != Halt::Whole || !is_one || node.has(Flags::JUDGED) || !c.is_end(c.gap(reader.at).end) {
            return self.row_of_scalars(written, span, place);
        }
        let span = Span::new(span.start as usize, reader.at);
        let fitting = self.fit(&mut reader.tape, 0, span, place);
        self.settle(fitting, place, span);
        true
    }

    /// `"a", "b"` or `1 2 3`, where a list is wanted.
    fn row_of_scalars(&mut self, written: &str, span: Span, place: Place) -> bool {
        if self.schema.is_some() && !self.root_is(|kind| matches!(kind, Kind::List(_))) {
            return false;
        }
        let c = Cursor::new(
            &self.c.text[..span.end as usize],
            crate::syntax::Rules { finished: true, ..self.c.rules },
            self.c.budget,
        );
        let mut reader = Reader::new(span.start as usize, 0);
        reader.without_opener(Sort::List);
        let is_plain = |node: &Node| !node.is_container() && node.sort() != Sort::Text && !node.has(Flags::JUDGED);
        let has_prose = |notes: &Notes| notes.kinds.has(RepairKind::StrayWords) || notes.kinds.has(RepairKind::Guess);
        let is_row = reader.run(&c) == Halt::Whole
            && reader.at == c.bytes.len()
            && reader.tape.nodes.len() > 2
            && reader.tape.nodes[1..].iter().all(is_plain);
        // `1,234` is one number.
        if !is_row
            || has_prose(&reader.tape.notes)
            || written.ends_with(',')
            || !written.contains([' ', '\n', '"']) && written.split(',').skip(1).all(|group| group.len() == 3)
        {
            return false;
        }
        let fitting = self.fit(&mut reader.tape, 0, span, place);
        self.settle(fitting, place, span);
        true
    }

    pub(super) fn other_syntaxes(&mut self, open_fence: Option<usize>) {
        let beats =
            |search: &Self, rank: Rank| search.seen.best.as_ref().is_none_or(|best| best.merit <= Merit::of(rank));
        let is_string = self.root_is(|kind| matches!(kind, Kind::Text(_)));
        for (span, rank, pair) in std::mem::take(&mut self.seen.regions) {
            if beats(self, rank)
                && !(is_string && rank == Rank::Fenced && !self.c.text[..span.start as usize].ends_with("json"))
            {
                self.text_in(span, place(rank, pair), is_string && rank == Rank::Tagged);
            }
        }
        if self.is_beside_bullets() {
            self.seen.forget_best();
        }
        if self.seen.best.as_ref().is_some_and(|best| best.merit.is_free && best.merit.is_real) {
            return;
        }
        let has_json = self.seen.best.is_some();
        match open_fence.filter(|_| !is_string && !has_json) {
            Some(start) if !self.allowed.has(RepairKind::CutOff) && !self.seen.has_attempt => {
                self.seen.cut = Some((Rank::Fenced, start))
            }
            _ => self.text_in(Span::new(0, self.c.bytes.len()), place(Rank::Bare, 0), is_string),
        }
        if let Some(best) = self.seen.best.as_mut().filter(|_| open_fence.is_some() && !is_string && !has_json) {
            best.notes.add(RepairKind::CutOff, Span::new(self.c.bytes.len(), self.c.bytes.len()));
        }
    }

    /// Whether the list that was found is only some items of a bulleted one, or a citation such as `[1]` beside one.
    fn is_beside_bullets(&self) -> bool {
        let is_list = || self.root_is(|kind| matches!(kind, Kind::List(_)));
        let Some(best) = self
            .seen
            .best
            .as_ref()
            .filter(|best| best.merit.rank == Rank::Bare && !self.is_all(best.span) && is_list())
        else {
            return false;
        };
        let visible = self.masked(|_, why| matches!(why, Hidden::Reasoning | Hidden::Token | Hidden::Code));
        let Some(tape) =
            lines::bullets(&Cursor::new(&visible, self.c.rules, self.c.budget), Span::new(0, visible.len()))
        else {
            return false;
        };
        let (items, written) = (&tape.nodes[1..], &self.c.text[best.span.range()]);
        let is_citation =
            written.len() < 5 && written.trim_matches(['[', ']']).parse::<u8>().is_ok() && items.len() > 1;
        (is_citation || items.iter().any(|item| item.start == best.span.start))
            && items.iter().any(|item| item.end <= best.span.start || best.span.end <= item.start)
    }

    fn text_in(&mut self, span: Span, place: Place, is_string: bool) {
        self.c.budget.spend(self.c.bytes.len() / 8);
        let visible = self.masked(|_, why| matches!(why, Hidden::Reasoning | Hidden::Token)).into_owned();
        let inner = trimmed(&visible, span);
        if inner.start == inner.end {
            return;
        }
        let is_contiguous = visible[inner.range()] == self.c.text[inner.range()];
        if is_contiguous && inner != trimmed(self.c.text, Span::new(0, visible.len())) && self.lone_scalar(inner, place)
        {
            return;
        }
        let Some(shapes) = self.schema.map(crate::Schema::shapes) else { return self.untyped_yaml(inner, place) };
        let is_structured = |kind: &Kind| matches!(kind, Kind::Object(_) | Kind::List(_));
        if is_string {
            return self.itself(inner, place);
        }
        if shapes.any_choice(Shapes::ROOT, &mut |kind| matches!(kind, Kind::Any)) {
            return self.untyped_yaml(inner, place);
        }
        if shapes.any_choice(Shapes::ROOT, &mut |kind| is_structured(kind))
            && (!self.seen.has_attempt || place.merit.rank > Rank::Bare)
            && self.structure(span, place)
        {
            return;
        }
        if shapes.any_choice(Shapes::ROOT, &mut |kind| !is_structured(kind)) || shapes.allows_null(Shapes::ROOT) {
            self.scalar_in_prose(span, place, shapes);
        }
    }

    /// With no type, only a fence that says `yaml` is read as YAML: any sentence with a colon would be.
    fn untyped_yaml(&mut self, span: Span, place: Place) {
        let before = self.c.text[..span.start as usize].trim_end();
        let tape = (before.ends_with("```yaml") || before.ends_with("```yml"))
            .then(|| yaml::read(self.c.text, span, self.c.rules.max_depth));
        if let Some(mut tape) = tape.flatten().filter(|tape| tape.nodes[0].is_container()) {
            let fitting = self.fit(&mut tape, 0, span, place);
            self.settle(fitting, place, span);
        }
    }

    /// For a string, the text is itself the answer, less its reasoning.
    fn itself(&mut self, span: Span, place: Place) {
        let (mut value, mut at, mut tape) = (String::new(), span.start as usize, Tape::default());
        for (hidden, _) in
            self.locator.hidden.iter().filter(|(hidden, why)| {
                *why == Hidden::Reasoning && hidden.start >= span.start && hidden.end <= span.end
            })
        {
            value.push_str(self.c.text.get(at..hidden.start as usize).unwrap_or_default());
            at = hidden.end as usize;
            tape.notes.add(RepairKind::Reasoning, *hidden);
        }
        tape.notes.add(RepairKind::BareWord, span);
        tape.push_owned(Sort::Str, 0, span, value + &self.c.text[at..span.end as usize]);
        let fitting = self.fit(&mut tape, 0, span, place);
        self.settle(fitting, place, span);
    }

    /// YAML, lines or field tags. True if there are any.
    fn structure(&mut self, span: Span, place: Place) -> bool {
        let Some(schema) = self.schema else { return false };
        let text = self.c.text;
        let is_field = |hidden: Span| {
            text[hidden.range()]
                .strip_prefix('<')
                .and_then(|rest| rest.split_once('>'))
                .is_some_and(|(name, _)| self.knows(name))
        };
        let follows_key = |hidden: Span| {
            let before = tail(&text[..hidden.start as usize], 100).trim_end();
            before.ends_with('>')
                || before
                    .rsplit('\n')
                    .next()
                    .and_then(|line| line.split_once(':'))
                    .is_some_and(|(key, _)| self.knows(key))
        };
        let masked = self.masked(|hidden, why| match why {
            Hidden::Reasoning => !is_field(hidden),
            Hidden::Code => !follows_key(hidden),
            why => why != Hidden::Value,
        });
        let inner = trimmed(&masked, span);
        // In a fence, the indentation and the blank lines at the ends may be YAML's.
        let content = if place.merit.rank == Rank::Fenced { span } else { inner };
        let tape = Tape::of(Node::new(Sort::Text, Flags::LOOSE, content.start as usize, content.end as usize));
        let mut fitter = Fitter::new(self.parser.setting(schema, text, self.c.budget), 0, Notes::default());
        let fits = fitter.text_answer(&Source::new(&tape, &masked));
        // A value in one of several members is a part of this answer, and never stands in for it.
        let c = Cursor::new(&masked, self.c.rules, self.c.budget);
        let knows = |key: &str| self.knows(key);
        let is_part = self.seen.best.as_ref().is_some_and(|best| !best.merit.is_free) && {
            let members =
                lines::members(&c, inner, Wanted::Fields, &knows).or_else(|| tags::read(&c, inner, false, &knows));
            members.is_some_and(|tape| tape.members(0, &masked).filter(|(key, _)| knows(key)).count() > 1)
        };
        let view = View { fitted: &fitter.out, reply: text };
        let is_echo = fits == Some(true) && (view.is_placeholder() || view.is_description());
        let outcome = fits.map(|fits| match fits {
            true if is_echo => Err(Fault::new(ErrorKind::NoAnswer, inner, "real values", "placeholders").into()),
            true => Ok((
                Found {
                    fitted: fitter.out,
                    notes: fitter.notes,
                    span: inner,
                    json: None,
                    merit: place.merit,
                    pair: place.pair,
                },
                fitter.cost,
            )),
            false => Err(fitter.faults),
        });
        if is_part {
            self.seen.best = None;
        }
        let is_nested = self.seen.best.as_ref().is_some_and(|best| !best.merit.is_free)
            && !self.root_is(|kind| matches!(kind, Kind::List(_)));
        outcome.filter(|_| !is_nested).map(|fitting| self.settle(fitting, place, inner)).is_some()
    }

    fn scalar_in_prose(&mut self, span: Span, place: Place, shapes: &Shapes) {
        let masked =
            self.masked(|hidden, why| why != Hidden::Value || self.c.byte(hidden.start as usize) == b'{').into_owned();
        let inner = trimmed(&masked, span);
        let is_short = inner.range().len() < 200 && masked[inner.range()] == self.c.text[inner.range()];
        let takes_text =
            shapes.any_choice(Shapes::ROOT, &mut |kind| matches!(kind, Kind::Text(textual) if !textual.fallback));
        let mut whole = Tape::of(Node::new(Sort::Text, Flags::LOOSE, inner.start as usize, inner.end as usize));
        whole.notes.add(RepairKind::BareWord, inner);
        if let Some(fitting) = (inner.start < inner.end && (is_short || takes_text) && !self.has_failure())
            .then(|| self.fit(&mut whole, 0, inner, place))
        {
            let is_other =
                fitting.as_ref().is_ok_and(|(_, cost)| cost.coerced >= 2 && masked[inner.range()].contains(' '))
                    && !takes_text;
            let is_sentence = fitting.as_ref().is_ok_and(|(_, cost)| cost.lossy > 0);
            if (fitting.is_ok() && !is_other && !is_sentence)
                || fitting.as_ref().is_err_and(|faults| faults.kind() == ErrorKind::Ambiguous)
            {
                return self.settle(fitting, place, inner);
            }
        }
        let shift = |found: Span| Span { start: inner.start + found.start, end: inner.start + found.end };
        match prose::find(&masked[inner.range()], shapes) {
            Said::Nothing => {}
            // Beside JSON that does not fit, a number in the prose is more likely about it than in place of it.
            Said::One(_, Standing::Mentioned) if self.has_failure() => {}
            Said::Several(second) => self.fail(
                Fault::new(ErrorKind::Ambiguous, shift(second), "one answer", "several in the text").into(),
                place.merit.rank,
                0,
            ),
            Said::One(found, _) => {
                let found = shift(found);
                let mut tape = Tape::of(Node::new(Sort::Text, Flags::LOOSE, found.start as usize, found.end as usize));
                tape.notes.add(RepairKind::Prose, found);
                let fitting = self.fit(&mut tape, 0, found, place);
                self.settle(fitting, place, found);
            }
        }
    }
}
