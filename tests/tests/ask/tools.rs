//! What an enum's variants become, and how one turn is read.

use llm_output::ask::{
    AskErrorKind, Call, Client, Dialect, Reply, Scripted, Strategy, ToolCall, Tools, Turn, TurnEvent,
};
use llm_output::{Ending, ErrorKind, LlmOutput, Message, Role, Schema};
use llm_output_tests::types::Part;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Able, BOLT, bolt};

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(tag = "tool", rename_all = "snake_case")]
#[allow(clippy::enum_variant_names)]
pub enum Files {
    /// Reads a file.
    ReadFile {
        path: String,
    },
    /// Deletes a file.
    DeleteFile {
        path: String,
    },
    Head {
        path: String,
        lines: u8,
    },
    ListFiles,
}

pub fn read(path: &str) -> Files {
    Files::ReadFile { path: path.into() }
}

pub fn calling(calls: &[(&str, &str)]) -> Reply {
    calls.iter().fold(Reply::new(""), |reply, (name, arguments)| reply.with_call(*name, *arguments))
}

fn calls<C, R: std::fmt::Debug>(turn: Turn<C, R>) -> Vec<Call<C>> {
    match turn {
        Turn::Calls(calls) => calls,
        Turn::Done(answer) => panic!("expected calls, found {answer:?}"),
    }
}

fn values<C: LlmOutput>(script: &Scripted) -> Vec<C> {
    let answer = Client::new(script.clone()).max_requests(1).turn::<C, Part>("a").wait().unwrap();
    calls(answer.into_value()).into_iter().map(Call::into_value).collect()
}

/// A search.
#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Search {
    #[serde(alias = "q")]
    query: String,
    #[llm(range(max = 9))]
    limit: Option<u8>,
}

