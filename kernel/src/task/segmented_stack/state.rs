//! Where a task's stack is, and how far it may go.
//!
//! A task's [`Stack`] lies just above its saved registers, where a guard finds it. Only the task
//! itself uses it, and no guard runs while it changes. Each stacklet is owned by the frame that
//! took it, so it is given back on return and on unwinding alike, once the stack pointer has left.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::Relaxed;

use portable_atomic::AtomicUsize;

use super::overflow;
use super::sizes::{self, FirstStacklet, HEAP_MARGIN};
use super::stacklet::{BELOW_FLOOR, Margin, Owned, Stacklet};
use crate::arch::guard::{Call, call_on_stacklet};
use crate::arch::switch::{self, Context, Entry};
use crate::task::lifecycle::Settings;
use crate::task::{plan, stack};
use crate::unwind;

/// A floor that is above any stack, and that no frame's size can make wrap.
const ALWAYS: usize = 0xF000_0000;

/// How many stacklets hold frames, apart from each task's first.
pub(crate) static IN_USE: AtomicUsize = AtomicUsize::new(0);

/// What a guard compares the stack pointer with. Both are 0 for a task that needs no guard.
#[repr(C)]
pub(crate) struct Floors {
    /// Below this there is room for an exception frame and no more.
    pub(crate) memory: Cell<usize>,
    /// Where the task reaches its limit.
    pub(crate) limit: Cell<usize>,
}

#[repr(C, align(8))]
pub(super) struct Stack {
    floors: Floors,
    limit: usize,
    has_overflowed: Cell<bool>,
    /// The last guard that a call far up the stack kept from panicking, and the stack in use there.
    pub(super) refusal: Cell<(u32, usize)>,
    place: Cell<Place>,
    first: Stacklet,
}

#[derive(Clone, Copy)]
struct Place {
    /// The one that the task is on.
    stacklet: NonNull<Stacklet>,
    /// Where the stack would start if it were all on that.
    origin: usize,
}

/// Takes the place of `stack::allocate_whole` in an image with this runtime.
#[unsafe(export_name = "__hopter_allocate_segmented_stack")]
fn allocate(settings: &Settings, entry: Entry) -> Option<NonNull<[u8]>> {
    let size = FirstStacklet::of(settings, plan::find(entry)?)?;
    let memory = stack::allocate_block(size.bytes, size_of::<Stack>())?;
    let bottom = memory.cast::<u8>();
    let address = bottom.expose_provenance().get();
    let top = address + memory.len() - size_of::<Context>();
    let floor = if size.grows { address + BELOW_FLOOR } else { 0 };
    // SAFETY: `allocate_block` left room for it above `memory`, aligned, and the floor is inside.
    unsafe {
        let stack = bottom.add(memory.len()).cast::<Stack>();
        stack.write(Stack {
            floors: Floors {
                memory: Cell::new(floor),
                limit: Cell::new(top.saturating_sub(size.limit)),
            },
            limit: size.limit,
            has_overflowed: Cell::new(false),
            refusal: Cell::new((0, 0)),
            place: Cell::new(Place {
                stacklet: NonNull::new_unchecked(&raw mut (*stack.as_ptr()).first),
                origin: top,
            }),
            first: Stacklet::new(floor, top),
        });
    }
    Some(memory)
}

/// Called whenever a task's closure has ended. An overflow that is still due makes that a failure.
#[unsafe(export_name = "__hopter_settle_segmented_stack")]
fn settle(has_failed: bool) -> bool {
    let stack = Stack::current();
    let is_late = stack.has_overflowed() && !has_failed;
    if is_late {
        overflow::panic_at_exit(stack);
    }
    stack.set_overflowed(false);
    stack.first.check_fence();
    stack.first.free_spare();
    has_failed || is_late
}

