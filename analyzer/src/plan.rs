//! Reads the plan that `instrument` leaves in an application of our kernel.

use std::ops::Range;

use hopter_kernel_abi::guard::{Guard, Header, Span};
use hopter_kernel_abi::{self as abi, Task, symbol};

use crate::image::Image;
use crate::thumb::{self, Op};

/// It is empty unless some task is guarded.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub tasks: Vec<Task>,
    /// Each with its address. One whose code is not a guard's is left out, and so analyzed as code.
    pub guards: Vec<(u32, Guard)>,
    /// Where the guards and their tables lie.
    pub memory: Range<u32>,
}

impl Plan {
    pub(crate) fn read(image: &Image<'_>) -> Self {
        Self::try_read(image).unwrap_or_default()
    }

    fn try_read(image: &Image<'_>) -> Option<Self> {
        let check = image.symbol_value(symbol!(check_stack))?;
        let section = image.section_named(abi::section!(plan))?;
        let mut words = Words(section.bytes, section.range.start);
        let [abi::VERSION, count] = words.take()? else {
            return None;
        };
        let task = |[entry, bytes, flags]: [u32; 3]| Task {
            entry,
            bytes,
            flags,
        };
        let tasks = (0..count).map(|_| words.take().map(task));
        let tasks = tasks.collect::<Option<Vec<_>>>()?;
        let start = words.1;
        let header = Header::from_words(words.take()?);
        let guards = (0..header.guards).map(|_| Some((words.1, Guard::from_words(words.take()?))));
        let mut guards = guards.collect::<Option<Vec<_>>>()?;
        guards.retain(|&(address, guard)| {
            let call = thumb::decode(
                &section.bytes[(address + 2 - section.range.start) as usize..],
                address + 2,
            );
            guard.code[0] == Guard::SAVE_RETURN_ADDRESS
                && call.is_some_and(|call| call.op == Op::Call(check))
        });
        let spans = u32::from(header.spans) * size_of::<Span>() as u32;
        Some(Self {
            tasks,
            guards,
            memory: start..words.1.checked_add(spans.next_multiple_of(4))?,
        })
    }
}

/// What is left of the plan, and its address.
struct Words<'a>(&'a [u8], u32);

impl Words<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u32; N]> {
        let words: &[_; N] = self.0.as_chunks().0.first_chunk()?;
        *self = Self(&self.0[4 * N..], self.1 + 4 * N as u32);
        Some(words.map(u32::from_le_bytes))
    }
}
