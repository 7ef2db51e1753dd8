//! Each misuse of the derive is one compile error, on the token at fault.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
