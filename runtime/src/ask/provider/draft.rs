//! A reply while it is gathered from a body or from events.

#![allow(dead_code, reason = "a build with one provider uses only some of this")]

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::json::Json;
use super::secrets::Veil;
use crate::Ending;
use crate::ask::history::is_object;
use crate::ask::logprob::TokenLogprob;
use crate::ask::reply::Reply;
use crate::ask::request::{Piece, Request};
use crate::message::ToolCall;

/// Where a protocol keeps its counts, as paths in its usage object. The parts of a count are added up.
pub(super) struct Usage {
    pub input: &'static [&'static str],
    pub output: &'static [&'static str],
    pub total: &'static str,
    pub cached: &'static str,
    pub cache_writes: &'static str,
    pub reasoning: &'static str,
}

pub(super) struct Draft<'r> {
    pub request: &'r Request,
    pub reply: Reply,
    /// The turn in the provider's own form, as JSON.
    pub blocks: Vec<String>,
    /// Blocks that events are still adding to, by the provider's number.
    pub open_blocks: BTreeMap<u64, Map<String, Value>>,
    /// The provider has said how the reply ended.
    pub is_finished: bool,
    /// Nothing more can come, though the connection may stay open.
    pub is_over: bool,
    pub refusal: Option<String>,
    /// The provider's own number for each call.
    call_numbers: Vec<Option<u64>>,
    /// How many calls have been passed on as finished.
    calls_passed: usize,
    /// The open braces in the arguments of the next call to pass on. It spares parsing them after every piece.
    open_braces: isize,
    veil: Veil<'r>,
}

