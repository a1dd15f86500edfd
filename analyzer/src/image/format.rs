//! Tells what a file is, so that the wrong one gets a useful error.

use std::fmt;

use object::read::elf::SectionHeader;
use object::{LittleEndian, Object, elf};

use super::Elf;
use crate::ImageError;

/// A version of the Cortex-M architecture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// Cortex-M0, M0+ and M1.
    V6M,
    /// Cortex-M3.
    V7M,
    /// Cortex-M4 and M7.
    V7EM,
    /// Cortex-M23.
    V8MBaseline,
    /// Cortex-M33 and later.
    V8MMainline,
    /// The image has no build attributes to tell.
    Unspecified,
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::V6M => "ARMv6-M",
            Self::V7M => "ARMv7-M",
            Self::V7EM => "ARMv7E-M",
            Self::V8MBaseline => "ARMv8-M Baseline",
            Self::V8MMainline => "ARMv8-M Mainline",
            Self::Unspecified => "Cortex-M",
        })
    }
}

/// Accepts the header of a linked, little-endian, 32-bit ARM ELF file.
pub(super) fn check_header(bytes: &[u8]) -> Result<(), ImageError> {
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err(ImageError::NotElf(describe(bytes)));
    }
    let Some(&[_, _, _, _, _, order, .., kind, _, first, second]) = bytes.get(..20) else {
        return Err(ImageError::Damaged("the header is cut short".to_owned()));
    };
    let big_endian = order == 2;
    let machine = if big_endian {
        [second, first]
    } else {
        [first, second]
    };
    let other = match u16::from_le_bytes(machine) {
        40 if big_endian => "big-endian ARM",
        40 if kind == 1 => return Err(ImageError::NotLinked),
        40 => return Ok(()),
        3 => "x86",
        8 => "MIPS",
        62 => "x86-64",
        83 => "AVR",
        94 => "Xtensa",
        105 => "MSP430",
        183 => "AArch64",
        243 => "RISC-V",
        number => return Err(ImageError::Architecture(format!("ELF machine {number}"))),
    };
    Err(ImageError::Architecture(other.to_owned()))
}

fn describe(bytes: &[u8]) -> &'static str {
    match bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes) {
        [] => "empty",
        [b':', digit, ..] if digit.is_ascii_hexdigit() => "an Intel HEX file",
        [b'S', b'0'..=b'3', ..] => "an S-record file",
        [b'U', b'F', b'2', b'\n', ..] => "a UF2 file",
        [b'!', b'<', b'a', b'r', b'c', b'h', ..] => "a static library",
        [b'M', b'Z', ..] => "a Windows program",
        [0xCF, 0xFA, 0xED, 0xFE, ..] | [0xCA, 0xFE, 0xBA, 0xBE, ..] => "a macOS program",
        text if text
            .iter()
            .take(64)
            .all(|c| c.is_ascii_graphic() || c.is_ascii_whitespace()) =>
        {
            "text"
        }
        _ => "raw binary data",
    }
}

/// Reads `Tag_CPU_arch` and `Tag_CPU_arch_profile` (Addenda to the ABI, "Build attributes").
pub(super) fn architecture(elf: &Elf<'_>) -> Result<Architecture, ImageError> {
    let other = |name: &str| Err(ImageError::Architecture(name.to_owned()));
    match cpu_attributes(elf).unwrap_or_default() {
        (_, Some(profile)) if profile == u64::from(b'A') => other("ARM Cortex-A"),
        (_, Some(profile)) if profile == u64::from(b'R') => other("ARM Cortex-R"),
        (Some(1..=9), None | Some(0)) => other("ARMv6 or earlier"),
        (Some(10), _) => Ok(Architecture::V7M),
        (Some(11 | 12), _) => Ok(Architecture::V6M),
        (Some(13), _) => Ok(Architecture::V7EM),
        (Some(16), _) => Ok(Architecture::V8MBaseline),
        (Some(17 | 21), _) => Ok(Architecture::V8MMainline),
        _ => Ok(Architecture::Unspecified),
    }
}

fn cpu_attributes(elf: &Elf<'_>) -> Option<(Option<u64>, Option<u64>)> {
    let section = elf.section_by_name(".ARM.attributes")?;
    let attributes = section
        .elf_section_header()
        .attributes(LittleEndian, elf.data())
        .ok()?;
    let public = attributes.subsections().ok()?.next().ok()??;
    let mut reader = public.subsubsections().next().ok()??.attributes();
    let (mut architecture, mut profile) = (None, None);
    // Tags come in rising order, but for `Tag_conformance` (67) and `Tag_nodefaults` (64).
    while let Ok(Some(tag)) = reader.read_tag() {
        match tag {
            4 | 5 | 67 => _ = reader.read_string().ok()?,
            64 => _ = reader.read_integer().ok()?,
            6 => architecture = reader.read_integer().ok(),
            7 => profile = reader.read_integer().ok(),
            _ => break,
        }
    }
    Some((architecture, profile))
}
