//! Streaming any text. The first two bytes choose the type, the options and the chunks.

#![no_main]

use llm_output_tests::invariants::{of_stream, picked};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [schema, options, reply @ ..] = data
        && let Ok(reply) = std::str::from_utf8(reply)
    {
        let (parser, schema) = picked(*schema, *options);
        of_stream(&parser, schema, reply, u64::from(options >> 3));
    }
});
