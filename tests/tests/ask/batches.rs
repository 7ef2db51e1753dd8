use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use llm_output::Schema;
use llm_output::ask::{AskErrorKind as Kind, Batch, Client, ModelError, Request, Scripted};

const BRIEF: Duration = Duration::from_millis(1);

fn numbers(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| number.to_string())
}

fn asked(request: &Request) -> String {
    request.messages()[0].text().lines().next().unwrap().to_owned()
}

#[test]
fn a_failure_that_lasts_stops_the_calls_of_its_client() {
    let lasting = [
        ModelError::new(Kind::Authentication, "no"),
        ModelError::new(Kind::Quota, "no"),
        ModelError::new(Kind::BadRequest, "no").lasting(),
    ];
    for error in lasting {
        let (kind, script) = (error.kind(), Scripted::new(["1"]).then_fail(error));
        let results = Client::new(script.clone()).batch::<u8>(numbers(3000), 1).wait();
        let last = results[2999].as_ref().unwrap_err();
        assert_eq!(
            (results[0].is_ok(), script.requests().len(), last.kind(), last.attempts().len()),
            (true, 2, kind, 0)
        );
        assert_eq!(last.to_string(), "not sent, since the batch had stopped: no");
    }
    let (broke, fine) = (Scripted::default().then_fail(ModelError::new(Kind::Quota, "no")), Scripted::new(["1"]));
    assert!(Batch::new([broke, fine].map(|model| Client::new(model).ask::<u8>("a")), 1).wait()[1].is_ok());
}

/// The figures of a server that takes 10 requests a second, at ten times the speed.
#[tokio::test]
async fn calls_share_one_back_off_that_spends_none_of_their_requests() {
    let recent = Arc::new(Mutex::new(Vec::<Instant>::new()));
    let model = move |request: Request| {
        let mut recent = recent.lock().unwrap();
        recent.retain(|sent| sent.elapsed() < 100 * BRIEF);
        let is_taken = recent.len() < 10;
        recent.extend(is_taken.then(Instant::now));
        async move {
            tokio::time::sleep(BRIEF).await;
            if is_taken { Ok(asked(&request)) } else { Err(ModelError::new(Kind::RateLimit, "slow down")) }
        }
    };
    let client = Client::new(model).backoff(50 * BRIEF).max_requests(2);
    assert!(client.batch::<u8>(numbers(200), 100).all().await.iter().all(Result::is_ok));
    assert!(client.stats().requests < 400, "{:?}", client.stats());
}

#[tokio::test]
async fn a_limit_that_never_lifts_ends_the_batch() {
    let client = Client::new(|_: Request| async {
        tokio::task::yield_now().await;
        Err::<String, _>(ModelError::new(Kind::RateLimit, "slow down"))
    });
    let results = client.clone().backoff(BRIEF).batch::<u8>(numbers(500), 8).all().await;
    assert!(results.iter().all(|result| result.as_ref().is_err_and(|error| error.kind() == Kind::RateLimit)));
    assert!(client.stats().requests < 100, "{:?}", client.stats());
}

#[tokio::test]
async fn results_can_come_in_the_order_that_they_finish() {
    let model = |request: Request| async move {
        if asked(&request) == "2" { std::future::pending().await } else { Ok(asked(&request)) }
    };
    let schema: Schema = r#"{"type": "integer"}"#.parse().unwrap();
    let mut batch = Client::new(model).batch_with::<usize>(&schema, numbers(50), 4).unordered();
    for _ in 0..49 {
        let (index, answer) = batch.next().await.unwrap();
        assert_eq!(*answer.unwrap(), index);
    }
}

#[tokio::test]
async fn a_slow_reader_costs_no_call_its_deadline() {
    let polls = Arc::new(AtomicUsize::new(0));
    // Every call but the first needs to be polled again after the reader is back.
    let model = move |request: Request| {
        let yields = 3 * polls.fetch_add(1, Ordering::SeqCst);
        async move {
            for _ in 0..yields {
                tokio::task::yield_now().await;
            }
            Ok(asked(&request))
        }
    };
    let mut batch = Client::new(model).deadline(500 * BRIEF).batch::<u8>(numbers(3), 3);
    batch.next().await.unwrap().unwrap();
    std::thread::sleep(700 * BRIEF);
    assert!(batch.all().await.iter().all(Result::is_ok));
}

#[test]
fn a_shared_pause_counts_toward_no_calls_deadline() {
    for concurrency in [1, 4] {
        let limited = ModelError::new(Kind::RateLimit, "slow down").with_retry_after(1500 * BRIEF);
        let script = (0..40).fold(Scripted::default().then_fail(limited), |script, _| script.then("1"));
        let client = Client::new(script).backoff(BRIEF).deadline(700 * BRIEF);
        assert!(client.batch::<u8>(numbers(40), concurrency).wait().iter().all(Result::is_ok));
    }
}

#[test]
fn first_calls_that_fail_alike_stop_the_batch() {
    for kind in [Kind::Transport, Kind::BadRequest] {
        let client = Client::new(move |request: Request| async move {
            Err::<String, _>(ModelError::new(kind, format!("no such flag (request r{})", asked(&request))))
        });
        let results = client.clone().max_requests(1).batch::<u8>(numbers(2000), 1).wait();
        let [stopping, last] = [7, 1999].map(|at| results[at].as_ref().unwrap_err());
        assert!(stopping.is_lasting() && stopping.to_string().contains("none was answered"), "{stopping}");
        assert!(last.kind() == kind && last.to_string().starts_with("not sent, since the batch had stopped: no such"));
        assert_eq!(client.stats().requests, 8);
    }
}

#[tokio::test]
async fn failures_of_single_texts_stop_nothing() {
    // The first call is answered only after the refusals of many later ones. Too long a text is nobody else's fault.
    for (kind, first_answered) in [(Kind::BadRequest, 0), (Kind::ContextTooLong, 50), (Kind::Refusal, 50)] {
        let client = Client::new(move |request: Request| async move {
            if ![first_answered, 99].contains(&asked(&request).parse().unwrap()) {
                return Err(ModelError::new(kind, "no"));
            }
            tokio::time::sleep(20 * BRIEF).await;
            Ok("1")
        });
        assert!(client.batch::<u8>(numbers(100), 4).all().await[99].is_ok(), "{kind}");
    }
}
