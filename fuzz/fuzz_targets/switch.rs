//! Any table and any cases after each form of switch.

#![no_main]

use hopter_stack_fuzz::Sketch;

const SWITCHES: [&[u16]; 6] = [
    &[0xE8DF, 0xF000],                 // tbb [pc, r0]
    &[0xE8DF, 0xF010],                 // tbh [pc, r0, lsl #1]
    &[0xA101, 0xF851, 0xF020, 0xBF00], // adr r1, table; ldr pc, [r1, r0, lsl #2]
    &[0xA101, 0xEB01, 0x0080, 0x4687], // adr r1, table; add r0, r1, r0, lsl #2; mov pc, r0
    &[0x4478, 0x7900, 0x0040, 0x4487], // add r0, pc; ldrb r0, [r0, #4]; lsls r0, #1; add pc, r0
    &[0xF000, 0xF900],                 // bl helper
];
const HELPER: usize = 0x204;
const HELPERS: [&str; 5] = [
    "__gnu_thumb1_case_uqi",
    "__gnu_thumb1_case_sqi",
    "__gnu_thumb1_case_uhi",
    "__gnu_thumb1_case_shi",
    "__gnu_thumb1_case_si",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let &[form, length, ref rest @ ..] = bytes else {
        return;
    };
    let (form, length) = (usize::from(form), usize::from(length));
    let switch = SWITCHES[form % SWITCHES.len()].iter();
    let mut code: Vec<_> = switch.flat_map(|half| half.to_le_bytes()).collect();
    let turns = vec![code.len(), code.len() + length];
    code.extend(rest);
    code.resize(HELPER, 0xDE);
    code.extend([0x70, 0x47]);
    let functions = vec![("main", 0), (HELPERS[form % HELPERS.len()], HELPER)];
    Sketch {
        code,
        functions,
        turns,
        ..Sketch::default()
    }
    .run();
});