impl<'r> Draft<'r> {
    pub fn new(request: &'r Request, key: Option<&'r str>) -> Draft<'r> {
        let (reply, blocks, open_blocks, is_finished, is_over, refusal, call_numbers, calls_passed, open_braces) =
            Default::default();
        let veil = Veil::new(key);
        Draft {
            request,
            reply,
            blocks,
            open_blocks,
            is_finished,
            is_over,
            refusal,
            call_numbers,
            calls_passed,
            open_braces,
            veil,
        }
    }

    /// A draft of the same request that streams nothing.
    pub fn silent(request: &'r Request) -> Draft<'r> {
        Draft { veil: Veil::drawn(), ..Draft::new(request, None) }
    }

    fn stream(&mut self, piece: impl FnOnce() -> Piece) {
        if self.request.is_streamed() {
            self.veil.pass(piece(), self.request);
        }
    }

    pub fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.text.push_str(text);
            self.stream(|| Piece::Text(text.to_owned()));
        }
    }

    /// They are read only if they were asked for, since they are most of a body.
    pub fn add_logprobs(&mut self, read: impl FnOnce() -> Vec<TokenLogprob>) {
        if self.request.wants_logprobs() {
            self.reply.logprobs.extend(read());
        }
    }

    pub fn has_call(&self, number: u64) -> bool {
        self.call_numbers.contains(&Some(number))
    }

    /// Adds to the call with this number, or else starts a new one. Gives its position.
    pub fn add_call(&mut self, number: Option<u64>, id: &str, name: &str, arguments: &str) -> usize {
        let known = self.call_numbers.iter().rposition(|known| number.is_some() && *known == number);
        // Some servers give every call the same number, and some of those no id.
        let is_next = |call: &ToolCall| match id {
            "" => !call.name.is_empty() && arguments.starts_with('{') && is_object(&call.arguments),
            id => call.id != id,
        };
        let at = known.filter(|at| name.is_empty() || !is_next(&self.reply.calls[*at])).unwrap_or_else(|| {
            if !self.reply.calls.is_empty() {
                self.stream(|| Piece::Arguments("\n".to_owned()));
            }
            self.call_numbers.push(number);
            self.reply.calls.push(ToolCall::new(id, "", ""));
            self.reply.calls.len() - 1
        });
        let call = &mut self.reply.calls[at];
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        call.arguments.push_str(arguments);
        self.open_braces += if at == self.calls_passed { open_braces(arguments) } else { 0 };
        if !arguments.is_empty() {
            self.stream(|| Piece::Arguments(arguments.to_owned()));
        }
        at
    }

    /// Passes on, in order, the calls whose arguments have come to their end. Pieces of several calls may alternate.
    ///
    /// The last call waits if the reply may have been cut inside it, since some servers then close its brackets.
    pub fn pass_finished_calls(&mut self) {
        while let Some(call) = self.reply.calls.get(self.calls_passed).filter(|_| self.refusal.is_none()) {
            let is_last = self.calls_passed + 1 == self.reply.calls.len();
            let may_be_cut = is_last && (self.is_finished || call.arguments.trim() == "{}");
            if self.open_braces != 0 || may_be_cut || call.name.is_empty() || !is_object(&call.arguments) {
                return;
            }
            let call = call.clone();
            self.stream(|| Piece::Call(call));
            self.calls_passed += 1;
            self.open_braces = self.reply.calls.get(self.calls_passed).map_or(0, |next| open_braces(&next.arguments));
        }
    }

    /// Streams what was held back because it might have been the start of the key.
    pub fn flush(&mut self) {
        self.veil.lift(self.request);
    }

    pub fn block(&mut self, number: u64) -> &mut Map<String, Value> {
        self.open_blocks.entry(number).or_default()
    }

    /// Adds to the string under `key` in an open block.
    pub fn add_to_block(&mut self, number: u64, key: &str, text: &str) {
        if !text.is_empty()
            && let Value::String(all) = self.block(number).entry(key).or_insert_with(|| "".into())
        {
            all.push_str(text);
        }
    }

    pub fn add_refusal(&mut self, words: &str) {
        self.refusal.get_or_insert_default().push_str(words);
    }

    pub fn finish(&mut self, ending: Ending) {
        (self.is_finished, self.reply.ending) = (true, ending);
    }

    /// Gives the finish reason in `json`, and keeps it for the account.
    pub fn finish_reason(&mut self, json: Json<'_>) -> String {
        keep(&mut self.reply.receipt.finish_reason, json);
        json.text()
    }

    pub fn identify(&mut self, model: Json<'_>, id: Json<'_>) {
        keep(&mut self.reply.receipt.model, model);
        keep(&mut self.reply.receipt.response_id, id);
    }

    /// Takes the counts that are given, as each replaces the one before.
    pub fn count(&mut self, usage: Json<'_>, paths: &Usage) {
        if usage.is_null() {
            return;
        }
        let sum = |paths: &[&str]| paths.iter().filter_map(|path| usage.get(path).number()).reduce(u64::saturating_add);
        let tokens = &mut self.reply.receipt.tokens;
        tokens.input = sum(paths.input).unwrap_or(tokens.input);
        tokens.output = sum(paths.output).unwrap_or(tokens.output);
        tokens.cached = sum(&[paths.cached]).unwrap_or(tokens.cached);
        tokens.cache_writes = sum(&[paths.cache_writes]).unwrap_or(tokens.cache_writes);
        tokens.reasoning = sum(&[paths.reasoning]).unwrap_or(tokens.reasoning);
        // xAI and Gemini's compatible API count reasoning in the total alone.
        let rest = sum(&[paths.total]).unwrap_or(0).saturating_sub(tokens.total());
        tokens.output = tokens.output.saturating_add(rest);
        tokens.reasoning = tokens.reasoning.max(rest).min(tokens.output);
    }
}

fn open_braces(text: &str) -> isize {
    text.bytes().map(|byte| isize::from(byte == b'{') - isize::from(byte == b'}')).sum()
}

fn keep(place: &mut Option<String>, json: Json<'_>) {
    *place = Some(json.text()).filter(|text| !text.is_empty()).or(place.take());
}
