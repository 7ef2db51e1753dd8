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
