//! Every labelled reply gives its value, or its kind of error, or else fails in the way that it is marked to.

use std::collections::{BTreeSet, HashSet};

use llm_output::Grade;
use llm_output_tests::cases::{self, Case};

fn probes() -> Vec<Case> {
    cases::of_file(include_str!("../cases/probes.jsonl"))
}

/// Shows all the cases that differ at once. One that was mended must lose its mark.
fn check(cases: Vec<Case>) {
    let differs = |case: Case| {
        let failure = case.failure();
        let label = case.reject.as_ref().map_or(case.expect.to_string(), |kind| format!("!{kind}"));
        (failure != case.fails_with).then(|| {
            format!("{} {:?}\n  label {label}, marked {:?}, gave {failure:?}", case.id, case.input, case.fails_with)
        })
    };
    let different: Vec<String> = cases.into_iter().filter_map(differs).collect();
    assert!(different.is_empty(), "\n{}", different.join("\n"));
}

#[test]
fn every_case_gives_its_label() {
    check(cases::all());
}

fn of_structure() -> Vec<Case> {
    let files = [include_str!("../cases/structure.jsonl"), include_str!("../cases/variations.jsonl")];
    files.into_iter().flat_map(cases::of_file).collect()
}

#[test]
fn every_case_of_structure_gives_its_label() {
    check(of_structure());
}

#[test]
fn every_familys_markup_is_followed_in_a_stream() {
    let is_markup =
        |case: &Case| case.kind == "markup" || case.id.starts_with("r-tool") || case.id.starts_with("r-reasoning");
    let mut different = Vec::new();
    // Arguments with no envelope, and a list of calls where one is wanted, show only at the close.
    let shows_late = ["r-tool-dsml-spaced-3", "v-markup-10", "v-markup-11"];
    for case in of_structure()
        .into_iter()
        .filter(|case| is_markup(case) && case.reject.is_none() && !shows_late.contains(&&*case.id))
    {
        let mut stream = case.parser().stream_with::<serde_json::Value>(case.schema.as_ref().unwrap());
        case.input.chars().chain(['\n']).for_each(|sign| stream.push(sign.encode_utf8(&mut [0; 4])).unwrap());
        let shown = stream.json().map_or(serde_json::Value::Null, |json| json.parse().unwrap());
        if !cases::same(&shown, &case.expect, true) {
            different.push(format!("{}: {shown}", case.id));
        }
    }
    assert!(different.is_empty(), "{different:#?}");
}

#[test]
fn every_probe_gives_its_label() {
    check(probes());
}

#[test]
fn what_fails_one_of_the_three_tests_is_still_read_as_lossy() {
    for case in probes().into_iter().filter(|case| case.if_lossy.is_some()) {
        let parsed =
            case.parser().max_grade(Grade::Lossy).parse_json(case.schema.as_ref().unwrap(), &case.input).unwrap();
        let value = serde_json::from_str(parsed.value()).unwrap();
        assert!(cases::same(&value, case.if_lossy.as_ref().unwrap(), true), "{}: {value}", case.id);
        assert!(parsed.repairs().iter().any(|repair| repair.grade() == Grade::Lossy), "{}", case.id);
    }
}

#[test]
fn the_probes_are_a_sound_set() {
    let probes = probes();
    let setting =
        |case: &Case| (case.input.clone(), case.schema.as_ref().map(ToString::to_string), case.tag.clone(), case.lossy);
    assert_eq!(probes.iter().map(|case| &case.id).collect::<HashSet<_>>().len(), probes.len(), "an id stands twice");
    assert_eq!(probes.iter().map(setting).collect::<HashSet<_>>().len(), probes.len(), "a probe stands twice");
    for kind in probes.iter().map(|case| &case.kind).collect::<BTreeSet<_>>() {
        assert!(
            include_str!("../cases/README.md").contains(&format!("| `{kind}` |")),
            "the README lacks the kind {kind}"
        );
    }
}
