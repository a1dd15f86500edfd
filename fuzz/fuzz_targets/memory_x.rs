//! Any bytes as the linker script.

#![no_main]

use std::sync::LazyLock;

use hopter_stack_analyzer::{Footprint, Image, footprint};
use hopter_stack_fuzz::{PLAIN_IMAGE, scratch_file};
use hopter_stack_linter::{Config, Memory};

static IMAGE: LazyLock<Image<'_>> = LazyLock::new(|| Image::parse(&PLAIN_IMAGE).unwrap());
static FOOTPRINT: LazyLock<Footprint> = LazyLock::new(|| footprint(&IMAGE));

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut config = Config::default();
    config.set_memory_script(scratch_file(text));
    _ = Memory::of(&IMAGE, &FOOTPRINT, &config);
});
