//! Chat Completions.

mod presets;
mod reading;

pub(super) use presets::{COMPATIBLE, DEEPSEEK, GROQ, LLAMA_CPP, MISTRAL, OPENAI, OPENROUTER, VLLM, XAI};
use presets::{Chat, Forcing};
use serde_json::json;

use super::caching::{Marks, Style};
use super::draft::Draft;
use super::json::{Json, Object, listed, object};
use super::protocol::{
    Home, Protocol, Sending, data_url, description, is_pdf, portable_id, result_text, segments,
    with_files_after_results,
};
use crate::ask::dialect::Dialect;
use crate::ask::failure::ModelError;
use crate::ask::request::{Request, ToolSpec};
use crate::ask::strategy::Strategy;
use crate::message::ToolCall;
use crate::{Attachment, Ending, Message, Role};

/// The dialects of the models behind a router, by how their names start.
const ROUTED: [(&str, Dialect); 3] =
    [("anthropic/", Dialect::ANTHROPIC), ("google/gemini", Dialect::GEMINI), ("openai/", Dialect::OPENAI)];

impl Chat {
    /// A turn's first block has the members that go back with it, and each further one those of a call.
    fn message(&self, sending: &Sending<'_>, message: &Message) -> Object {
        let part = |attachment: &Attachment| match is_pdf(attachment) {
            true if self.has_document_url => json!({"type": "document_url", "document_url": data_url(attachment)}),
            true => json!({"type": "file", "file": {"filename": "document.pdf", "file_data": data_url(attachment)}}),
            false => json!({"type": "image_url", "image_url": {"url": data_url(attachment)}}),
        };
        let content = match message.attachments() {
            [] => json!(result_text(message)),
            attachments => {
                attachments.iter().map(part).chain([json!({"type": "text", "text": message.text()})]).collect()
            }
        };
        let blocks = sending.blocks(message);
        let own = |at: usize| blocks.get(at).copied().map(Object::copy).unwrap_or_default();
        let call = |(call, at): (&ToolCall, usize)| {
            let function = object! {"name": call.name(), "arguments": call.arguments()};
            own(at).with("id", portable_id(call.id(), self.is_id)).with("type", "function").with("function", function)
        };
        let reasoning = self.reasoning(sending, message, blocks.first().copied());
        own(0)
            .with("reasoning_content", reasoning)
            .with("role", message.role().name())
            .with("content", content)
            .with("tool_calls", listed(message.calls().iter().zip(1..).map(call)))
            .with("tool_call_id", message.call_id().map(|id| portable_id(id, self.is_id)))
    }

    /// A turn's plain thinking. Servers take it behind a call, and DeepSeek wants it on every turn beside tools.
    fn reasoning(&self, sending: &Sending<'_>, message: &Message, block: Option<Json<'_>>) -> Option<String> {
        let own = block.map(|block| block.get("reasoning_content").text()).unwrap_or_default();
        // Behind a gateway, only its name tells.
        let is_deepseek =
            self.wants_reasoning || (self.home.name == "compatible" && sending.model.contains("deepseek"));
        let is_wanted = is_deepseek && message.role() == Role::Assistant && !sending.request.tools().is_empty();
        (is_wanted || !(own.is_empty() || message.calls().is_empty())).then_some(own)
    }

    fn marks(&self, sending: &Sending<'_>) -> Marks {
        match self.is_openai {
            true => Marks::new(Style::OpenAi, sending),
            false if self.routes && sending.is_claude() => Marks::new(Style::Anthropic, sending),
            false => Marks::default(),
        }
    }

    fn messages(&self, sending: &Sending<'_>, marks: &Marks) -> Result<Vec<Object>, ModelError> {
        let (mut all, mut last) = (Vec::new(), Role::System);
        let messages = with_files_after_results(&sending.messages()?);
        let marked = marks.shared_end(&messages);
        for (at, message) in messages.iter().enumerate() {
            if self.is_exacting && (last, message.role()) == (Role::Tool, Role::User) {
                all.push(object! {"role": "assistant", "content": "Done."});
            }
            let turn = self.message(sending, message);
            all.push(if marked == Some(at) { marks.on_turn(turn, "text") } else { turn });
            last = message.role();
        }
        Ok(all)
    }

    /// vLLM holds arguments to the schema only when told to, and has no rules for that.
    fn strict(&self, model: &str, is_strict: bool) -> Option<bool> {
        let has_mode = self.strict_models.iter().any(|name| model.contains(name));
        ((is_strict || self.home.name == "vllm") && has_mode).then_some(true)
    }
}

