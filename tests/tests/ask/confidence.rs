//! Each value's confidence, and what a threshold does with it.

use std::collections::BTreeMap;

use llm_output::LlmOutput;
use llm_output::ask::{
    Answer, AskErrorKind, Client, Dialect, Recorder, Replay, Reply, Scripted, Strategy, TokenLogprob,
};
use serde::Deserialize;

use crate::Able;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Booking {
    guests: u8,
    city: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Mood {
    Happy,
    Sad,
    SadAndTired,
}

/// `|` stands between tokens. `Ob~0.8~Par~0.1` has a probability of 0.8, and `Par` had 0.1. Any other is sure.
fn tokens(marked: &str) -> Reply {
    let logprob = |probability: &str| probability.parse::<f64>().unwrap().ln();
    let token = |marked: &str| {
        let parts: Vec<&str> = marked.split('~').collect();
        let own = TokenLogprob::new(parts[0], parts.get(1).map_or(0.0, |chance| logprob(chance)));
        parts.chunks(2).skip(1).fold(own, |own, other| own.with_alternative(other[0], logprob(other[1])))
    };
    let text: String = marked.split('|').map(|token| token.split('~').next().unwrap()).collect();
    Reply::new(text).with_logprobs(marked.split('|').map(token))
}

fn client(marked: &str) -> Client {
    Client::new(Scripted::new([tokens(marked)]))
}

fn rated<T: LlmOutput>(marked: &str) -> Answer<T> {
    client(marked).ask::<T>("?").confidence(true).wait().unwrap_or_else(|error| panic!("{marked}: {error}"))
}

fn all<T>(answer: &Answer<T>) -> Vec<(&str, f64)> {
    answer.confidences().collect()
}

const UNSURE_CITY: &str = r#"{"guests": |2~0.95|, "city": "|Ob~0.8|an~0.5|"}"#;
const SURE: &str = r#"{"guests": |2|, "city": "|Mull~0.99|"}"#;

#[test]
fn a_value_has_the_joint_probability_of_its_tokens_in_any_syntax() {
    for marked in [
        UNSURE_CITY,
        "<think>|Oban~0.1|, 2?</think>Sure~0.1|!\n```json\n{|guests~0.3|: |'|2~0.95|'|, City: '|Ob~0.8|an~0.5|',}\n```",
        "guests: |2~0.95|\n|city~0.2|: |Ob~0.8|an~0.5|\n",
        "<guests>|2~0.95|</guests>\n<|city~0.2|>|Ob~0.8|an~0.5|</city>",
        r#"{"city": "|\u004fb~0.8|an~0.5|", "|guests~0.1|": |2~0.95|}"#,
    ] {
        let answer = rated::<Booking>(marked);
        assert_eq!(all(&answer), [("city", 0.4), ("guests", 0.95)], "{marked}");
        assert_eq!((answer.confidence(""), answer.confidence("town")), (Some(0.4), None));
    }
    assert_eq!(rated::<u8>("Well~0.1|, the answer is |4~0.5|2~0.5|.").confidence(""), Some(0.25));
}

#[test]
fn a_token_that_differs_only_outside_a_value_takes_nothing_from_it() {
    let answer = rated::<Booking>(
        r#"{"city|":"~0.6~": "~0.3~":~0.1|Oban|",~0.5~"}~0.3~ Bay~0.2|"guests":|1|}~0.5~ }~0.1~2~0.4"#,
    );
    assert_eq!(all(&answer), [("city", 0.72), ("guests", 0.6)]);
}

#[test]
fn a_null_an_absent_field_and_an_empty_list_have_one() {
    assert_eq!(rated::<Booking>(r#"{"guests":2,"city|":~0.7~":"~0.3|null|}"#).confidence("city"), Some(0.7));
    assert_eq!(all(&rated::<Booking>(r#"{"guests":|2|}~0.6~,"~0.4"#)), [("city", 0.6), ("guests", 1.0)]);
    assert_eq!(rated::<Vec<u8>>("[|]~0.25~1~0.75").confidence(""), Some(0.25));
}

#[test]
fn a_variant_has_its_share_among_the_variants() {
    let share = |marked: &str| rated::<Mood>(marked).confidence("").unwrap();
    assert_eq!(share(r#""~0.001|happy~0.3~sad~0.1~The~0.6|"~0.2"#), 0.75);
    assert_eq!(share(r#""|happy~0.3~Happy~0.5~s~0.2|""#), 0.8);
    assert_eq!(share(r#""|sad~0.5~happy~0.5|"~0.4~_and~0.6"#), 0.2);
    // Forced by a grammar, or with rivals that were too unlikely to be listed.
    assert_eq!(share(r#""|happy~0.001~Sorry~0.999|""#), 0.01);
    assert_eq!(share(r#""|happy~0.3~The~0.1|""#), 0.6);
    assert_eq!(rated::<bool>("true~0.4~false~0.1~Yes~0.5").confidence(""), Some(0.8));
    assert_eq!(rated::<Booking>(r#"{"guests": |2~0.001~"~0.999|}"#).confidence("guests"), Some(0.001));
}

#[test]
fn a_tag_and_a_key_count_where_the_model_chose_them() {
    #[derive(Deserialize, LlmOutput)]
    #[serde(tag = "do")]
    #[allow(dead_code)]
    enum Tagged {
        Start { after: Option<u8> },
        Stop { why: Option<String> },
    }
    #[derive(Deserialize, LlmOutput)]
    #[allow(dead_code)]
    enum Keyed {
        Timer(u8),
        Alarm(u8),
    }
    assert_eq!(all(&rated::<Tagged>(r#"{"do":"|St|op~0.3~art~0.2~ay~0.5|"|}~0.7"#)), [("do", 0.6), ("why", 0.7)]);
    assert_eq!(all(&rated::<Keyed>(r#"{"|Timer~0.3~Alarm~0.2~x~0.5|":|5~0.5|}"#)), [("Timer", 0.3)]);
    assert_eq!(all(&rated::<BTreeMap<String, u8>>(r#"{"|Bo~0.5|":|5~0.5|}"#)), [("Bo", 0.25)]);
}

#[test]
fn a_mended_value_has_that_of_the_reply_that_mended_it() {
    let rows = r#"{"guests": |2~0.9|, "city": "|Oban~0.8|"},"#.repeat(30);
    let script =
        Scripted::new([tokens(&format!(r#"[{rows}{{"guests": |900|}}~0.7|]"#)), tokens(r#"{"guests": |9~0.6|}"#)]);
    let answer = Client::new(script).ask::<Vec<Booking>>("?").confidence(true).wait().unwrap();
    assert_eq!(answer.attempts()[1].mended_paths(), ["[30].guests"]);
    let found = ["[29].guests", "[29].city", "[3]", "[30].guests"].map(|path| answer.confidence(path));
    assert_eq!(found, [0.9, 0.8, 0.8, 0.6].map(Some));
}

#[test]
fn a_null_that_stands_for_an_invented_value_has_no_confidence() {
    #[derive(Deserialize, LlmOutput)]
    struct Trip {
        #[llm(quoted)]
        city: Option<String>,
    }
    let answer = client(SURE).ask::<Trip>("To Oban").drop_unquoted(true).confidence(true).wait().unwrap();
    assert_eq!((&answer.city, answer.confidence("city")), (&None, Some(0.0)));
}

#[test]
fn below_the_threshold_a_call_is_undecided_or_goes_on() {
    let ask = || client(UNSURE_CITY).ask::<Booking>("?").min_confidence(0.9);
    let error = ask().wait().unwrap_err();
    assert_eq!(error.to_string(), "the model is unsure of city: its confidence is 0.4, below 0.9");
    assert_eq!((error.kind(), error.candidates().len(), error.attempts().len()), (AskErrorKind::Undecided, 1, 1));

    let answer = ask().drop_unsure(true).or_else(&client(SURE)).wait().unwrap();
    assert_eq!((answer.city.as_deref(), answer.confidence("city")), (Some("Mull"), Some(0.99)));
    assert_eq!(ask().or_else(&client(UNSURE_CITY)).wait().unwrap_err().kind(), AskErrorKind::Undecided);
    assert!(ask().or_else(&client(UNSURE_CITY)).trust_last(true).wait().is_ok());
    assert!(ask().trust_last(true).wait().is_err());
    assert!(ask().min_confidence(0.4).wait().is_ok());
    assert!(ask().min_confidence(f64::NAN).wait().unwrap_err().attempts().is_empty());
}

#[test]
fn only_an_optional_field_is_dropped_and_the_rest_must_stay_valid() {
    let ask = |least| client(UNSURE_CITY).ask::<Booking>("?").min_confidence(least).drop_unsure(true);
    let answer = ask(0.9).wait().unwrap();
    assert_eq!((answer.json(), answer.dropped()), (r#"{"guests":2,"city":null}"#, &["city".to_owned()][..]));
    assert!(
        ask(0.99).wait().unwrap_err().to_string().contains("guests: its confidence is 0.95, below 0.99, and it is not")
    );
    let needs_city = ask(0.9).validate(|it: Booking| async move { it.city.map(drop).ok_or("no city") });
    assert_eq!(needs_city.wait().unwrap_err().kind(), AskErrorKind::Undecided);

    #[derive(Debug, Deserialize, LlmOutput)]
    #[allow(dead_code)]
    struct Plan {
        stay: Option<Booking>,
        #[serde(default)]
        nights: u8,
        days: Option<Vec<u8>>,
    }
    let plan = |marked: &str| client(marked).ask::<Plan>("?").min_confidence(0.9).drop_unsure(true).wait();
    assert_eq!(plan(r#"{"stay": {"guests": |2~0.5|, "city": "|a~0.5|"}}"#).unwrap().dropped(), ["stay"]);
    assert!(plan(r#"{"stay": |null~0.5|}"#).unwrap().dropped().is_empty());
    assert!(plan(r#"{"nights": |2~0.5|}"#).is_err() && plan(r#"{"days": [1, |2~0.5|]}"#).is_err());
}

#[test]
fn a_reply_without_probabilities_never_passes_a_threshold() {
    let blind = || Client::new(Scripted::new(["7"]));
    assert_eq!(blind().ask::<u8>("?").confidence(true).wait().unwrap().confidence(""), None);
    let error = blind().ask::<u8>("?").min_confidence(0.0).or_else(&client("7")).wait().unwrap_err();
    assert!(error.is_lasting() && error.to_string().contains("gives no log-probabilities"), "{error}");
    let of_other_text = Reply::new("7").with_logprobs([TokenLogprob::new("8", 0.0)]);
    let error = Client::new(Scripted::new([of_other_text])).ask::<u8>("?").min_confidence(0.0).wait().unwrap_err();
    assert!(error.to_string().contains("is not known"), "{error}");
    assert_eq!(client("7").ask::<u8>("?").wait().unwrap().confidence(""), None);
}

#[test]
fn a_tool_call_is_not_used_where_text_will_do() {
    let script = Scripted::new([tokens(SURE)]);
    let client = Client::new(Able(script.clone(), Dialect::OPENAI)).strategies([Strategy::ToolCall, Strategy::Text]);
    client.ask::<Booking>("?").confidence(true).wait().unwrap();
    assert_eq!((script.requests()[0].strategy(), script.requests()[0].wants_logprobs()), (Strategy::Text, true));
}

#[test]
fn the_cache_keeps_confidences_and_serves_no_answer_past_a_threshold() {
    let client = Client::new(Scripted::new([tokens("7~0.5"), tokens("7~0.5"), tokens("7~0.5")])).cache(8);
    let ask = || client.ask::<u8>("?");
    ask().wait().unwrap();
    let [first, again] = [(); 2].map(|()| ask().confidence(true).wait().unwrap());
    assert_eq!((first.attempts().len(), again.attempts().len(), again.confidence("")), (1, 0, Some(0.5)));
    assert_eq!(ask().min_confidence(0.9).wait().unwrap_err().kind(), AskErrorKind::Undecided);
}

fn ask_recorded(client: Client) -> Answer<Booking> {
    client.fragment(|_| String::new()).ask("Two for Zürich.").confidence(true).wait().unwrap()
}

#[test]
fn a_recording_of_format_2_keeps_the_probabilities() {
    let halves = [&b"{\"guests\":2,\"city\":\""[..], b"Z\xc3", b"\xbcrich", b"\"}"];
    let token =
        |(half, chance): (&[u8], f64)| TokenLogprob::new(half, chance.ln()).with_alternative("x", f64::NEG_INFINITY);
    let reply = Reply::new(r#"{"guests":2,"city":"Zürich"}"#)
        .with_logprobs(halves.into_iter().zip([1.0, 0.5, 0.5, 1.0]).map(token));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    ask_recorded(Client::new(Recorder::new(Scripted::new([reply]), &path).unwrap()));
    for path in [path.to_str().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/recording-2.jsonl")] {
        assert_eq!(ask_recorded(Client::new(Replay::open(path).unwrap())).confidence("city"), Some(0.25));
    }
    std::fs::write(&path, r#"{"llm_output_recording":3}"#).unwrap();
    assert!(Replay::open(&path).unwrap_err().to_string().contains("this has format 3"));
}

#[test]
fn no_damage_to_a_reply_or_its_tokens_panics() {
    let whole = "```json\n{'a': [1.5, {\"é\\n\": None}, []], b: 北京 x, \"c\": \"{\\\"d\\\": {}}\", e: {}}\n```";
    let characters: Vec<String> = whole.chars().map(String::from).collect();
    let mut rated = 0;
    for (gap, size) in (0..characters.len()).flat_map(|gap| [1, 3].map(|size| (gap, size))) {
        let damaged = [&characters[..gap], &characters[gap + 1..]].concat().concat();
        let reply = Reply::new(&damaged).with_logprobs(damaged.as_bytes().chunks(size).map(|bytes| {
            TokenLogprob::new(String::from_utf8_lossy(bytes).as_bytes(), -0.01).with_alternative("", -5.0)
        }));
        let ask = Client::new(Scripted::new([reply])).ask::<serde_json::Value>("?").confidence(true);
        let Ok(answer) = ask.wait() else { continue };
        assert!(answer.confidences().all(|(_, confidence)| (0.0..=1.0).contains(&confidence)));
        rated += usize::from(answer.confidence("").is_some());
    }
    assert!(rated > 50, "{rated}");
}

#[test]
fn no_unsure_token_of_a_value_goes_uncounted() {
    let least = |schema: &str, marked: &str| {
        let schema: llm_output::Schema = schema.parse().unwrap();
        let ask = client(marked).ask_with::<serde_json::Value>(&schema, "?");
        ask.confidence(true).wait().unwrap().confidence("")
    };
    let rows = [
        (r#"{"enum": ["paid", "unpaid"]}"#, r#"{"a":| "~0.1~ null~0.9|paid"}"#),
        (r#"{"type": "boolean"}"#, r#"{"a":| true~0.1~ null~0.9|}"#),
        (r#"{"type": "string"}"#, r#"{"a":"Caf\u00e9 \"X\", |Bo~0.1|"}"#),
        (r#"{"type": "array", "items": {"type": "string"}}"#, r#"{"a":"[\"a\",\"|b~0.1|\"]"}"#),
        (r#"{"type": "integer"}"#, r#""{\"a\":|7~0.1|}""#),
        (r#"{"type": "integer"}"#, r#"{\"a\":|7~0.1|}"#),
    ];
    for (field, marked) in rows {
        assert_eq!(least(&format!(r#"{{"properties": {{"a": {field}}}}}"#), marked), Some(0.1), "{marked}");
    }
}
