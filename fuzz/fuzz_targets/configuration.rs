//! Any bytes as `hopter-stack.toml`.

#![no_main]

use hopter_stack_fuzz::{PLAIN_IMAGE, run_everything, scratch_file};
use hopter_stack_linter::Config;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Ok(config) = Config::load(&scratch_file(text)) {
        run_everything(&PLAIN_IMAGE, &config);
    }
});
