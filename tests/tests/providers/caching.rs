//! What calls cost on a server that bills its cache as Anthropic and OpenAI do.

use std::collections::HashSet;
use std::sync::Mutex;

use llm_output::Message;
use llm_output::ask::{Client, Setting, ToolCall, Tools};
use llm_output_tests::mock::{Mock, Response};
use llm_output_tests::types::Part;
use serde_json::{Value, json};

use crate::{BOLT, chat, client, refusal, text};

const PRICED: [&str; 4] = ["anthropic", "openrouter:anthropic/claude-5", "openai:gpt-6", "openai-chat:gpt-6"];

fn long(word: &str) -> String {
    format!("{word} ").repeat(2000)
}

/// The prompt as one text, and the places in it that the request marks. A byte is a token.
fn prompt(name: &str, body: &Value) -> (String, Vec<usize>) {
    let turns = body["messages"].as_array().or(body["input"].as_array()).unwrap();
    let (mut all, mut marks) = (String::new(), Vec::new());
    for content in [&body["system"]].into_iter().chain(turns.iter().map(|turn| &turn["content"])) {
        all += content.as_str().unwrap_or_default();
        for block in content.as_array().into_iter().flatten() {
            all += block["text"].as_str().unwrap_or_default();
            let key = if name.starts_with("openai") { "prompt_cache_breakpoint" } else { "cache_control" };
            marks.extend(block.get(key).map(|_| all.len()));
        }
    }
    let marks_end = match name.starts_with("openai") {
        true => body["prompt_cache_options"]["mode"] != "explicit",
        false => body.get("cache_control").is_some(),
    };
    marks.extend(marks_end.then_some(all.len()));
    (all, marks)
}

fn billing(name: &'static str) -> Client {
    let written = Mutex::new(HashSet::<String>::new());
    let mock = Mock::answering(move |request, _| {
        let (all, marks) = prompt(name, &request.body);
        let end = marks.last().copied().unwrap_or(0);
        let mut written = written.lock().unwrap();
        let read = written.iter().filter(|start| all[..end].starts_with(*start)).map(String::len).max().unwrap_or(0);
        written.extend(marks.iter().map(|mark| all[..*mark].to_owned()));
        let details = json!({"cached_tokens": read, "cache_write_tokens": end - read});
        let mut reply = chat(json!({"content": BOLT}), "stop");
        reply["usage"] = json!({"prompt_tokens": all.len(), "prompt_tokens_details": details});
        if name == "anthropic" {
            reply = crate::anthropic(json!({"type": "text", "text": BOLT}), "end_turn");
            reply["usage"] = json!({"input_tokens": all.len() - end, "cache_read_input_tokens": read, "cache_creation_input_tokens": end - read});
        } else if name.starts_with("openai:") {
            reply = crate::responses(json!({"type": "message", "content": [{"type": "output_text", "text": BOLT}]}));
            reply["usage"] = json!({"input_tokens": all.len(), "input_tokens_details": details});
        }
        Response::json(200, reply)
    });
    client(name, &mock)
}

/// What the input has cost, as a share of its cost with no cache.
fn cost(client: &Client) -> f64 {
    let tokens = client.stats().tokens;
    1.0 + (0.25 * tokens.cache_writes() as f64 - 0.9 * tokens.cached() as f64) / tokens.input() as f64
}

#[test]
fn what_no_other_call_shares_is_never_written() {
    for name in PRICED {
        let client = billing(name);
        for word in ["one", "two", "six"] {
            let examples = [Message::user(word), Message::assistant(BOLT), Message::user(long(word))];
            client.ask::<Part>(examples).wait().unwrap();
            client.ask::<Part>([Message::system(long(word)), Message::user("a")]).wait().unwrap();
            client.ask::<Part>(long(word)).wait().unwrap();
        }
        assert_eq!(client.stats().tokens.cache_writes(), 0, "{name}");
    }
}

#[test]
fn a_start_that_calls_share_is_written_once_and_then_read() {
    let examples = vec![Message::system("Be brief."), Message::user(long("rule")), Message::assistant(BOLT)];
    for name in PRICED {
        for start in [vec![Message::system(long("rule"))], examples.clone()] {
            let client = billing(name);
            let calls = (0..40).map(|number| [start.clone(), vec![Message::user(format!("Text {number}"))]].concat());
            assert!(client.batch::<Part>(calls, 2).wait().iter().all(Result::is_ok));
            let writes = client.stats().tokens.cache_writes();
            assert!((10_000..11_000).contains(&writes) && cost(&client) < 0.7, "{name}: {writes}, {}", cost(&client));
        }
    }
}

#[test]
fn a_system_message_of_one_call_stands_after_the_mark() {
    for name in PRICED {
        let client = billing(name);
        for day in 0..9 {
            let messages = [Message::system(long("rule")), Message::system(format!("Day {day}")), Message::user("a")];
            client.ask::<Part>(messages).wait().unwrap();
        }
        assert_eq!([client.stats().tokens.cache_writes(), client.stats().tokens.cached()], [10_000, 70_000], "{name}");
    }
}

#[test]
fn a_conversation_reads_what_its_last_request_wrote() {
    for name in PRICED {
        let (chat, agent) = (billing(name), billing(name));
        let mut history = vec![Message::user(long("mail"))];
        for _ in 0..8 {
            chat.ask::<Part>(&history).wait().unwrap();
            agent.turn_with::<Value, Part>(&Tools::new(), &history).wait().unwrap();
            history.extend([Message::assistant(BOLT), Message::user("More.")]);
        }
        assert!(cost(&chat) < 0.55 && cost(&agent) < 0.3, "{name}: {}, {}", cost(&chat), cost(&agent));
    }
}

#[test]
fn a_turn_of_many_calls_leaves_a_mark_where_the_last_request_ended() {
    for (count, is_marked) in [(2, false), (15, true)] {
        let calls: Vec<ToolCall> = (0..count).map(|number| ToolCall::new(format!("c{number}"), "f", "{}")).collect();
        let mut history =
            vec![Message::user("a"), calls.iter().cloned().fold(Message::assistant(""), Message::with_call)];
        history.extend(calls.iter().map(|call| Message::result(call, "ok")));
        let mock = Mock::new([text("anthropic", BOLT)]);
        client("anthropic", &mock).turn_with::<Value, Part>(&Tools::new(), history).wait().unwrap();
        assert_eq!(mock.received()[0].body["messages"][0]["content"][0]["cache_control"].is_object(), is_marked);
    }
}

#[test]
fn a_model_that_takes_no_marks_gets_none() {
    let mock = Mock::answering(|request, _| match request.text.contains("prompt_cache") {
        true => refusal("prompt_cache_options is not supported on this model"),
        false => text("azure", BOLT),
    });
    let deployment = client("azure", &mock);
    for requests in [2, 1] {
        let answer = deployment.ask::<Part>(long("mail")).wait().unwrap();
        assert_eq!(
            (answer.attempts().len(), answer.attempts()[requests - 1].left_out()),
            (requests, &[Setting::Caching][..])
        );
    }
    assert_eq!(client("openai:gpt-4o", &mock).ask::<Part>(long("mail")).wait().unwrap().attempts().len(), 1);
}
