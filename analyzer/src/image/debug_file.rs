//! Symbols and DWARF that were moved to a file of their own (GDB's manual, "Separate debug files").
//!
//! Another build's DWARF would describe other code, and could make a bound too low.

use object::{Object, ObjectSection};

use super::{Elf, Section, memory_sections};
use crate::ImageError;

/// The file that an image without DWARF names in its `.gnu_debuglink`.
pub(super) fn linked_name<'data>(image: &Elf<'data>) -> Option<&'data str> {
    let (name, _) = image.gnu_debuglink().ok()??;
    let own = image.section_by_name(".debug_info");
    str::from_utf8(name)
        .ok()
        .filter(|_| own.is_none_or(|section| section.size() == 0))
}

/// Compares the layout of the two, and then the best evidence that both have.
pub(super) fn check_same_build(image: &Elf<'_>, debug: &Elf<'_>) -> Result<(), ImageError> {
    let (ours, theirs) = (memory_sections(image)?, memory_sections(debug)?);
    let place = |section: &Section<'_>| section.range.clone();
    let mut pairs = ours.iter().zip(&theirs);
    let build_ids = (image.build_id().ok().flatten()).zip(debug.build_id().ok().flatten());

    let difference = if !ours.iter().map(place).eq(theirs.iter().map(place)) {
        Some("layout")
    } else if theirs.iter().any(Section::has_code) {
        let differs = |(a, b): (&Section<'_>, &Section<'_>)| a.bytes != b.bytes;
        pairs.any(differs).then_some("code")
    } else if let Some((ours, theirs)) = build_ids {
        (ours != theirs).then_some("build ID")
    } else if let Ok(Some((_, checksum))) = image.gnu_debuglink() {
        (checksum != crc32fast::hash(debug.data())).then_some("checksum")
    } else {
        None
    };
    difference.map_or(Ok(()), |what| Err(ImageError::OtherBuild(what)))
}
