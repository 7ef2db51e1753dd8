//! Ollama's `/api/chat`.

use super::json::{Json, Object, object};
use super::protocol::{Home, Protocol, TOOL_DESCRIPTION, Turn, base64, is_pdf, segments, split_replay};
use crate::ask::{AskErrorKind, Dialect, ModelError, Request, Strategy};
use crate::{Ending, Message};

pub(super) struct Ollama;

fn message(message: &Message) -> Result<Object, ModelError> {
    if message.attachments().iter().any(is_pdf) {
        return Err(ModelError::new(AskErrorKind::BadRequest, "ollama takes images but no PDF"));
    }
    let images: Vec<String> = message.attachments().iter().map(base64).collect();
    Ok(
        object! {"role": message.role().name(), "content": message.text(), "images": (!images.is_empty()).then_some(images)},
    )
}

fn messages(request: &Request) -> Result<Vec<Object>, ModelError> {
    let (earlier, replay) = split_replay(request);
    let mut messages = earlier.iter().map(message).collect::<Result<Vec<_>, _>>()?;
    if let Some((reply, feedback)) = replay {
        let call = |(name, arguments): (&str, &str)| object! {"function": object! {"name": name, "arguments": Json::parse(arguments)}};
        messages.push(object! {"role": "assistant", "content": &reply.text, "tool_calls": reply.calls().map(call).collect::<Vec<_>>()});
        messages
            .extend(reply.calls().map(|(name, _)| object! {"role": "tool", "tool_name": name, "content": feedback}));
    }
    Ok(messages)
}

impl Protocol for Ollama {
    fn home(&self) -> Home {
        Home { name: "ollama", base_url: "http://127.0.0.1:11434", key_variable: "OLLAMA_API_KEY" }
    }

    /// `OLLAMA_HOST` may lack its scheme, its host or its port.
    fn base_url(&self) -> String {
        match super::variable("OLLAMA_HOST") {
            None => self.home().base_url.to_owned(),
            Some(url) if url.contains("://") => url,
            Some(port) if port.starts_with(':') => format!("http://127.0.0.1{port}"),
            Some(host) if host.rsplit(']').next().is_some_and(|end| end.contains(':')) => format!("http://{host}"),
            Some(host) => format!("http://{host}:11434"),
        }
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

    fn body(&self, model: &str, request: &Request, streamed: bool) -> Result<Object, ModelError> {
        let schema = request.schema().and_then(Json::parse);
        let options = object! {"temperature": request.temperature(), "seed": request.seed(), "num_predict": request.max_output_tokens()};
        let function = object! {"name": request.name(), "description": TOOL_DESCRIPTION, "parameters": schema};
        Ok(object! {
            "model": model,
            "messages": messages(request)?,
            "stream": streamed,
            // Or else a long prompt is cut without a word.
            "truncate": false,
            "shift": false,
            "options": options.or_nothing(),
            "format": schema.filter(|_| request.strategy() == Strategy::Native),
            "tools": request.strategy().uses_tool().then(|| [object! {"type": "function", "function": function}]),
        })
    }

    fn whole(&self, turn: &mut Turn<'_>, body: Json<'_>) -> Result<(), ModelError> {
        turn.add_text(&body.get("message.content").text());
        for function in body.get("message.tool_calls").items().map(|call| call.get("function")) {
            turn.add_call(None, "", &function.get("name").text(), &function.get("arguments").arguments());
        }
        turn.count(body.get("prompt_eval_count").number(), body.get("eval_count").number());
        match (body.get("done").raw(), body.get("done_reason").text().as_str()) {
            ("true", "stop") => turn.finish(Ending::Stopped),
            ("true", "length") => turn.finish(Ending::Cut),
            ("true", _) => turn.finish(Ending::Unknown),
            // Ollama leaves a reply like this when the model repeats itself without end.
            ("false", _) if !turn.request.is_streamed() => turn.finish(Ending::Cut),
            _ => {}
        }
        Ok(())
    }
}
