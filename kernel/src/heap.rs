//! The heap: a two-level segregated-fit allocator, whose operations take constant time.
//!
//! Only tasks touch it, with switching suspended. A handler's allocation fails. What a handler
//! frees goes on a lock-free list, as does the stack of a task that has ended, and the next
//! allocation takes it from there.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

use portable_atomic::AtomicPtr;

use crate::arch::{self, switch::Suspension};

/// The largest block is 16 bytes times two to this power.
const SIZE_CLASSES: usize = if cfg!(armv6m) { 12 } else { 19 };

type Pool = rlsf::Tlsf<'static, u32, u8, SIZE_CLASSES, 8>;

/// Written over the start of a block that waits to be freed.
struct Retired {
    next: *mut Retired,
    align: usize,
}

/// How much of a block [`retire`] overwrites at once.
pub(crate) const RETIRED_BYTES: usize = size_of::<Retired>();

struct Heap {
    pool: UnsafeCell<Pool>,
    region: UnsafeCell<Option<NonNull<[u8]>>>,
    retired: AtomicPtr<Retired>,
}

// SAFETY: `with_pool` serialises the pool, and `region` is written once, before any task runs.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap {
    pool: UnsafeCell::new(Pool::new()),
    region: UnsafeCell::new(None),
    retired: AtomicPtr::new(null_mut()),
};

impl Heap {
    /// Returns `None` in a handler.
    #[inline(always)]
    fn with_pool<R>(&self, operation: impl FnOnce(&mut Pool) -> R) -> Option<R> {
        if arch::in_handler() {
            return None;
        }
        Some(Suspension::during(|| {
            // SAFETY: no other task can run, handlers turn back above, and no operation nests.
            operation(unsafe { &mut *self.pool.get() })
        }))
    }

    /// # Safety
    ///
    /// `block` came from this heap with this alignment, and is not used again.
    #[inline(never)]
    unsafe fn free(&self, block: NonNull<u8>, align: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            if self
                .with_pool(|pool| pool.deallocate(block, align))
                .is_none()
            {
                retire(block, align);
            }
        }
    }

    /// Frees the retired blocks. Other tasks can run between one block and the next.
    fn collect(&self) {
        while !arch::in_handler() && !self.retired.load(Relaxed).is_null() {
            let pop = |first: *mut Retired| {
                compiler_fence(SeqCst);
                // SAFETY: no other task runs and handlers only push, so the block stays listed.
                unsafe { first.as_ref() }.map(|first| first.next)
            };
            let popped = Suspension::during(|| self.retired.fetch_update(Relaxed, Relaxed, pop));
            if let Some(block) = popped.ok().and_then(NonNull::new) {
                // SAFETY: its owner gave the block up to `retire`, and it has left the list.
                unsafe { self.free(block.cast(), block.as_ref().align) };
            }
        }
    }
}

// SAFETY: the pool hands out each block once, with the size and alignment asked for.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        allocate(layout).map_or(null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract of `dealloc`.
        unsafe { self.free(NonNull::new_unchecked(block), layout.align()) }
    }
}

/// # Safety
///
/// Called once, before any task runs. Nothing else ever uses `region`.
pub(crate) unsafe fn init(region: NonNull<[u8]>) {
    // SAFETY: passed on from the caller.
    HEAP.with_pool(|pool| unsafe {
        let used = pool.insert_free_block_ptr(region);
        *HEAP.region.get() =
            used.map(|used| NonNull::slice_from_raw_parts(region.cast(), used.get()));
    });
}

/// Returns `None` if the heap has no such block, and in a handler.
#[inline(never)]
pub(crate) fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    HEAP.collect();
    // Every block must be able to hold a `Retired`. The pool aligns all of them well enough.
    let size = layout.size().max(size_of::<Retired>());
    let layout = Layout::from_size_align(size, layout.align()).ok()?;
    HEAP.with_pool(|pool| pool.allocate(layout))?
}

/// `Box::new` for when an empty heap must not panic.
pub(crate) fn try_box<T>(value: T) -> Option<Box<T>> {
    if size_of::<T>() == 0 {
        return Some(Box::new(value));
    }
    let block = allocate(Layout::new::<T>())?.cast::<T>();
    // SAFETY: the block is new, and comes from the global allocator with the layout of `T`.
    unsafe {
        block.write(value);
        Some(Box::from_raw(block.as_ptr()))
    }
}

/// Leaves `block` for a later allocation to free.
///
/// # Safety
///
/// `block` came from this heap with this alignment. Its first eight bytes are not used again, nor
/// is the rest once a task can allocate.
pub(crate) unsafe fn retire(block: NonNull<u8>, align: usize) {
    let block = block.cast::<Retired>();
    _ = HEAP.retired.fetch_update(Relaxed, Relaxed, |next| {
        // SAFETY: `allocate` left room for it, and the block is not on the list yet.
        unsafe { block.write(Retired { next, align }) };
        compiler_fence(SeqCst);
        Some(block.as_ptr())
    });
}

/// The bytes of the heap that are free.
///
/// It visits every block with switching suspended, so it is for tests and diagnosis.
///
/// # Panics
///
/// In a handler.
#[track_caller]
pub fn get_free_heap_size() -> usize {
    HEAP.collect();
    // SAFETY: `region` is what `init` gave to the pool, cut to the length that the pool took.
    let free = HEAP.with_pool(|pool| unsafe {
        let blocks = (*HEAP.region.get())
            .into_iter()
            .flat_map(|region| pool.iter_blocks(region));
        blocks
            .filter(|block| !block.is_occupied())
            .map(|block| block.size())
            .sum()
    });
    free.unwrap_or_else(|| panic!("an interrupt handler cannot use the heap"))
}

/// The standard handler's panic cannot unwind. This one's can, so the task recovers.
#[alloc_error_handler]
fn allocation_failed(_: Layout) -> ! {
    if arch::in_handler() {
        panic!("an interrupt handler cannot use the heap");
    }
    panic!("out of heap memory");
}
