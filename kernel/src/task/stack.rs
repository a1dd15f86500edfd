//! The memory of a task: one block of the heap, with its saved registers above its stack.

#![allow(unsafe_code)]

use core::alloc::Layout;
use core::ptr::NonNull;

use crate::arch::{EXCEPTION_FRAME, switch::Context};
use crate::config::DEFAULT_STACK_SIZE;
use crate::heap;

const ALIGN: usize = align_of::<Context>();

/// Room beyond a task's limit, in which a panic at the limit is reported and unwound.
const PANIC_RESERVE: usize = if cfg!(armv6m) { 448 } else { 512 };

/// What the application has said about a task's stack. 0 means nothing.
#[derive(Clone, Copy)]
pub(super) struct StackRequest {
    pub(super) limit: usize,
    pub(super) initial_size: usize,
}

impl StackRequest {
    /// The bytes that the task's own frames get.
    fn room(self) -> usize {
        match self.limit {
            0 => self.initial_size.max(DEFAULT_STACK_SIZE),
            limit => limit,
        }
    }
}

/// Allocates a stack, which [`retire`] takes back.
pub(super) fn allocate(request: StackRequest) -> Option<NonNull<[u8]>> {
    let size = request
        .room()
        .checked_add(PANIC_RESERVE + EXCEPTION_FRAME + size_of::<Context>())?;
    let layout = Layout::from_size_align(size, ALIGN).ok()?.pad_to_align();
    Some(NonNull::slice_from_raw_parts(
        heap::allocate(layout)?,
        layout.size(),
    ))
}

/// Gives a stack back to the heap. A task can do so with its own, on its way out.
///
/// # Safety
///
/// `bottom` is where the result of `allocate` starts. Nothing uses the stack after the next
/// context switch, or comes near its bottom before.
pub(super) unsafe fn retire(bottom: NonNull<u8>) {
    // SAFETY: no other task can allocate before that switch.
    unsafe { heap::retire(bottom, ALIGN) }
}
