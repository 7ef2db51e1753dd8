//! Every labelled reply gives its value, or its kind of error.

use llm_output_tests::cases;

#[test]
fn every_case_gives_its_label() {
    let mut wrong = Vec::new();
    for case in cases::all() {
        match case.read() {
            Ok(json) if case.is_right(&json) => {}
            Err(error) if case.reject.as_deref() == Some(error.kind().name()) => {}
            other => wrong.push(format!(
                "{}: wanted {}, got {:?}",
                case.id,
                case.reject.unwrap_or(case.expect.to_string()),
                other.map_err(|e| e.to_string())
            )),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_probe_gives_a_wrong_value() {
    for case in cases::of_file(include_str!("../cases/probes.jsonl")) {
        match case.read() {
            Ok(json) => assert!(case.is_right(&json), "{}: {:?} gave {json}", case.id, case.input),
            Err(error) => assert!(case.reject.is_some() || case.may_refuse, "{}: {:?}: {error}", case.id, case.input),
        }
    }
}
