//! The unwinder on tables written by hand, for the encodings and defects that firmware seldom has.

#[path = "../../src/unwind/ehabi.rs"]
mod ehabi;

use std::collections::HashMap;

use ehabi::{CannotUnwind, Memory, Registers, advance_to_landing_pad};

/// A function whose frame is under test, called by one with a landing pad.
const CALLEE: u32 = 0x1000;
const CALLER: u32 = 0x2000;
const RETURN: u32 = CALLER + 0x11;
const PAD: u32 = CALLER + 0x41;
const INDEX: u32 = 0x8000;
const TABLES: u32 = 0x7000;
const STACK: u32 = 0x2000_1000;

struct Words(HashMap<u32, u32>);

impl Memory for Words {
    fn word(&self, address: u32) -> u32 {
        self.0[&address]
    }
}

fn prel31(place: u32, target: u32) -> u32 {
    target.wrapping_sub(place) & 0x7FFF_FFFF
}

/// `entry` is the callee's table or, if one word long, its word in the index.
fn unwind(entry: &[u32], stack: &[u32], pc: u32) -> Result<Registers<16>, CannotUnwind> {
    let callee = if let [inline] = entry {
        *inline
    } else {
        prel31(INDEX + 4, TABLES + 0x100)
    };
    let index = [
        prel31(INDEX, CALLEE),
        callee,
        prel31(INDEX + 8, CALLER),
        prel31(INDEX + 12, TABLES),
    ];
    // A personality, no opcodes, and one call site from 0x08 to 0x10 with a pad at 0x40.
    let caller = [
        0,
        0x00B0_B0B0,
        u32::from_le_bytes([0xFF, 0xFF, 1, 4]),
        u32::from_le_bytes([8, 8, 0x40, 0]),
    ];
    let regions = [
        (INDEX, &index[..]),
        (TABLES, &caller),
        (TABLES + 0x100, entry),
        (STACK, stack),
    ];
    let words = regions
        .into_iter()
        .flat_map(|(start, words)| (start..).step_by(4).zip(words.iter().copied()));
    let mut registers = Registers {
        floats: [0; 16],
        r4_to_r11: [0, 0, 0, STACK + 8, 0, 0, 0, 0],
        sp: STACK,
        pc,
    };
    advance_to_landing_pad(&Words(words.collect()), INDEX..INDEX + 16, &mut registers)
        .map(|()| registers)
}

#[track_caller]
fn reaches_pad(entry: &[u32], stack: &[u32]) -> Registers<16> {
    let registers = unwind(entry, stack, CALLEE + 5).unwrap();
    assert_eq!(
        (registers.pc, registers.sp),
        (PAD, STACK + 4 * stack.len() as u32)
    );
    registers
}

#[test]
fn core_registers_are_popped_in_every_form() {
    let range = reaches_pad(&[0x80AA_B0B0], &[4, 5, 6, RETURN]);
    assert_eq!(range.r4_to_r11[..3], [4, 5, 6]);
    let mask = reaches_pad(&[0x8084_90B0], &[8, 11, RETURN]);
    assert_eq!(mask.r4_to_r11[4..], [8, 0, 0, 11]);
    let filler = reaches_pad(&[0x80B1_0CA8], &[2, 3, 4, RETURN]);
    assert_eq!(filler.r4_to_r11[0], 4);
}

#[test]
fn the_stack_pointer_moves_in_every_form() {
    reaches_pad(&[0x8001_A8B0], &[0, 0, 4, RETURN]);
    reaches_pad(&[0x8097_40A8], &[0, 4, RETURN]);
    let mut large = vec![0; (0x204 + 4 * 0x81) / 4 + 1];
    large.push(RETURN);
    reaches_pad(&[0x8101_B281, 0x01A8_B0B0], &large);
}

#[test]
fn floating_point_registers_are_popped_in_both_forms() {
    assert_eq!(
        reaches_pad(&[0x80D0_A8B0], &[16, 17, 4, RETURN]).floats[..3],
        [16, 17, 0]
    );
    assert_eq!(
        reaches_pad(&[0x80C9_90A8], &[18, 19, 4, RETURN]).floats[..5],
        [0, 0, 18, 19, 0]
    );
}

#[test]
fn a_call_site_without_a_pad_is_passed() {
    let call_sites = [[0xFF, 0x00, 9, 1], [4, 0, 8, 0], [0; 4]].map(u32::from_le_bytes);
    reaches_pad(&[&[0, 0x00A8_B0B0], &call_sites[..]].concat(), &[4, RETURN]);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let refused = |entry, stack: &[u32], pc| {
        assert_eq!(unwind(&[entry], stack, pc).err(), Some(CannotUnwind))
    };
    // CANTUNWIND, "refuse", a spare opcode, an unknown personality, and no return address.
    for entry in [1, 0x8080_00B0, 0x80FF_B0B0, 0x83A8_B0B0, 0x80B0_B0B0] {
        refused(entry, &[4, RETURN], CALLEE + 5);
    }
    // Below every function, and at a call that has no row.
    refused(0x80A8_B0B0, &[], CALLEE - 3);
    refused(0x80A8_B0B0, &[4, RETURN + 2], CALLEE + 5);
}
