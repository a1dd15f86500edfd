//! The memory of a task: one block of the heap, with its saved registers above its stack.

#![allow(unsafe_code)]

use core::alloc::Layout;
use core::ptr::NonNull;

use hopter_kernel_abi::Task;

use super::lifecycle::Settings;
use super::plan;
use crate::arch::EXCEPTION_FRAME;
use crate::arch::switch::{Context, Entry};
use crate::config::DEFAULT_STACK_SIZE;
use crate::heap::{self, RETIRED_BYTES};

const ALIGN: usize = align_of::<Context>();

/// Room beyond the limit of a task with neither proof nor guards, in which a panic is reported and unwound.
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
        let task = plan::find(entry)?;
        let known = task.bytes as usize;
        // From the `seg-stack` rung up, an image without guards has only proved tasks.
        if cfg!(feature = "seg-stack") || task.flags & Task::PROVED != 0 {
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

// The linker picks these: the two below, or those of `segmented_stack` in an image with guards.
#[cfg(feature = "seg-stack")]
unsafe extern "Rust" {
    /// Allocates a stack, which [`retire`] takes back.
    #[link_name = "__hopter_allocate_stack"]
    pub(super) safe fn allocate(settings: &Settings, entry: Entry) -> Option<NonNull<[u8]>>;
    /// Called when a task's closure has ended. Returns whether it has failed.
    #[link_name = "__hopter_settle_stack"]
    pub(super) safe fn settle(has_failed: bool) -> bool;
}
#[cfg(not(feature = "seg-stack"))]
pub(super) use {allocate_whole as allocate, settle_whole as settle};

#[cfg_attr(
    feature = "seg-stack",
    unsafe(export_name = "__hopter_allocate_whole_stack")
)]
pub(super) fn allocate_whole(settings: &Settings, entry: Entry) -> Option<NonNull<[u8]>> {
    allocate_block(settings.stack.room(entry)?, 0)
}

#[cfg_attr(
    feature = "seg-stack",
    unsafe(export_name = "__hopter_settle_whole_stack")
)]
pub(super) fn settle_whole(has_failed: bool) -> bool {
    has_failed
}

/// Memory for `room` bytes of stack and a [`Context`]. `above` more bytes follow it, aligned.
#[inline(always)]
pub(super) fn allocate_block(room: usize, above: usize) -> Option<NonNull<[u8]>> {
    // A task retires its stack while it still runs on it, so the heap's link lies below.
    let size = room.checked_add(RETIRED_BYTES + size_of::<Context>() + above)?;
    let layout = Layout::from_size_align(size, ALIGN).ok()?.pad_to_align();
    // SAFETY: the block is larger than the link.
    let bottom = unsafe { heap::allocate(layout)?.add(RETIRED_BYTES) };
    Some(NonNull::slice_from_raw_parts(
        bottom,
        layout.size() - RETIRED_BYTES - above,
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