impl Protocol for Chat {
    fn home(&self) -> Home {
        self.home
    }

    fn can_force(&self, _: &str) -> bool {
        self.forcing != Forcing::Never
    }

    fn can_stream(&self, request: &Request) -> bool {
        // llama.cpp rejects a stream with both.
        let has_tools_and_logprobs = request.strategy().uses_tool() && request.wants_logprobs();
        (self.streams_native || request.strategy() != Strategy::Native) && !has_tools_and_logprobs
    }

    fn may_give_logprobs(&self) -> bool {
        self.alternatives.is_some()
    }

    fn dialect(&self, model: &str, _: Strategy) -> Dialect {
        // `~` starts the name of a family's latest model.
        let model = model.trim_start_matches('~');
        let routed = ROUTED.iter().find(|row| self.routes && model.starts_with(row.0)).map(|row| row.1);
        if model.starts_with("ft:") { Dialect::OPENAI_FINE_TUNED } else { routed.unwrap_or(self.dialect) }
    }

    fn path(&self, _: &str, _: bool) -> (Vec<String>, Option<&'static str>) {
        (segments("chat/completions"), None)
    }

    fn body(&self, sending: &Sending<'_>) -> Result<Object, ModelError> {
        let (request, model, strategy) = (sending.request, sending.model, sending.request.strategy());
        let format = |spec: &ToolSpec| {
            let schema = Json::parse(spec.schema());
            let named = object! {"name": spec.name(), "schema": schema, "strict": self.strict(model, spec.is_strict())};
            if self.is_json_object {
                object! {"type": "json_object"}
            } else {
                object! {"type": "json_schema", "json_schema": named}
            }
        };
        let tool = |tool: &ToolSpec| {
            let (schema, strict) = (Json::parse(tool.schema()), self.strict(model, tool.is_strict()));
            let function =
                object! {"name": tool.name(), "description": description(tool), "parameters": schema, "strict": strict};
            object! {"type": "function", "function": function}
        };
        let choice = match sending.forced_tool().filter(|_| self.forcing != Forcing::Required) {
            Some(name) => json!({"type": "function", "function": {"name": name}}),
            None => json!(if strategy == Strategy::ToolCall { "required" } else { "auto" }),
        };
        // Others allow several calls unless told not to, and some reject the word.
        let asks_for_several = request.takes_several_calls() && self.home.name == "llama-cpp";
        let needs_features = strategy != Strategy::Text || request.wants_logprobs();
        let marks = self.marks(sending);
        let body = object! {
            "model": model,
            "messages": self.messages(sending, &marks)?,
            "store": self.is_openai.then_some(false),
            "temperature": request.temperature(),
            "logprobs": request.wants_logprobs().then_some(true),
            "top_logprobs": self.alternatives.filter(|_| request.wants_logprobs()),
            "stream": sending.is_streamed.then_some(true),
            "stream_options": (sending.is_streamed && !self.is_exacting).then(|| json!({"include_usage": true})),
            "provider": (self.routes && needs_features).then(|| json!({"require_parameters": true})),
            "reasoning": object! {"effort": sending.effort.filter(|_| self.routes)}.or_nothing(),
            "reasoning_effort": sending.effort.filter(|_| !self.routes),
            "response_format": request.output_schema().map(format),
            "tools": listed(request.tools().iter().map(tool)),
            "tool_choice": strategy.uses_tool().then_some(choice),
            "parallel_tool_calls": asks_for_several.then_some(true),
        };
        Ok(marks.on_body(body).with(self.limit_key, request.max_output_tokens()).with(self.seed_key, request.seed()))
    }

    fn whole(&self, draft: &mut Draft<'_>, body: Json<'_>) -> Result<(), ModelError> {
        reading::read(self.home.name, draft, body, ["message", "delta"])?;
        reading::close_blocks(draft);
        Ok(())
    }

    fn event(&self, draft: &mut Draft<'_>, event: Json<'_>) -> Result<(), ModelError> {
        reading::read(self.home.name, draft, event, ["delta", "message"])
    }

    /// Some servers give no finish reason, and only this shows that the stream was not broken off.
    fn done(&self, draft: &mut Draft<'_>) {
        let has_content = !draft.reply.text.is_empty() || !draft.reply.calls.is_empty();
        if !draft.is_finished && has_content {
            draft.finish(Ending::Unknown);
        }
        reading::close_blocks(draft);
    }
}
