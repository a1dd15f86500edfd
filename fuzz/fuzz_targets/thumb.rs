//! Any bytes as code.

#![no_main]

libfuzzer_sys::fuzz_target!(|code: &[u8]| hopter_stack_fuzz::Sketch::of_functions(code).run());
