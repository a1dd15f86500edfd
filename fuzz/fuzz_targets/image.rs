//! Any bytes as the ELF file.

#![no_main]

libfuzzer_sys::fuzz_target!(|elf: &[u8]| {
    hopter_stack_fuzz::run_everything(elf, &hopter_stack_linter::Config::default());
});
