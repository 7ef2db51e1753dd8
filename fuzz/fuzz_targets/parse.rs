//! Parsing any text. The first two bytes choose the type and the options.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [schema, options, reply @ ..] = data
        && let Ok(reply) = std::str::from_utf8(reply)
    {
        llm_output_tests::invariants::of_any_parse(*schema, *options, reply);
    }
});