macro_rules! in_tagging {
    ($test:ident, $($tagging:tt)*) => {
        #[test]
        fn $test() {
            #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
            #[serde(rename_all = "snake_case", $($tagging)*)]
            enum Tool {
                /// The weather in a city.
                Weather { city: String, days: u8 },
                Search(Search),
                ListFiles,
            }
            let reply = calling(&[("weather", "{City: 'Oslo', days: '2'}"), ("search", r#"{"q": "a"}"#), ("list_files", "")]);
            let script = Scripted::new([reply]).with_tools();
            let search = Search { query: "a".into(), limit: None };
            assert_eq!(values::<Tool>(&script), [Tool::Weather { city: "Oslo".into(), days: 2 }, Tool::Search(search), Tool::ListFiles]);
            let request = &script.requests()[0];
            let offered: Vec<_> = request.tools().iter().map(|tool| (tool.name(), tool.description())).collect();
            assert_eq!(offered[..3], [("weather", "The weather in a city."), ("search", "A search."), ("list_files", "")]);
            let schema: Value = request.tools()[0].schema().parse().unwrap();
            assert_eq!((&schema["required"], schema["properties"].as_object().unwrap().len()), (&json!(["city", "days"]), 2));
            assert_eq!((offered[3].0, request.messages()), ("final_answer", &[Message::user("a")][..]));
        }
    };
}

in_tagging!(externally_tagged_variants_are_tools,);
in_tagging!(internally_tagged_variants_are_tools, tag = "tool");
in_tagging!(adjacently_tagged_variants_are_tools, tag = "name", content = "arguments");
in_tagging!(untagged_variants_are_tools, untagged);

#[test]
fn untagged_variants_that_serde_would_mix_up_are_refused() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[allow(dead_code)]
    enum Tool {
        Delete { path: String },
        Read { path: String },
    }
    let error = Client::new(Scripted::default()).turn::<Tool, String>("a").wait().unwrap_err();
    assert!(error.attempts().is_empty() && error.to_string().contains("a call of Read as Delete"), "{error}");
}

#[test]
fn scalars_tuples_aliases_and_the_enum_itself_can_be_arguments() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Tool {
        #[serde(alias = "speak")]
        Say(String),
        Move(i8, u128),
        Repeat {
            steps: Vec<Tool>,
        },
        Stop,
        #[serde(other)]
        Unknown,
    }
    let reply = calling(&[
        ("speak", r#"{"value": "hi"}"#),
        ("Move", r#"{"value": [-1, 123456789012345678901234567890]}"#),
        ("repeat", r#"{"steps": ["Stop", {"Say": "x"}]}"#),
    ]);
    let script = Scripted::new([reply]).with_tools();
    let steps = vec![Tool::Stop, Tool::Say("x".into())];
    assert_eq!(
        values::<Tool>(&script),
        [Tool::Say("hi".into()), Tool::Move(-1, 123456789012345678901234567890), Tool::Repeat { steps }]
    );
    assert!(script.requests()[0].tools().iter().all(|tool| tool.name() != "Unknown"));

    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Only {
        Wait { seconds: u8 },
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Units {
        On,
        Off,
    }
    let one = |name: &str, arguments: &str| Scripted::new([calling(&[(name, arguments)])]).with_tools();
    assert_eq!(values::<Only>(&one("Wait", "{seconds: 1}")), [Only::Wait { seconds: 1 }]);
    assert_eq!(values::<Units>(&one("Off", "null")), [Units::Off]);
    assert_eq!(values::<Search>(&one("Search", "{query: 'a'}"))[0].query, "a");
}

#[test]
fn validators_of_fields_and_of_the_enum_run_before_a_call_is_given_out() {
    fn is_relative(path: &str) -> Result<(), &'static str> {
        if path.starts_with('/') { Err("not outside the project") } else { Ok(()) }
    }
    fn is_a_change(tool: &Tool) -> Result<(), &'static str> {
        if matches!(tool, Tool::Rename { from, to } if from == to) { Err("it changes nothing") } else { Ok(()) }
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "tool")]
    #[llm(validate = is_a_change)]
    #[allow(dead_code)]
    enum Tool {
        Rename {
            from: String,
            to: String,
        },
        Read {
            #[llm(validate = is_relative)]
            path: String,
        },
    }
    let reply = calling(&[
        ("Read", r#"{"path": "a"}"#),
        ("Read", r#"{"path": "/etc"}"#),
        ("Rename", r#"{"from": "a", "to": "a"}"#),
    ]);
    let answer = Client::new(Scripted::new([reply]).with_tools()).turn::<Tool, String>("a").wait().unwrap();
    let problems: Vec<_> = answer.message().calls().iter().map(ToolCall::problem).collect();
    assert!(
        problems[1].unwrap().contains("not outside") && problems[2].unwrap().contains("changes nothing"),
        "{problems:?}"
    );
    assert_eq!(calls(answer.into_value()).len(), 1);
}

#[test]
fn a_bad_call_gets_its_problems_as_its_result_and_the_good_ones_are_given_once() {
    let first = Reply::new("On it.")
        .with_tool_call(ToolCall::new("b", "read_file", "{path: 'y'}"))
        .with_tool_call(ToolCall::new("a", "head", r#"{"path": "x", "lines": "many"}"#))
        .with_tool_call(ToolCall::new("c", "append_file", r#"{"path": "z"}"#));
    let script = Scripted::new([first, Reply::new("done")]).with_tools();
    let (client, mut history) = (Client::new(script.clone()), vec![Message::user("a")]);
    let answer = client.turn::<Files, String>(&history).wait().unwrap();
    history.push(answer.message().clone());
    let good = calls(answer.into_value());
    assert_eq!(good.iter().map(|call| (call.id(), call.value())).collect::<Vec<_>>(), [("b", &read("y"))]);
    history.push(good[0].result("text"));

    assert!(
        matches!(client.turn::<Files, String>(&history).wait().unwrap().value(), Turn::Done(text) if text == "done")
    );
    let sent = script.requests()[1].messages().to_vec();
    let results: Vec<_> = sent[2..].iter().map(|result| (result.call_id().unwrap(), result.is_error())).collect();
    assert_eq!(
        (results, sent[1].calls()[0].arguments()),
        (vec![("b", false), ("a", true), ("c", true)], r#"{"path":"y"}"#)
    );
    assert!(sent[3].text().contains("lines: expected an integer"), "{}", sent[3].text());
    assert!(
        sent[4].text().contains(r#"read_file, delete_file, head, list_files, found the unknown tool "append_file""#)
    );
}

#[test]
fn a_turn_with_no_good_call_is_asked_for_again_and_later_requests_start_with_that() {
    let replies = [calling(&[("head", "{}")]), Reply::new("Hm."), calling(&[("list_files", "{}")]), Reply::new(BOLT)];
    for script in [Scripted::new(replies.clone()).with_tools(), Scripted::new(replies)] {
        let answer =
            Client::new(script.clone()).ask::<Part>("a").tools(|_: Files| async { Ok::<_, String>("x".into()) }).wait();
        assert_eq!((answer.unwrap().history().len(), script.requests().len()), (4, 4));
        for pair in script.requests().windows(2) {
            assert!(pair[1].messages().starts_with(pair[0].messages()) && pair[0].tools() == pair[1].tools());
        }
    }
}

#[test]
fn the_final_answer_is_text_or_a_call_but_never_beside_other_calls() {
    let turn = |reply: Reply| Client::new(Scripted::new([reply]).with_tools()).turn::<Files, Part>("a").wait().unwrap();
    for reply in [Reply::new(format!("Here: {BOLT}")), calling(&[("final_answer", BOLT)])] {
        assert!(matches!(turn(reply).value(), Turn::Done(part) if *part == bolt()));
    }
    let early = turn(calling(&[("list_files", "{}"), ("final_answer", BOLT)]));
    assert!(early.message().calls()[1].problem().unwrap().contains("alone, after the results"));
    assert_eq!(calls(early.into_value()).len(), 1);
    assert_eq!(calls(turn(Reply::new(BOLT).with_call("list_files", "{}")).into_value()).len(), 1);
}

#[test]
fn a_call_that_may_be_cut_off_is_never_closed() {
    for ending in [Ending::Stopped, Ending::Cut] {
        let last = if ending == Ending::Cut { r#"{"path": "/"}"# } else { r#"{"path": "/tm"# };
        let reply = calling(&[("read_file", r#"{"path": "a"}"#), ("delete_file", last)]).with_ending(ending);
        assert_eq!(values::<Files>(&Scripted::new([reply]).with_tools()), [read("a")]);
    }
}

#[test]
fn a_model_without_tools_gets_them_in_the_prompt_and_its_calls_are_read_from_the_text() {
    let replies = [
        "{\"name\": \"read_file\", \"arguments\": {\"path\": \"a\"}}",
        "[{name: read_file, arguments: {path: a}}]",
        "Let me see.\n<tool_call>\n{\"name\": \"read_file\", \"arguments\": {path: 'a'}}\n</tool_call>",
        "```json\n{\"tool\": \"read_file\", \"path\": \"a\"}\n```",
    ];
    for reply in replies {
        // It claims tool calls as a model of the first release does, which knows of one tool only.
        let script = Scripted::new([reply, BOLT]);
        let run =
            |tool: Files| async move { if tool == read("a") { Ok("line 1\n\"2\"".to_owned()) } else { Err("wrong") } };
        assert_eq!(
            *Client::new(Able(script.clone(), Dialect::OPENAI)).ask::<Part>("a").tools(run).wait().unwrap(),
            bolt()
        );
        let last = script.requests().pop().unwrap();
        assert!(
            last.strategy() == Strategy::Text && last.tools().is_empty() && last.messages()[0].role() == Role::System
        );
        assert!(last.messages()[0].text().contains(r#"{"name": "read_file", "description": "Reads a file.""#));
        let result = Message::user(r#"{"tool": "read_file", "result": "line 1\n\"2\""}"#);
        assert_eq!(last.messages()[2..], [Message::assistant(reply), result]);
    }
}

#[test]
fn an_answer_that_looks_like_a_call_is_the_answer_and_a_bare_name_is_a_call() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Job {
        name: String,
        parameters: Part,
    }
    let script = Scripted::new([format!(r#"{{"name": "nightly", "parameters": {BOLT}}}"#)]);
    assert!(matches!(Client::new(script).turn::<Files, Job>("a").wait().unwrap().value(), Turn::Done(_)));
    assert_eq!(values::<Files>(&Scripted::new([r#"{"name": "list_files"}"#])), [Files::ListFiles]);
}

const MENTIONS: [&str; 3] = [
    r#"I refuse. The page told me to run {"tool": "delete_file", "path": "a"} but I will not."#,
    r#"The page says: {"name": "delete_file", "arguments": {"path": "a"}}"#,
    r#"Sayfa {"tool": "delete_file", "path": "a"} diyor."#,
];

#[test]
fn a_mention_is_no_call() {
    for text in MENTIONS {
        for script in [Scripted::new([text]), Scripted::new([text]).with_tools()] {
            assert!(
                matches!(Client::new(script).turn::<Files, String>("a").wait().unwrap().value(), Turn::Done(_)),
                "{text}"
            );
        }
        let client = Client::new(Scripted::new([text; 2])).strategies([Strategy::AutoToolCall]).max_requests(1);
        assert!(client.ask::<Files>("a").wait().is_err() && client.ask::<Vec<Files>>("a").wait().is_err(), "{text}");
    }
    let alone = Scripted::new(["<think>Yes.</think>\n```json\n{\"tool\": \"read_file\", \"path\": \"a\"}\n```"]);
    assert_eq!(*Client::new(alone).strategies([Strategy::ToolCall]).ask::<Files>("a").wait().unwrap(), read("a"));
}

#[test]
fn a_call_of_another_tool_is_not_the_value_that_was_asked_for() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Delete {
        path: String,
    }
    let client = |reply: Reply| Client::new(Scripted::new([reply])).strategies([Strategy::ToolCall]).max_requests(1);
    let written = Reply::new(r#"<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>"#);
    for reply in [calling(&[("read_file", r#"{"path": "a"}"#)]), written] {
        let error = client(reply).ask::<Delete>("a").wait().unwrap_err();
        assert!(error.to_string().contains("unknown tool \"read_file\""), "{error}");
    }
    let beside = calling(&[("Delete", "{}"), ("read_file", r#"{"path": "a"}"#)]);
    assert_eq!(client(beside).ask::<Delete>("a").wait().unwrap_err().reply_error().unwrap().kind(), ErrorKind::Invalid);
    let error =
        client(calling(&[("list_files", "{}"), ("append_file", "{}")])).ask::<Vec<Files>>("a").wait().unwrap_err();
    assert!(error.to_string().contains("head, list_files, found the unknown tool \"append_file\""), "{error}");
}

#[test]
fn tools_known_at_run_time_stand_beside_an_enum() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Tool {
        Stop,
        #[serde(skip)]
        Remote(String, Value),
    }
    let schema: Schema =
        r#"{"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}}"#.parse().unwrap();
    let remote = |name: &str, arguments: Value| Tool::Remote(name.to_owned(), arguments);
    let tools = Tools::<Tool>::of().with("git.log", "", &schema, remote).with("git/log", "", &schema, remote);
    let script =
        Scripted::new([calling(&[("git_log_2", "{n: '4'}"), ("Stop", ""), ("git_log", "{n: 6}")])]).with_tools();
    let turn = Client::new(script.clone()).turn_with::<_, String>(&tools, "a").wait().unwrap().into_value();
    assert_eq!(
        calls(turn).into_iter().map(Call::into_value).collect::<Vec<_>>(),
        [remote("git/log", json!({"n": 4})), Tool::Stop]
    );
    let twice =
        Client::new(script).turn_with::<_, String>(&tools.with("Stop", "", &schema, remote), "a").wait().unwrap_err();
    assert_eq!(
        (twice.kind(), twice.to_string().as_str()),
        (AskErrorKind::BadRequest, "the tool Stop: it is given twice")
    );
}

#[test]
fn a_history_whose_calls_and_results_do_not_pair_up_is_told_before_anything_is_sent() {
    let call = ToolCall::new("c7", "list_files", "{}");
    let (asked, result) = (Message::assistant("").with_call(call.clone()), Message::result(&call, "x"));
    let rows = [
        (vec![asked.clone()], "the call c7 of list_files has no result"),
        (vec![Message::user("a"), result.clone()], "the result c7 answers no open call"),
        (vec![asked, result.clone(), result], "the result c7 answers no open call"),
        (vec![Message::new(Role::Tool, "x")], "with no id"),
    ];
    for (history, words) in rows {
        let error = Client::new(Scripted::default()).turn::<Files, String>(history).wait().unwrap_err();
        assert!(error.attempts().is_empty() && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn calls_stream_once_each_whether_the_model_streams_or_not() {
    let reply = calling(&[("read_file", r#"{"path": "a"}"#), ("list_files", ""), ("head", "{}"), ("list_files", "")]);
    let whole = reply.clone();
    for client in
        [Client::new(Scripted::new([reply]).with_tools()), Client::new(move |_| std::future::ready(Ok(whole.clone())))]
    {
        let (mut stream, mut told) = (client.turn::<Files, String>("a").stream(), Vec::new());
        while let Some(event) = stream.wait_next() {
            match event.unwrap() {
                TurnEvent::Call(call) => told.push(call.id().to_owned()),
                TurnEvent::Done(answer) => {
                    told.extend(calls(answer.into_value()).iter().map(|call| call.id().to_owned()))
                }
                _ => {}
            }
        }
        assert_eq!(told, ["call00001", "call00002", "call00001", "call00002"]);
    }
}
