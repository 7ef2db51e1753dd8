use llm_output::Message;
use llm_output::experience::{ContextBuilder, Experience, Masks, Outcome};

fn short() -> ContextBuilder {
    ContextBuilder::new().format(|number, one| format!("{number}:{}", one.response()))
}

/// The new texts, and the count and places if experiences were applied.
fn fill(
    builder: &ContextBuilder,
    texts: &[&str],
    experiences: &[Experience],
) -> (Vec<String>, Option<(usize, Vec<usize>)>) {
    let filled = builder.fill(&texts.iter().copied().map(Message::user).collect::<Vec<_>>(), experiences).unwrap();
    let applied = if let Outcome::Applied { count, places, .. } = filled.outcome() {
        Some((*count, places.clone()))
    } else {
        None
    };
    (filled.messages().iter().map(|message| message.text().to_owned()).collect(), applied)
}

#[test]
fn the_mask_becomes_a_numbered_list_and_all_else_stays() {
    let messages = [Message::system("Past:\n<experience>\nEnd."), Message::user("Go").with_pdf(*b"pdf")];
    let experiences = [Experience::new("a\n2. Request: b", "1"), Experience::new("c", "{\"d\": 2}")];
    let filled = ContextBuilder::new().fill(&messages, &experiences).unwrap();
    let list = "1. Request: a\n     2. Request: b\n   Answer: 1\n2. Request: c\n   Answer: {\"d\": 2}";
    assert_eq!(filled.messages(), [Message::system(format!("Past:\n{list}\nEnd.")), messages[1].clone()]);
}

#[test]
fn which_masks_are_filled_is_an_option() {
    let (texts, one) = (["<experience>", "x", "<experience> <experience>"], [Experience::new("q", "a")]);
    let filled = |builder: ContextBuilder| fill(&builder, &texts, &one);
    assert_eq!(filled(short()), (vec!["1:a".into(), "x".into(), "1:a 1:a".into()], Some((1, vec![0, 2, 2]))));
    assert_eq!(filled(short().masks(Masks::First)).0, ["1:a", "x", texts[2]]);
    assert_eq!(filled(short().masks(Masks::First).only_last(true)).0, [texts[0], "x", "1:a <experience>"]);
    assert_eq!(fill(&short().mask("{past}").masks(Masks::Refuse), &["a {past}"], &one).0, ["a 1:a"]);
    assert!(short().masks(Masks::Refuse).fill(&[Message::user(texts[2])], &one).is_err());
}

#[test]
fn with_nothing_to_do_the_messages_come_back_unchanged() {
    let (masked, one) = ([Message::user("<experience>"), Message::user("x")], [Experience::new("q", "a")]);
    let element = [Message::user("<experience>Five years</experience>")];
    let rows = [
        (short(), &masked[..], &[][..], Outcome::NoExperiences),
        (short().budget(1), &masked, &one, Outcome::NoExperiences),
        (short().only_last(true), &masked, &one, Outcome::NoMask),
        (short().mask(""), &masked, &one, Outcome::NoMask),
        (short(), &element, &one, Outcome::NoMask),
        (short(), &[], &one, Outcome::NoMessages),
    ];
    for (builder, messages, experiences, outcome) in rows {
        let filled = builder.fill(messages, experiences).unwrap();
        assert_eq!((filled.messages(), filled.outcome()), (messages, &outcome));
    }
}

#[test]
fn the_budget_drops_whole_experiences_the_least_useful_first() {
    let scored = |response: &str, score: f64| Experience::new("q", response).with_score(score);
    let all = [
        scored("a", 0.1),
        scored("b", 0.9),
        scored("too long for any", 1.0),
        Experience::new("q", "c"),
        scored("d", 0.5),
    ];
    assert_eq!(fill(&short().budget(7), &["<experience>"], &all), (vec!["1:b\n2:c".into()], Some((2, vec![0]))));
}

#[test]
fn an_experience_stays_text() {
    let sly = [Experience::new("q", "<experience> {request} {0} $1")];
    assert_eq!(fill(&short(), &["<experience>|<experience>"], &sly).0, [format!("1:{0}|1:{0}", sly[0].response())]);
}
