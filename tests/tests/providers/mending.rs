//! Mending, a streamed and shortened agent, and results with JSON and images, on each protocol.

use llm_output::ask::{AgentEvent, Strategy, ToolOutput};
use llm_output::{LlmOutput, Message};
use llm_output_tests::mock::Mock;
use llm_output_tests::seeded::{Delivery, task};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{BOLT, PROTOCOLS, call, client, text};

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
enum Tool {
    Part { name: String, qty: u8 },
}

/// The mocks' calls are of the tool `Part`.
#[derive(Debug, Deserialize, LlmOutput)]
#[serde(rename = "Part")]
struct Note {
    rows: Vec<Delivery>,
}

#[test]
fn a_mending_request_has_its_own_schema_and_no_thinking() {
    let task = task(40, 0);
    let (first, patch) = (format!(r#"{{"rows": {}}}"#, task.reply), json!({"qty": task.rows[2].qty}).to_string());
    for name in PROTOCOLS {
        for strategy in [Strategy::Native, Strategy::AutoToolCall, Strategy::Text] {
            let reply = if strategy == Strategy::AutoToolCall { call } else { text };
            let mock = Mock::new([reply(name, &first), reply(name, &patch)]);
            let answer = client(name, &mock).strategies([strategy]).ask::<Note>(&task.text).wait().unwrap();
            let second = &mock.received()[1].text;
            assert_eq!((&answer.rows, mock.received().len()), (&task.rows, 2), "{name} {strategy}");
            assert!(!second.contains("\"sig\""), "{second}");
            assert_eq!(second.contains(r#""required":["qty"]"#), strategy != Strategy::Text, "{second}");
            assert!(second.len() < mock.received()[0].text.len() + 2000);
        }
    }
}

#[test]
fn a_streamed_agent_with_a_shortened_history_mends_its_answer() {
    let task = task(20, 0);
    let patch = json!({"qty": task.rows[2].qty}).to_string();
    for name in PROTOCOLS {
        let mock = Mock::new([call(name, BOLT), call(name, BOLT), text(name, &task.reply), text(name, &patch)]);
        let run = |_: Tool| async { Ok::<_, String>("ordered".to_owned()) };
        let first_and_last = |history: &[Message]| history[..1].iter().chain(history[1..].last()).cloned().collect();
        let mut stream =
            client(name, &mock).ask::<Vec<Delivery>>(&task.text).tools(run).before_turn(first_and_last).stream();
        let mut told = Vec::new();
        while let Some(event) = stream.wait_next() {
            match event.unwrap() {
                AgentEvent::Call(call) => told.push(call.name().to_owned()),
                AgentEvent::Result(result) => told.push(result.text().to_owned()),
                AgentEvent::Mending { paths, .. } => told.extend(paths),
                AgentEvent::Done(answer) => {
                    told.push(format!("{} {}", *answer.value() == task.rows, answer.history().len()))
                }
                _ => {}
            }
        }
        assert_eq!(told, ["Part", "ordered", "Part", "ordered", "[2].qty", "true 6"], "{name}");
        let sent = mock.received();
        assert_eq!((sent.len(), sent[2].text.matches("ordered").count()), (4, 1), "{name}");
        // Claude's thinking is bound to the turn that is no longer sent.
        assert!(name != "anthropic" || (sent[1].text.contains("\"sig\"") && !sent[2].text.contains("\"sig\"")));
    }
}

#[test]
fn json_and_images_of_a_result_on_the_wire() {
    let on_the_wire = |name: &str, value: Value| {
        let protocol = name.split(':').next().unwrap();
        let mock = Mock::new([call(protocol, BOLT), text(name, "Done.")]);
        let run =
            |_: Tool| std::future::ready(ToolOutput::json(&value).map(|json| json.with_image("image/png", *b"PNG")));
        client(name, &mock).ask::<String>("Go.").rich_tools(run).wait().unwrap();
        let body = &mock.received()[1].body;
        let turns = ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array()).unwrap();
        let results = turns.iter().skip_while(|turn| !turn.to_string().contains("stock"));
        format!("{name}: {}", Value::from_iter(results.cloned()))
    };
    let all =
        PROTOCOLS.into_iter().chain(["gemini:gemini-2.5-flash"]).map(|name| on_the_wire(name, json!({"stock": 3})));
    let with_reference = on_the_wire("gemini", json!({"stock": {"$ref": "a"}}));
    insta::assert_snapshot!(all.chain([with_reference]).collect::<Vec<_>>().join("\n\n"));
}
