//! The language-specific data area that GCC and LLVM put after a function's opcodes.

use std::ops::Range;

use gimli::{DW_EH_PE_omit, DW_EH_PE_udata4, DW_EH_PE_uleb128, DwEhPe};
use gimli::{EndianSlice, LittleEndian, Reader};

use crate::image::code_address;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Debug)]
pub(crate) struct Lsda {
    /// The call-site table. Unwinding through a call that has no row ends the program.
    pub rows: Vec<Row>,
    /// Whether the rows are words, as old compilers wrote them, instead of ULEB128.
    pub has_wide_rows: bool,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub calls: Range<u32>,
    pub pad: Option<u32>,
    pub action: Action,
}

/// What becomes of an unwind at a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    /// It goes on to the caller, at once or after a clean-up.
    Continue,
    /// It is caught if it has one of certain types, and else goes on.
    CatchSome,
    Catch,
    /// It meets a filter: the code is `nounwind`.
    Terminate,
}

impl Lsda {
    pub(super) fn read(bytes: &[u8], function: u32) -> Result<Self, &'static str> {
        match read(Bytes::new(bytes, LittleEndian), function) {
            Ok(lsda) => Ok(lsda),
            Err(gimli::Error::UnknownPointerEncoding(_)) => Err("its LSDA has an unknown encoding"),
            Err(_) => Err("its LSDA is cut short"),
        }
    }

    /// The row of the instruction at `address`.
    pub(crate) fn row(&self, address: u32) -> Option<&Row> {
        self.rows.iter().find(|row| row.calls.contains(&address))
    }
}

fn read(mut bytes: Bytes<'_>, function: u32) -> gimli::Result<Lsda> {
    let pad_base = DwEhPe(bytes.read_u8()?);
    if pad_base != DW_EH_PE_omit {
        return Err(gimli::Error::UnknownPointerEncoding(pad_base));
    }
    // The types are counted backwards from where this ends.
    let mut types: &[u8] = &[];
    if bytes.read_u8()? != DW_EH_PE_omit.0 {
        let length = bytes.read_uleb128_u32()? as usize;
        types = bytes.slice().get(..length).unwrap_or_default();
    }
    let encoding = DwEhPe(bytes.read_u8()?);
    if ![DW_EH_PE_uleb128, DW_EH_PE_udata4].contains(&encoding) {
        return Err(gimli::Error::UnknownPointerEncoding(encoding));
    }
    let has_wide_rows = encoding == DW_EH_PE_udata4;
    let length = bytes.read_uleb128_u32()?;
    let (mut table, mut rows) = (bytes.split(length as usize)?, Vec::new());
    while !table.is_empty() {
        let mut field = || match has_wide_rows {
            true => table.read_u32(),
            false => table.read_uleb128_u32(),
        };
        let (start, length, pad) = (function.wrapping_add(field()?), field()?, field()?);
        let first_action = table
            .read_uleb128_u32()?
            .checked_sub(1)
            .filter(|_| pad != 0);
        rows.push(Row {
            calls: start..start.saturating_add(length),
            pad: (pad != 0).then(|| code_address(function.wrapping_add(pad))),
            action: first_action.map_or(Ok(Action::Continue), |at| action(bytes, at, types))?,
        });
    }
    Ok(Lsda {
        rows,
        has_wide_rows,
    })
}

/// Follows a chain of action records to the first that stops every unwind.
fn action(records: Bytes<'_>, first: u32, types: &[u8]) -> gimli::Result<Action> {
    // A damaged chain may be a loop.
    const LONGEST_CHAIN: usize = 64;
    let catches_all = |number: i64| {
        let entry = types.rchunks_exact(4).nth((number - 1) as usize);
        entry == Some(&[0; 4])
    };
    let (mut position, mut otherwise) = (first as usize, Action::Continue);
    for _ in 0..LONGEST_CHAIN {
        let mut record = records;
        record.skip(position)?;
        match record.read_sleb128()? {
            ..0 => return Ok(Action::Terminate),
            number @ 1.. if catches_all(number) => return Ok(Action::Catch),
            1.. => otherwise = Action::CatchSome,
            0 => {}
        }
        let link = record.offset_from(records);
        match record.read_sleb128()? {
            0 => break,
            distance => position = link.wrapping_add_signed(distance as isize),
        }
    }
    Ok(otherwise)
}
