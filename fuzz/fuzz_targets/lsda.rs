//! Any bytes as the LSDA of a sound unwind table.

#![no_main]

libfuzzer_sys::fuzz_target!(|lsda: &[u8]| {
    let mut sketch = hopter_stack_fuzz::Sketch::chain_of_calls();
    sketch.tables.extend(lsda);
    sketch.run();
});
