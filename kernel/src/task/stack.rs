//! The memory of a task: one block of the heap, with its saved registers above its stack.

#![allow(unsafe_code)]

use core::alloc::Layout;
use core::ptr::NonNull;

use hopter_kernel_abi::Task;

use super::plan;
use crate::arch::EXCEPTION_FRAME;
use crate::arch::switch::{Context, Entry};
use crate::config::DEFAULT_STACK_SIZE;
use crate::heap::{self, RETIRED_BYTES};

const ALIGN: usize = align_of::<Context>();

/// Room beyond the limit of a task without a proof, in which a panic is reported and unwound.
const PANIC_RESERVE: usize = if cfg!(armv6m) { 448 } else { 512 };

/// What the application has said about a task's stack. 0 means nothing.
#[derive(Clone, Copy)]
pub(super) struct StackRequest {
    pub(super) limit: usize,
    pub(super) initial_size: usize,
}

impl StackRequest {
    /// The bytes of stack for a task that starts in `entry`.
    fn room(self, entry: Entry) -> Option<usize> {
        let task = plan::find(entry);
        let known = task.map_or(0, |task| task.bytes as usize);
        if task.is_some_and(|task| task.flags & Task::PROVED != 0) {
            return Some(known.max(self.initial_size));
        }
        let own_frames = match self.limit {
            // The known part of the bound has the panic path in it already.
            0 => DEFAULT_STACK_SIZE.max(known.saturating_sub(PANIC_RESERVE + EXCEPTION_FRAME)),
            limit => limit,
        };
        own_frames
            .max(self.initial_size)
            .checked_add(PANIC_RESERVE + EXCEPTION_FRAME)
    }
}

/// Allocates a stack, which [`retire`] takes back.
pub(super) fn allocate(request: StackRequest, entry: Entry) -> Option<NonNull<[u8]>> {
    // A task retires its stack while it still runs on it, so the heap's link lies below.
    let size = request
        .room(entry)?
        .checked_add(RETIRED_BYTES + size_of::<Context>())?;
    let layout = Layout::from_size_align(size, ALIGN).ok()?.pad_to_align();
    // SAFETY: the block is larger than the link.
    let bottom = unsafe { heap::allocate(layout)?.add(RETIRED_BYTES) };
    Some(NonNull::slice_from_raw_parts(
        bottom,
        layout.size() - RETIRED_BYTES,
    ))
}

/// Gives a stack back to the heap. A task can do so with its own, on its way out.
///
/// # Safety
///
/// `bottom` is where the result of `allocate` starts. Nothing uses the stack after the next
/// context switch.
pub(super) unsafe fn retire(bottom: NonNull<u8>) {
    // SAFETY: no other task can allocate before that switch.
    unsafe { heap::retire(bottom.sub(RETIRED_BYTES), ALIGN) }
}
