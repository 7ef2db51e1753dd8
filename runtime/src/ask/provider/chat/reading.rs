//! Reads a body or an event of Chat Completions.

use serde_json::{Map, Value, json};

use crate::Ending;
use crate::ask::failure::ModelError;
use crate::ask::provider::draft::{Draft, Usage};
use crate::ask::provider::json::Json;
use crate::ask::provider::logprobs;

const USAGE: Usage = Usage {
    input: &["prompt_tokens"],
    output: &["completion_tokens"],
    total: "total_tokens",
    cached: "prompt_tokens_details.cached_tokens",
    cache_writes: "prompt_tokens_details.cache_write_tokens",
    reasoning: "completion_tokens_details.reasoning_tokens",
};

// Finish reasons in lower case: a server's own, and those of the hosts behind a router.
const STOPPED: &[&str] = &["stop", "tool_calls", "function_call", "eos"];
const CUT: &[&str] =
    &["length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "repetition"];
const FILTERED: &[&str] =
    &["content_filter", "refusal", "safety", "recitation", "prohibited_content", "blocklist", "spii", "sensitive"];
const FAILED: &[&str] = &["error", "abort", "insufficient_system_resource", "schema_enforcement_failed"];

/// The block of members that go back with the turn. Those of its calls follow it.
const OF_TURN: u64 = 0;

/// Adds a fragment of OpenRouter's reasoning to the detail that it continues. A signature is checked against all of
/// the text, so fragments cannot go back one by one.
fn merge_detail(details: &mut Vec<Value>, fragment: Map<String, Value>) {
    let agrees = |known: &Value, key: &str| {
        known[key].is_null() || fragment.get(key).is_none_or(|new| new.is_null() || *new == known[key])
    };
    let is_continued = |known: &&mut Value| {
        known.get("index") == fragment.get("index")
            && agrees(known, "type")
            && agrees(known, "id")
            && known["data"].is_null()
    };
    let Some(Value::Object(known)) = details.iter_mut().rev().find(is_continued) else {
        return details.push(fragment.into());
    };
    for (key, new) in fragment {
        match (known.get_mut(&key), new) {
            (Some(Value::String(all)), Value::String(more))
                if ["text", "summary", "signature"].contains(&key.as_str()) =>
            {
                all.push_str(&more)
            }
            (_, Value::Null) => {}
            (_, new) => drop(known.insert(key, new)),
        }
    }
}

/// Gemini's signatures, behind its compatible API.
fn keep_extra(draft: &mut Draft<'_>, block: u64, holder: Json<'_>) {
    if let Ok(extra @ Value::Object(_)) = serde_json::from_str(holder.get("extra_content").raw()) {
        draft.block(block).insert("extra_content".to_owned(), extra);
    }
}

fn keep_thinking(draft: &mut Draft<'_>, message: Json<'_>, is_delta: bool) {
    draft.add_to_block(OF_TURN, "reasoning_content", &message.get("reasoning_content").text());
    keep_extra(draft, OF_TURN, message);
    for detail in message.get("reasoning_details").items().filter_map(|detail| serde_json::from_str(detail.raw()).ok())
    {
        match draft.block(OF_TURN).entry("reasoning_details").or_insert_with(|| json!([])) {
            Value::Array(details) if is_delta => merge_detail(details, detail),
            Value::Array(details) => details.push(detail.into()),
            _ => {}
        }
    }
}

/// Writes the blocks out.
pub(super) fn close_blocks(draft: &mut Draft<'_>) {
    let calls = draft.reply.calls.len() as u64;
    let blocks: Vec<Map<String, Value>> =
        (OF_TURN..=calls).map(|number| draft.open_blocks.get(&number).cloned().unwrap_or_default()).collect();
    if blocks.iter().any(|block| !block.is_empty()) {
        draft.blocks = blocks.into_iter().map(|block| Value::Object(block).to_string()).collect();
    }
}

fn finish(provider: &str, draft: &mut Draft<'_>, choice: Json<'_>) -> Result<(), ModelError> {
    // A router says `tool_calls` of a call that its host cut off.
    let (own, of_host) = (choice.get("finish_reason"), choice.get("native_finish_reason"));
    let is_among = |reason: Json<'_>, reasons: &[&str]| reasons.contains(&reason.text().to_lowercase().as_str());
    let is_telling =
        [CUT, FILTERED, FAILED].iter().any(|reasons| is_among(of_host, reasons)) && !is_among(own, FILTERED);
    let reason = if is_telling { of_host } else { own };
    match draft.finish_reason(reason) {
        name if name.is_empty() => return Ok(()),
        name if is_among(reason, FAILED) => {
            return Err(ModelError::transport(format!("{provider} gave up on the reply: {name}")));
        }
        _ if is_among(reason, CUT) || draft.reply.ending == Ending::Cut => draft.finish(Ending::Cut),
        _ if is_among(reason, STOPPED) => draft.finish(Ending::Stopped),
        _ => draft.finish(Ending::Unknown),
    }
    if is_among(reason, FILTERED) && draft.refusal.is_none() {
        draft.add_refusal("a content filter stopped the reply");
    }
    close_blocks(draft);
    Ok(())
}

/// `holders` are the members of a choice that may have its content, the likelier first. Some servers send both.
pub(super) fn read(
    provider: &str,
    draft: &mut Draft<'_>,
    body: Json<'_>,
    holders: [&str; 2],
) -> Result<(), ModelError> {
    if draft.reply.receipt.response_id.is_none() {
        draft.identify(body.get("model"), body.get("id"));
    }
    draft.count(body.get("usage").or(body.get("x_groq.usage")), &USAGE);
    let is_first = |choice: &Json<'_>| choice.get("index").number().unwrap_or(0) == 0;
    let Some(choice) = body.get("choices").items().find(is_first) else { return Ok(()) };
    let holder = holders.into_iter().find(|holder| !choice.get(holder).is_null()).unwrap_or_default();
    let (message, is_delta) = (choice.get(holder), holder == "delta");
    let content = message.get("content");
    draft.add_text(&content.text());
    draft.add_logprobs(|| logprobs::usual(choice.get("logprobs.content")));
    for part in content.items().filter(|part| part.get("type").text() == "text") {
        draft.add_text(&part.get("text").text());
    }
    for call in message.get("tool_calls").items() {
        let (number, function) = (is_delta.then(|| call.get("index").number().unwrap_or(0)), call.get("function"));
        let at = draft.add_call(
            number,
            &call.get("id").text(),
            &function.get("name").text(),
            &function.get("arguments").arguments(),
        );
        keep_extra(draft, OF_TURN + 1 + at as u64, call);
    }
    keep_thinking(draft, message, is_delta);
    Some(message.get("refusal").text()).filter(|words| !words.is_empty()).inspect(|words| draft.add_refusal(words));
    finish(provider, draft, choice)
}
