//! Any change to a sound unwind index, and any bytes as its tables.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sketch = hopter_stack_fuzz::Sketch::chain_of_calls();
    let Some((flips, tables)) = bytes.split_at_checked(sketch.index.len()) else {
        return;
    };
    for (byte, flip) in sketch.index.iter_mut().zip(flips) {
        *byte ^= flip;
    }
    sketch.tables = tables.to_vec();
    sketch.run();
});
