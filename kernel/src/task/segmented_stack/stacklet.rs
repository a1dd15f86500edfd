//! The blocks of the heap that a stack is made of.

#![allow(unsafe_code)]

use core::alloc::Layout;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicUsize;

use crate::arch::EXCEPTION_FRAME;
use crate::arch::switch::Suspension;
use crate::config::{HOT_SPLIT_DETECTION_THRESHOLD, STACK_FENCE_SIZE};
use crate::debug::fault::{Fault, halt};
use crate::{heap, sched, unwind};

const ALIGN: usize = align_of::<Stacklet>();
/// What lies between the bottom of a stacklet and its floor.
pub(super) const BELOW_FLOOR: usize = STACK_FENCE_SIZE + EXCEPTION_FRAME;
const PAINT: u32 = 0xFE4C_E0FF;

/// How many have been allocated.
pub(crate) static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

/// It lies at the bottom of its block, except for a task's first.
#[repr(C, align(8))]
pub(super) struct Stacklet {
    /// The lowest that the stack pointer may go, or 0 if that needs no check.
    pub(super) floor: usize,
    pub(super) top: usize,
    /// How often a call has left this stacklet for another.
    splits: Cell<usize>,
    /// That other one, once such calls are frequent.
    spare: Cell<Option<Owned>>,
}

/// A stacklet that is not a task's first. Dropping this leaks it.
pub(super) struct Owned(NonNull<Stacklet>);

/// Part of the heap that is held back while a stacklet is allocated.
pub(super) struct Margin(Option<NonNull<Stacklet>>);

impl Stacklet {
    /// # Safety
    ///
    /// `floor` is 0, or the [`BELOW_FLOOR`] bytes below it are unused, and stay allocated for as long
    /// as the result is used.
    pub(super) unsafe fn new(floor: usize, top: usize) -> Self {
        let stacklet = Self {
            floor,
            top,
            splits: Cell::new(0),
            spare: Cell::new(None),
        };
        for word in stacklet.fence() {
            // SAFETY: passed on from the caller.
            unsafe { word.write_volatile(PAINT) };
        }
        stacklet
    }

    fn fence(&self) -> impl Iterator<Item = *mut u32> + use<> {
        let bottom = self.floor.saturating_sub(BELOW_FLOOR);
        let size = if bottom == 0 { 0 } else { STACK_FENCE_SIZE };
        let addresses = (bottom..bottom + size).step_by(4);
        addresses.map(ptr::with_exposed_provenance_mut)
    }

    pub(super) fn check_fence(&self) {
        // SAFETY: the contract of `new`.
        let is_written = |word: *mut u32| unsafe { word.read_volatile() } != PAINT;
        if self.fence().any(is_written) {
            halt(Fault::StackOverflow {
                task: crate::task::get_current_id(),
            });
        }
    }

    /// The spare, if it has `bytes` above its floor.
    #[inline(always)]
    pub(super) fn take_spare(&self, bytes: usize) -> Option<Owned> {
        match self.spare.take() {
            Some(spare) if spare.top - spare.floor >= bytes => Some(spare),
            too_small => {
                free(too_small);
                None
            }
        }
    }

    /// A call that left this stacklet for `other` has ended.
    #[inline(always)]
    pub(super) fn take_back(&self, other: Owned) {
        other.check_fence();
        self.splits.set(self.splits.get().saturating_add(1));
        if self.splits.get() >= HOT_SPLIT_DETECTION_THRESHOLD && !unwind::is_unwinding() {
            self.spare.set(Some(other));
        } else {
            free(Some(other));
        }
    }

    pub(super) fn free_spare(&self) {
        free(self.spare.take());
    }
}

impl Owned {
    /// A stacklet with `bytes` above its floor, and as much of `addition` as the heap has. It uses up
    /// the margin only if nothing else will do.
    #[inline(always)]
    pub(super) fn allocate(bytes: usize, mut addition: usize, margin: &mut Margin) -> Option<Self> {
        const OVERHEAD: usize = size_of::<Stacklet>() + BELOW_FLOOR;
        let (block, size) = loop {
            let size = (OVERHEAD + bytes + addition).next_multiple_of(ALIGN);
            match allocate_block(size) {
                Some(block) => break (block, size),
                None if addition > 0 => addition = addition / 2 / ALIGN * ALIGN,
                None => margin.release().then_some(())?,
            }
        };
        let bottom = block.expose_provenance().get();
        // SAFETY: the block is new and aligned, and has the overhead at its bottom.
        unsafe { block.write(Stacklet::new(bottom + OVERHEAD, bottom + size)) };
        ALLOCATED.fetch_add(1, Relaxed);
        Some(Self(block))
    }
}

impl core::ops::Deref for Owned {
    type Target = Stacklet;

    fn deref(&self) -> &Stacklet {
        // SAFETY: `allocate` wrote it, and only `free` ends it, which takes this by value.
        unsafe { self.0.as_ref() }
    }
}

impl Margin {
    /// It holds nothing if `bytes` is `None`, or if the heap has no such block.
    pub(super) fn hold(bytes: Option<usize>) -> Self {
        Self(bytes.and_then(allocate_block))
    }

    /// Returns whether it held anything.
    pub(super) fn release(&mut self) -> bool {
        // SAFETY: it is a block of the heap that nothing has used.
        let retire = |block: NonNull<_>| unsafe { heap::retire(block.cast(), ALIGN) };
        self.0.take().map(retire).is_some()
    }
}

#[inline(never)]
fn allocate_block(size: usize) -> Option<NonNull<Stacklet>> {
    let layout = Layout::from_size_align(size, ALIGN).ok()?;
    let suspension = ManuallyDrop::new(Suspension::new());
    let block = heap::allocate(layout);
    match ManuallyDrop::into_inner(suspension) {
        // The guard has come under the scheduler's lock, where no switch may be requested.
        suspension if sched::is_locked() => suspension.end_without_switch(),
        suspension => drop(suspension),
    }
    block.map(NonNull::cast)
}

/// Frees a stacklet that the stack pointer is not on, with its spare, and so on.
#[inline(never)]
fn free(mut next: Option<Owned>) {
    while let Some(stacklet) = next {
        next = stacklet.spare.take();
        // SAFETY: it is a block of the heap, and this was its owner.
        unsafe { heap::retire(stacklet.0.cast(), ALIGN) };
    }
}
