//! Ollama's `/api/chat`.

use std::net::Ipv6Addr;

use serde_json::json;

use super::draft::{Draft, Usage};
use super::json::{Json, Object, listed, object};
use super::logprobs::{self, ALTERNATIVES};
use super::protocol::{Home, Protocol, Sending, bad_request, base64, description, is_pdf, result_text, segments};
use super::setup::variable;
use crate::ask::dialect::Dialect;
use crate::ask::failure::ModelError;
use crate::ask::request::ToolSpec;
use crate::ask::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Ending, Message};

pub(super) struct Ollama;

const CLOUD: &str = "ollama.com";
const USAGE: Usage = Usage {
    input: &["prompt_eval_count"],
    output: &["eval_count"],
    total: "",
    cached: "prompt_eval_cached_count",
    cache_writes: "",
    reasoning: "",
};

/// The address that `OLLAMA_HOST` names. It may be in quotes, lack its scheme, host or port, and have a path.
fn address(text: &str) -> String {
    let text = text.trim_matches(['"', '\'']).trim();
    let (scheme, rest) = text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) = match (authority.trim_matches(['[', ']']).parse::<Ipv6Addr>(), authority.rsplit_once(':')) {
        (Ok(ip), _) => (format!("[{ip}]"), None),
        (_, Some((host, port))) if !port.contains('@') => (host.to_owned(), port.parse::<u16>().ok()),
        _ => (authority.to_owned(), None),
    };
    let host = if host.is_empty() { "127.0.0.1" } else { &host };
    let scheme = scheme.or(host.trim_end_matches('.').eq_ignore_ascii_case(CLOUD).then_some("https"));
    let port = port.or(scheme.is_none().then_some(11434)).map_or(String::new(), |port| format!(":{port}"));
    format!("{}://{host}{port}{path}", scheme.unwrap_or("http"))
}

fn message(sending: &Sending<'_>, message: &Message) -> Result<Object, ModelError> {
    if message.attachments().iter().any(is_pdf) {
        return Err(bad_request("ollama takes images but no PDF"));
    }
    let call = |call: &ToolCall| {
        object! {"id": call.id(), "function": object! {"name": call.name(), "arguments": Json::parse(call.arguments())}}
    };
    Ok(object! {
        "role": message.role().name(),
        "content": result_text(message),
        "images": listed(message.attachments().iter().map(base64)),
        "thinking": sending.blocks(message).first().map(|block| block.get("thinking")),
        "tool_calls": listed(message.calls().iter().map(call)),
        "tool_call_id": message.call_id(),
        "tool_name": message.tool_name(),
    })
}

fn tool(tool: &ToolSpec) -> Object {
    let function =
        object! {"name": tool.name(), "description": description(tool), "parameters": Json::parse(tool.schema())};
    object! {"type": "function", "function": function}
}

impl Protocol for Ollama {
    fn home(&self) -> Home {
        Home { name: "ollama", base_url: "http://127.0.0.1:11434", key_variable: "OLLAMA_API_KEY" }
    }

    fn base_url(&self) -> String {
        address(&variable("OLLAMA_HOST").unwrap_or_default())
    }

    fn can_force(&self, _: &str) -> bool {
        false
    }

    fn dialect(&self, _: &str, strategy: Strategy) -> Dialect {
        if strategy.uses_tool() { Dialect::OLLAMA_TOOL } else { Dialect::LLAMA_CPP }
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("api/chat"), None)
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError> {
        let request = sending.request;
        let options = object! {"temperature": request.temperature(), "seed": request.seed(), "num_predict": request.max_output_tokens()};
        Ok(object! {
            "model": sending.model,
            "messages": sending.messages()?.iter().map(|one| message(sending, one)).collect::<Result<Vec<_>, _>>()?,
            "stream": sending.is_streamed,
            // Or else a long prompt is cut without a word.
            "truncate": false,
            "shift": false,
            "think": sending.effort.map(|effort| if effort == "none" { json!(false) } else { json!(effort) }),
            "options": options.or_nothing(),
            "logprobs": request.wants_logprobs().then_some(true),
            "top_logprobs": request.wants_logprobs().then_some(ALTERNATIVES),
            "format": sending.output_schema(),
            "tools": listed(request.tools().iter().map(tool)),
        })
    }

    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError> {
        let message = body.get("message");
        draft.add_text(&message.get("content").text());
        draft.add_logprobs(|| logprobs::usual(body.get("logprobs")));
        draft.add_to_block(0, "thinking", &message.get("thinking").text());
        for call in message.get("tool_calls").items() {
            let (name, arguments) = (call.get("function.name").text(), call.get("function.arguments").arguments());
            draft.add_call(None, &call.get("id").text(), &name, &arguments);
        }
        match (body.get("done").raw(), draft.finish_reason(body.get("done_reason")).as_str()) {
            ("true", "stop") => draft.finish(Ending::Stopped),
            ("true", "length") => draft.finish(Ending::Cut),
            ("true", _) => draft.finish(Ending::Unknown),
            // Ollama leaves a reply like this when the model repeats itself without end.
            ("false", _) if !draft.request.is_streamed() => draft.finish(Ending::Cut),
            _ => return Ok(()),
        }
        draft.identify(body.get("model"), Json::NULL);
        draft.count(body, &USAGE);
        let thinking = draft.open_blocks.pop_last().filter(|_| !draft.reply.calls.is_empty());
        draft.blocks.extend(thinking.map(|(_, thinking)| json!(thinking).to_string()));
        draft.is_over = true;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_is_read_as_ollama_reads_it() {
        let rows = [
            ("", "http://127.0.0.1:11434"),
            ("ollama.com", "https://ollama.com"),
            ("\"Ollama.com/\"", "https://Ollama.com/"),
            ("ollama.com:443", "https://ollama.com:443"),
            ("http://box", "http://box"),
            ("box", "http://box:11434"),
            ("box/ollama", "http://box:11434/ollama"),
            ("box:99999", "http://box:11434"),
            (":8", "http://127.0.0.1:8"),
            ("::1", "http://[::1]:11434"),
            ("[::1]:8", "http://[::1]:8"),
            ("https://me:secret@box", "https://me:secret@box"),
        ];
        for (text, address) in rows {
            assert_eq!(super::address(text), address);
        }
    }
}
