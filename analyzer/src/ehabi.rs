//! The exception tables: `.ARM.exidx`, `.ARM.extab` (EHABI 5 and 6) and the LSDA.
//!
//! Landing pads are code that no branch leads to, so only these tables reveal them.

use std::ops::Range;

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::image::{Image, code_address};

/// A row of an LSDA's call-site table that has a landing pad.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LandingPad {
    pub calls: Range<u32>,
    pub address: u32,
}

/// Every landing pad of the image, sorted by the calls that lead to it.
pub(crate) fn landing_pads(image: &Image<'_>) -> Vec<LandingPad> {
    let mut pads = Vec::new();
    for entry in index(image).step_by(8) {
        // A table that cannot be read stops the unwinder too, so its pads never run.
        _ = read_entry(image, entry, &mut pads);
    }
    pads.sort_by_key(|pad| pad.calls.start);
    pads
}

fn index(image: &Image<'_>) -> Range<u32> {
    let symbol = |name| image.symbols.first_of(&[name]);
    let declared = symbol("__exidx_start").zip(symbol("__exidx_end"));
    let section = || {
        image
            .section_named(".ARM.exidx")
            .map(|section| section.range.clone())
    };
    let range = declared
        .map(|(start, end)| start..end)
        .filter(|range| !range.is_empty());
    let range = range.or_else(section).unwrap_or_default();
    range.start
        ..range
            .end
            .min(range.start + image.bytes_at(range.start).len() as u32)
}

fn prel31(image: &Image<'_>, address: u32) -> Option<u32> {
    let word = image.word(address).filter(|word| word >> 31 == 0)?;
    Some(address.wrapping_add_signed((word << 1).cast_signed() >> 1))
}

fn read_entry(image: &Image<'_>, entry: u32, pads: &mut Vec<LandingPad>) -> Option<()> {
    const CANNOT_UNWIND: u32 = 1;
    let function = code_address(prel31(image, entry)?);
    image
        .word(entry + 4)
        .filter(|&word| word != CANNOT_UNWIND)?;
    let table = prel31(image, entry + 4)?;
    // Only the generic model, which starts with its personality routine, has an LSDA.
    prel31(image, table)?;
    let opcode_words = 1 + (image.word(table.checked_add(4)?)? >> 24);
    let lsda = image.bytes_at(table.checked_add(4 + 4 * opcode_words)?);
    read_call_sites(EndianSlice::new(lsda, LittleEndian), function, pads).ok()
}

fn read_call_sites(
    mut lsda: EndianSlice<'_, LittleEndian>,
    function: u32,
    pads: &mut Vec<LandingPad>,
) -> gimli::Result<()> {
    use gimli::{DW_EH_PE_omit, DW_EH_PE_udata4};
    if lsda.read_u8()? != DW_EH_PE_omit.0 {
        return Ok(());
    }
    if lsda.read_u8()? != DW_EH_PE_omit.0 {
        lsda.skip_leb128()?;
    }
    let fixed_width = lsda.read_u8()? == DW_EH_PE_udata4.0;
    let length = lsda.read_uleb128_u32()?;
    let mut rows = lsda.split(length as usize)?;
    while !rows.is_empty() {
        let mut field = || {
            if fixed_width {
                rows.read_u32()
            } else {
                rows.read_uleb128_u32()
            }
        };
        let (start, length, pad) = (function.wrapping_add(field()?), field()?, field()?);
        rows.skip_leb128()?;
        if pad != 0 {
            let address = code_address(function.wrapping_add(pad));
            pads.push(LandingPad {
                calls: start..start.saturating_add(length),
                address,
            });
        }
    }
    Ok(())
}