impl Stack {
    /// The running task's.
    #[inline(always)]
    pub(super) fn current() -> &'static Self {
        // SAFETY: `allocate` put it above the context, and it lasts for as long as the task runs.
        unsafe { &*switch::running().add(1).cast() }
    }

    pub(super) fn used(&self, sp: usize) -> usize {
        self.place.get().origin - sp
    }

    /// By how much a frame below `sp` passes the limit.
    pub(super) fn excess(&self, sp: usize, frame: usize) -> usize {
        (self.used(sp) + frame).saturating_sub(self.limit)
    }

    pub(super) fn has_room(&self, sp: usize, room: usize) -> bool {
        sp >= self.floors.memory.get() + room
    }

    /// Whether a panic is due. Every guard then comes to `on_guard`.
    pub(super) fn has_overflowed(&self) -> bool {
        self.has_overflowed.get()
    }

    pub(super) fn set_overflowed(&self, has_overflowed: bool) {
        self.has_overflowed.set(has_overflowed);
        if !has_overflowed {
            self.refusal.take();
        }
        self.move_to(self.place.get());
    }

    fn stacklet(&self) -> &Stacklet {
        // SAFETY: a stacklet is freed only after the task has moved from it.
        unsafe { self.place.get().stacklet.as_ref() }
    }

    #[inline(never)]
    fn move_to(&self, place: Place) {
        self.place.set(place);
        self.floors.memory.set(self.stacklet().floor);
        self.floors.limit.set(match self.has_overflowed() {
            true => ALWAYS,
            false => place.origin.saturating_sub(self.limit),
        });
    }

    /// A stacklet with `bytes` above its floor, now that the stack holds `used` bytes.
    #[inline(never)]
    fn obtain(&self, bytes: usize, used: usize) -> Option<Owned> {
        self.stacklet().take_spare(bytes).or_else(|| {
            let wants_margin = used > HEAP_MARGIN && !unwind::is_unwinding();
            let mut margin = Margin::hold(wants_margin.then_some(HEAP_MARGIN));
            let stacklet = Owned::allocate(bytes, sizes::addition(used, self.limit), &mut margin)?;
            if !margin.release() && wants_margin {
                self.has_overflowed.set(true);
            }
            Some(stacklet)
        })
    }
}

/// The move to another stacklet, for one call. Dropping it moves back.
pub(super) struct Extension<'a> {
    stack: &'a Stack,
    stacklet: Option<Owned>,
    /// The stack pointer that the function starts with.
    sp: usize,
    before: Place,
    boundary: usize,
}

impl<'a> Extension<'a> {
    /// Moves to a stacklet with `room` bytes below a copy of the arguments at `sp`.
    #[inline(always)]
    pub(super) fn new(stack: &'a Stack, sp: usize, room: usize, arguments: usize) -> Option<Self> {
        let (before, used) = (stack.place.get(), stack.used(sp));
        // The plan may overstate the arguments, and the caller's stacklet holds them all.
        let arguments = arguments.min(stack.stacklet().top - sp);
        let stacklet = stack.obtain(room + arguments, used)?;
        let new_sp = stacklet.top - arguments;
        for offset in (0..arguments).step_by(4) {
            // SAFETY: both lie in this task's stacklets, and the new one is unused.
            unsafe {
                let word = ptr::with_exposed_provenance::<u32>(sp + offset).read_volatile();
                ptr::with_exposed_provenance_mut::<u32>(new_sp + offset).write_volatile(word);
            }
        }
        stack.move_to(Place {
            stacklet: NonNull::from(&*stacklet),
            origin: new_sp + used,
        });
        IN_USE.fetch_add(1, Relaxed);
        Some(Self {
            stack,
            stacklet: Some(stacklet),
            sp: new_sp,
            before,
            // The context switch knows only the first stacklet.
            boundary: switch::replace_boundary(0),
        })
    }

    /// Makes the call, and returns where its caller goes on.
    #[inline(always)]
    pub(super) fn run(self, target: u32, call: &mut Call) -> u32 {
        // SAFETY: this is the call that the program was making, and the analyzer has found that
        // the function meets another guard before it has used up the stacklet.
        unsafe { call_on_stacklet(call, self.sp, target) };
        call.return_address
    }
}

impl Drop for Extension<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        switch::replace_boundary(self.boundary);
        IN_USE.fetch_sub(1, Relaxed);
        self.stack.move_to(self.before);
        if let Some(stacklet) = self.stacklet.take() {
            self.stack.stacklet().take_back(stacklet);
        }
    }
}
