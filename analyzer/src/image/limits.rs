//! How large an image may be. Each limit is far above real firmware, and keeps a small damaged file
//! from standing for hours of work. `docs/limits.md` lists them.

use crate::ImageError;

pub(super) struct Limit {
    most: u64,
    of: &'static str,
}

const fn limit(most: u64, of: &'static str) -> Limit {
    Limit { most, of }
}

pub(super) const SEGMENTS: Limit = limit(1 << 10, "segments");
pub(super) const SECTIONS: Limit = limit(1 << 14, "sections");
pub(super) const SYMBOLS: Limit = limit(4_000_000, "symbols");
pub(super) const FUNCTIONS: Limit = limit(1_000_000, "functions");
pub(super) const NAME: Limit = limit(1 << 20, "bytes in one symbol's name");
// Sections, functions and names may share bytes of the file, so its size does not limit these.
pub(super) const NAMES: Limit = limit(1 << 28, "bytes of symbol names");
pub(super) const CONTENTS: Limit = limit(1 << 28, "bytes of code and data");
pub(super) const CODE: Limit = limit(1 << 26, "bytes in functions");
pub(super) const DWARF: Limit = limit(1 << 31, "bytes of uncompressed DWARF");

impl Limit {
    pub(super) fn check(&self, amount: u64) -> Result<(), ImageError> {
        if amount > self.most {
            return Err(ImageError::TooLarge(self.most, self.of));
        }
        Ok(())
    }
}
