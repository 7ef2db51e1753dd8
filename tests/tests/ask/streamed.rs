use futures_util::StreamExt;
use llm_output::LlmOutput;
use llm_output::ask::{AskErrorKind, AskEvent, Client, Dialect, ModelError, Reply, Request, Scripted, Strategy};
use llm_output_tests::types::{Order, Part};

use crate::{Able, BOLT, bolt};

/// The events but for text, with each new view between them.
fn story<T: LlmOutput>(client: &Client) -> Vec<String> {
    let (mut stream, mut story) = (client.ask::<T>("a").stream(), Vec::new());
    while let Some(event) = stream.wait_next() {
        story.extend(match event {
            Ok(AskEvent::Attempt { strategy, .. }) => Some(format!("attempt {strategy}")),
            Ok(AskEvent::Text(_)) => stream.json(),
            Ok(AskEvent::Done(answer)) => Some(format!("done {}", answer.json())),
            Ok(other) => Some(if matches!(other, AskEvent::Withdrawn) { "withdrawn" } else { "unknown" }.into()),
            Err(error) => Some(format!("failed {}", error.kind())),
        });
    }
    story.dedup();
    story
}

#[test]
fn a_new_attempt_is_signalled_and_starts_an_empty_view() {
    let told = story::<Vec<u8>>(&Client::new(Scripted::new(["[10, 20, 3", "[40, 50]"])));
    let wanted = ["attempt text", "[10]", "[10,20]", "attempt text", "[40]", "[40,50]", "done [40,50]"];
    assert_eq!(told, wanted);
}

#[test]
fn tool_arguments_stream_through_their_wrapper_and_talk_does_not_show() {
    let script = Scripted::new([Reply::new("Calling.").with_call("answer", r#"{"answer": ["ab", "cd"]}"#)]);
    let told = story::<Vec<String>>(&Client::new(Able(script, Dialect::OPENAI)).strategies([Strategy::ToolCall]));
    assert!(told.contains(&r#"["ab","c"]"#.to_owned()) && told.last().unwrap() == r#"done ["ab","cd"]"#, "{told:?}");
    assert!(told.iter().all(|view| !view.contains("Call")), "{told:?}");
}

#[test]
fn a_model_that_cannot_stream_gives_its_reply_in_one_piece() {
    let told = story::<Part>(&Client::new(|_: Request| async { Ok(BOLT) }));
    assert_eq!(told, ["attempt text", r#"{"name":"bolt","qty":2}"#, r#"done {"name":"bolt","qty":2}"#]);
}

#[test]
fn a_reply_that_cannot_fit_is_given_up_before_its_end() {
    let client = Client::new(|request: Request| async move {
        if request.refused_reply().is_some() {
            assert!(request.messages()[2].text().contains("qty: expected an integer"));
            return Ok(Reply::new(BOLT));
        }
        request.stream_text(r#"{"qty": "a few", "name": "b"#);
        std::future::pending().await
    });
    assert_eq!(story::<Part>(&client).last().unwrap(), r#"done {"name":"bolt","qty":2}"#);
}

#[test]
fn a_failure_in_mid_stream_is_no_answer() {
    let client = Client::new(|request: Request| async move {
        request.stream_text(BOLT);
        Err::<Reply, _>(ModelError::new(AskErrorKind::Refusal, "filtered"))
    });
    assert_eq!(story::<Part>(&client).last().unwrap(), "failed refusal");
}

#[tokio::test]
async fn it_is_a_futures_stream_that_can_be_sent_and_hands_out_each_item_once() {
    let client = Client::new(Scripted::new([format!(r#"{{"total": 1, "parts": [{BOLT}, {BOLT}]}}"#)]));
    let follow = async move {
        let (mut stream, mut parts) = (client.ask::<Order>("a").stream(), Vec::new());
        while let Some(event) = StreamExt::next(&mut stream).await {
            let is_done = matches!(event.unwrap(), AskEvent::Done(_));
            parts.extend(stream.items_in::<Part>("parts").into_iter().map(|part| (part.unwrap(), is_done)));
        }
        parts
    };
    assert_eq!(tokio::spawn(follow).await.unwrap(), [(bolt(), false), (bolt(), false)]);
}

#[test]
fn giving_up_does_not_depend_on_where_the_chunks_end() {
    for length in 1..9 {
        let hopeless = format!(r#"{{"qty":"{}","name":"{}"}}"#, "x".repeat(length), "a".repeat(2000));
        let client = Client::new(std::sync::Arc::new(Scripted::new([hopeless.as_str(), BOLT])));
        let mut stream = client.ask::<Part>("a").stream();
        let Some(Ok(AskEvent::Done(answer))) = std::iter::from_fn(|| stream.wait_next()).last() else { panic!() };
        assert!(answer.attempts()[0].reply().len() < 40);
    }
}

#[test]
fn the_changes_give_the_view_across_attempts() {
    let script = Scripted::new([r#"{"name": "washer", "qty": "some"}"#, BOLT]);
    let (mut stream, mut view) = (Client::new(script).ask::<Part>("a").stream(), None);
    while stream.wait_next().transpose().unwrap().is_some() {
        stream.changes().iter().for_each(|change| change.apply(&mut view));
        assert_eq!(view, stream.json().map(|json| json.parse().unwrap()));
    }
    assert_eq!(view, Some(BOLT.parse().unwrap()));
}
