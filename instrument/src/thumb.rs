//! Encodes the few 32-bit instructions that lead to a guard (Armv7-M ARM, A7.7.12, 18, 76 and 79).

/// A `bl` at `address`.
pub(crate) fn call(address: u32, target: u32) -> [u16; 2] {
    branch([0xF000, 0xD000], address, target)
}

/// Changes where the `bl`, `b` or conditional `b` at `address` goes. The target is within its reach.
pub(crate) fn set_target(bytes: &mut [u8; 4], address: u32, target: u32) {
    change(bytes, |old| branch(old, address, target));
}

/// Changes what a `movw` or a `movt` loads.
pub(crate) fn set_immediate(bytes: &mut [u8; 4], value: u16) {
    change(bytes, |[first, second]| {
        [
            first & 0xFBF0 | value >> 12 | (value >> 11 & 1) << 10,
            second & 0x8F00 | (value >> 8 & 7) << 12 | value & 0xFF,
        ]
    });
}

fn branch([first, second]: [u16; 2], address: u32, target: u32) -> [u16; 2] {
    let offset = target.wrapping_sub(address.wrapping_add(4));
    let bits = |low: u32, count: u32| (offset >> low & ((1 << count) - 1)) as u16;
    let sign = bits(31, 1);
    let is_conditional = second & 0x5000 == 0;
    let (first, j1, j2) = match is_conditional {
        true => (first & 0xFBC0 | bits(12, 6), bits(18, 1), bits(19, 1)),
        false => (
            first & 0xF800 | bits(12, 10),
            bits(23, 1) ^ sign ^ 1,
            bits(22, 1) ^ sign ^ 1,
        ),
    };
    [
        first | sign << 10,
        second & 0xD000 | j1 << 13 | j2 << 11 | bits(1, 11),
    ]
}

fn change(bytes: &mut [u8; 4], new: impl FnOnce([u16; 2]) -> [u16; 2]) {
    let word = u32::from_le_bytes(*bytes);
    let [first, second] = new([word as u16, (word >> 16) as u16]);
    *bytes = (u32::from(first) | u32::from(second) << 16).to_le_bytes();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(old: u32, change: impl FnOnce(&mut [u8; 4])) -> u32 {
        let mut bytes = old.rotate_left(16).to_le_bytes();
        change(&mut bytes);
        u32::from_le_bytes(bytes).rotate_left(16)
    }

    /// The encodings are `llvm-mc`'s.
    #[test]
    fn instructions_keep_their_kind_and_register() {
        for (old, offset, expected) in [
            (0xF7FF_FFFE, 0x12_3456, 0xF123_FA29),
            (0xF000_F800, -0xA_BCDE, 0xF754_F98F),
            (0xF7FF_BFFE, 0xFE_DCBA, 0xF3ED_965B),
            (0xF47F_AFFE, 0xA_BCDE, 0xF06B_8E6D),
            (0xF2C0_8000, -0x5_431C, 0xF6EB_8E70),
        ] {
            let target = 0x0800_0000_u32.wrapping_add_signed(offset);
            assert_eq!(
                changed(old, |bytes| set_target(bytes, 0x0800_0000, target)),
                expected
            );
        }
        assert_eq!(
            changed(0xF245_4932, |bytes| set_immediate(bytes, 0xABCD)),
            0xF64A_39CD
        );
        assert_eq!(
            changed(0xF6CF_73FF, |bytes| set_immediate(bytes, 0x5432)),
            0xF2C5_4332
        );
    }
}
