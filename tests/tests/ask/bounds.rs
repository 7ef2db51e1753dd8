use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use llm_output::ask::{AskErrorKind as Kind, Client, ModelError, Reply, Request, Scripted};
use llm_output_tests::types::Part;

use crate::{BOLT, bolt};

const BRIEF: Duration = Duration::from_millis(1);

/// A model that never answers, and holds `token` while a request lasts.
fn stuck(token: &Arc<()>) -> Client {
    let token = Arc::downgrade(token);
    Client::new(move |_: Request| {
        let held = token.upgrade();
        async move {
            let _held = held;
            std::future::pending::<Result<Reply, ModelError>>().await
        }
    })
}

#[test]
fn transient_failures_are_tried_again_and_hopeless_ones_are_not() {
    let requests = |kind: Kind| {
        let script = Scripted::default().then_fail(ModelError::new(kind, "no")).then(BOLT);
        let outcome = Client::new(script.clone()).backoff(BRIEF).ask::<Part>("a").wait();
        (outcome.err().map(|error| error.kind()), script.requests().len())
    };
    for kind in [Kind::RateLimit, Kind::Timeout, Kind::Transport] {
        assert_eq!(requests(kind), (None, 2));
    }
    for kind in [Kind::Authentication, Kind::BadRequest, Kind::Quota, Kind::ContextTooLong, Kind::Refusal] {
        assert_eq!(requests(kind), (Some(kind), 1));
    }
}

#[test]
fn retries_and_re_asks_share_one_budget() {
    let down = || ModelError::transport("down");
    let script = Scripted::default().then_fail(down()).then("x").then_fail(down()).then("y").then(BOLT);
    let client = Client::new(script).backoff(BRIEF);
    let error = client.ask::<Part>("a").wait().unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (Kind::Unfit, 4));
    assert_eq!((client.stats().retries, client.stats().re_asks), (2, 1));
}

#[test]
fn retry_after_is_obeyed_unless_it_is_past_the_deadline() {
    let client = |wait: Duration| {
        let limited = ModelError::new(Kind::RateLimit, "slow down").with_retry_after(wait);
        Client::new(Scripted::default().then_fail(limited).then(BOLT)).backoff(BRIEF)
    };
    let (start, wait) = (Instant::now(), Duration::from_millis(80));
    assert_eq!(*client(wait).ask::<Part>("a").wait().unwrap(), bolt());
    assert!(start.elapsed() >= wait);
    let hour = Duration::from_secs(3600);
    for client in [client(hour), client(hour).deadline(hour / 2)] {
        let error = client.ask::<Part>("a").wait().unwrap_err();
        assert_eq!((error.kind(), error.retry_after()), (Kind::RateLimit, Some(hour)));
    }
}

#[test]
fn the_token_budget_limits_replies_and_ends_the_call() {
    let script = Scripted::new(["x"; 4].map(|text| Reply::new(text).with_tokens(50, 10)));
    let error = Client::new(script.clone()).token_budget(100).ask::<Part>("a").wait().unwrap_err();
    assert_eq!((error.kind(), error.tokens().total()), (Kind::Unfit, 120));
    assert_eq!(script.requests().iter().map(Request::max_output_tokens).collect::<Vec<_>>(), [Some(100), Some(40)]);
}

#[test]
fn a_deadline_cancelling_and_dropping_each_end_the_request() {
    let token = Arc::new(());
    let late = stuck(&token).deadline(20 * BRIEF).ask::<Part>("a").wait().unwrap_err();
    assert_eq!((late.kind(), Arc::strong_count(&token)), (Kind::Timeout, 1));

    let is_sent = std::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        if Arc::strong_count(&token) > 1 { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
    });
    let cancelled = stuck(&token).ask::<Part>("a").cancel_on(is_sent).wait().unwrap_err();
    assert_eq!((cancelled.kind(), cancelled.attempts().len(), Arc::strong_count(&token)), (Kind::Cancelled, 1, 1));

    let mut call = stuck(&token).ask::<Part>("a").into_future();
    assert!((&mut call).now_or_never().is_none() && Arc::strong_count(&token) == 2);
    drop(call);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[tokio::test]
async fn a_waiting_call_can_be_spawned_and_leaves_the_thread_free() {
    let script = Scripted::default().then_fail(ModelError::transport("down"));
    let client = Client::new(script.clone()).backoff(Duration::from_secs(30));
    let waiting = tokio::spawn(async move { client.ask::<Part>("a").await });
    while script.requests().is_empty() {
        tokio::task::yield_now().await;
    }
    assert!(!waiting.is_finished());
}

#[tokio::test]
async fn a_batch_is_bounded_in_order_and_loses_nothing() {
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let seen = counts.clone();
    let model = move |request: Request| {
        let (counts, number) = (counts.clone(), request.messages()[0].text()[..1].parse::<u32>().unwrap());
        async move {
            counts[1].fetch_max(counts[0].fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            tokio::time::sleep(BRIEF * (30 - 3 * number)).await;
            counts[0].fetch_sub(1, Ordering::SeqCst);
            if number == 4 { Err(ModelError::new(Kind::Refusal, "no")) } else { Ok(number.to_string()) }
        }
    };
    let results = Client::new(model).batch::<u32>((0..9).map(|number| number.to_string()), 3).all().await;
    let values: Vec<_> = results.iter().map(|result| result.as_ref().ok().map(|answer| **answer)).collect();
    assert_eq!(values, (0..9).map(|number| Some(number).filter(|number| *number != 4)).collect::<Vec<_>>());
    assert_eq!(seen[1].load(Ordering::SeqCst), 3);
}
