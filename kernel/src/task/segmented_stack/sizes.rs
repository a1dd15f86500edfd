//! How large stacklets are.
//!
//! The end of each is lost to the room that guards keep for a panic, which is some hundred bytes.
//! So there should be few, and they grow with the stack.

use hopter_kernel_abi::Task;

use super::stacklet::BELOW_FLOOR;
use crate::config::STACKLET_ADDITION_ALLOC_SIZE;
use crate::task::lifecycle::Settings;

/// What a stacklet has beyond the needs of its first function.
const FIRST_ADDITION: usize = 256;
const LEAST_ADDITION: usize = if cfg!(armv6m) { 768 } else { 1024 };
const MOST_ADDITION: usize = if cfg!(armv6m) { 2048 } else { 4096 };

/// A stack this deep overflows if it leaves the heap without a block of this size. The panic then
/// still has memory with which to reach a legal point, and to run the drops.
pub(super) const HEAP_MARGIN: usize = if cfg!(armv6m) { 1280 } else { 2560 };

pub(super) struct FirstStacklet {
    pub(super) bytes: usize,
    /// `usize::MAX` for a task that has none, or is proved to keep it.
    pub(super) limit: usize,
    /// Whether the task may need more.
    pub(super) grows: bool,
}

impl FirstStacklet {
    #[inline(always)]
    pub(super) fn of(settings: &Settings, task: &Task) -> Option<Self> {
        let (request, bound) = (settings.stack, task.bytes as usize);
        let limit = match task.room() {
            Some(_) if request.limit != 0 => request.limit,
            _ => usize::MAX,
        };
        let room = task.room().unwrap_or(0) as usize + BELOW_FLOOR;
        let grows = task.flags & Task::PROVED == 0 || bound > limit.saturating_add(room);
        let bytes = match grows {
            false => bound,
            // Under a small limit, a second stacklet would cost more than it can save.
            true if settings.is_dynamic && limit > LEAST_ADDITION => {
                room + FIRST_ADDITION.max(STACKLET_ADDITION_ALLOC_SIZE)
            }
            true => room.checked_add(limit)?,
        };
        Some(Self {
            bytes: bytes.max(request.initial_size),
            limit,
            grows,
        })
    }
}

/// For a stack that holds `used` bytes.
#[inline(always)]
pub(super) fn addition(used: usize, limit: usize) -> usize {
    let within_limit = limit.checked_sub(used).unwrap_or(usize::MAX);
    let wanted = used.clamp(LEAST_ADDITION, MOST_ADDITION).min(within_limit);
    wanted.max(STACKLET_ADDITION_ALLOC_SIZE)
}
