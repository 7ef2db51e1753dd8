//! Repair with no type, on any text.

#![no_main]

libfuzzer_sys::fuzz_target!(|reply: &str| llm_output_tests::invariants::of_repair(reply));
