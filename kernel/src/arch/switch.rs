//! The context switch.
//!
//! The scheduler only *chooses*: it names the next task here. PendSV, the least urgent exception,
//! then makes that task the current one. It takes no lock and masks nothing, so any handler can
//! preempt it and choose again.
//!
//! A task's registers are kept in its [`Context`] rather than on its stack. All that a switch
//! takes from the stack is the hardware's exception frame.

use core::arch::naked_asm;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, offset_of};
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize, compiler_fence};

use cortex_m::peripheral::SCB;
use hopter_kernel_abi::{cpu, symbol};

use super::PRESERVED_FLOATS;
use crate::config::MAX_TASK_NUMBER;
use crate::debug::fault::{Fault, halt};
use crate::sched::{PerTask, Slot};

/// Where a task starts, with the argument that it was created with.
pub(crate) type Entry = unsafe extern "C-unwind" fn(*mut ()) -> !;

/// What PendSV saves, in the order in which it does.
#[repr(C, align(8))]
pub(crate) struct Context {
    boundary: usize,
    stack_pointer: usize,
    r4_to_r11: [usize; 8],
    exception_return: usize,
    floats: [u32; PRESERVED_FLOATS],
}

/// What the hardware pushes when it takes an exception.
#[repr(C)]
pub(super) struct ExceptionFrame {
    pub(super) r0: usize,
    r1_to_r3_and_r12: [usize; 4],
    lr: usize,
    pub(super) pc: usize,
    xpsr: usize,
}

#[repr(C)]
pub(super) struct Cpu {
    /// The lowest address of the running task's stack, or 0 on a stacklet. PendSV keeps it.
    boundary: AtomicUsize,
    /// Where the running task's registers go. PendSV writes it.
    pub(super) running: AtomicPtr<Context>,
    /// How many [`Suspension`]s are alive.
    suspensions: AtomicUsize,
    /// PendSV writes it.
    current: AtomicU8,
    /// The scheduler writes it.
    next: AtomicU8,
    contexts: PerTask<AtomicPtr<Context>>,
}

const _: () = assert!(offset_of!(Cpu, boundary) == cpu::STACK_BOTTOM);
const _: () = assert!(offset_of!(Cpu, running) == cpu::STACK_TOP);

#[unsafe(export_name = symbol!(cpu))]
pub(super) static CPU: Cpu = Cpu {
    boundary: AtomicUsize::new(0),
    running: AtomicPtr::new(null_mut()),
    suspensions: AtomicUsize::new(0),
    current: AtomicU8::new(0),
    next: AtomicU8::new(0),
    contexts: PerTask::new([const { AtomicPtr::new(null_mut()) }; MAX_TASK_NUMBER]),
};

/// The running task or, in a handler, the interrupted one.
#[inline(always)]
pub(crate) fn current() -> Slot {
    Slot::new(CPU.current.load(Relaxed))
}

/// Where the running task's registers are kept.
#[cfg(feature = "seg-stack")]
#[inline(always)]
pub(crate) fn running() -> *mut Context {
    CPU.running.load(Relaxed)
}

/// Sets the address below which the running task counts as beyond its stack.
#[cfg(feature = "seg-stack")]
#[inline(always)]
pub(crate) fn replace_boundary(boundary: usize) -> usize {
    let before = CPU.boundary.load(Relaxed);
    compiler_fence(SeqCst);
    CPU.boundary.store(boundary, Relaxed);
    compiler_fence(SeqCst);
    before
}

/// The task that should be running.
#[inline(always)]
pub(crate) fn next() -> Slot {
    Slot::new(CPU.next.load(Relaxed))
}

#[inline(always)]
pub(crate) fn set_next(slot: Slot) {
    CPU.next.store(slot.number(), Relaxed);
}

/// Switches if the scheduler has chosen another task: now in a task, afterwards in a handler.
/// Nothing below the caller may hold the scheduler's lock.
#[inline(always)]
pub(crate) fn follow_scheduler() {
    if next() != current() {
        SCB::set_pendsv();
        super::synchronize();
    }
}

/// Lays out `memory` so that the first switch to `slot` calls `entry(argument)`.
///
/// # Safety
///
/// The slot is not in use. `memory` starts and ends on a multiple of 8, has room for a context and
/// an exception frame, and is the task's own until it has ended. The call to `entry` is sound.
pub(crate) unsafe fn prepare(slot: Slot, memory: NonNull<[u8]>, entry: Entry, argument: *mut ()) {
    const THUMB_STATE: usize = 1 << 24;
    const TO_THREAD_ON_PROCESS_STACK: usize = 0xFFFF_FFFD;
    let bottom = memory.cast::<u8>().as_ptr();
    // SAFETY: both values lie at the top of `memory`, aligned. Fields that are not written hold
    // registers whose first values do not matter, and only PendSV reads them.
    unsafe {
        let context = bottom.add(memory.len()).cast::<Context>().sub(1);
        let frame = context.cast::<ExceptionFrame>().sub(1);
        (*frame).r0 = argument as usize;
        // A debugger's backtrace ends here.
        (*frame).lr = usize::MAX;
        (*frame).pc = entry as usize & !1;
        (*frame).xpsr = THUMB_STATE;
        (*context).boundary = bottom as usize;
        (*context).stack_pointer = frame as usize;
        (*context).exception_return = TO_THREAD_ON_PROCESS_STACK;
        CPU.contexts[slot].store(context, Relaxed);
    }
}

/// Ends the suspension under which start-up runs, for the first task. Start-up's registers go to
/// `scratch`.
pub(super) fn begin(scratch: *mut Context) -> ! {
    CPU.running.store(scratch, Relaxed);
    compiler_fence(SeqCst);
    CPU.suspensions.store(0, Relaxed);
    loop {
        SCB::set_pendsv();
        super::synchronize();
    }
}

/// While one exists, the running task keeps the CPU. Handlers still run.
pub struct Suspension(PhantomData<*const ()>);

impl Suspension {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        // Whatever preempts this between the load and the store leaves the count as it found it.
        CPU.suspensions
            .store(CPU.suspensions.load(Relaxed).wrapping_add(1), Relaxed);
        compiler_fence(SeqCst);
        Self(PhantomData)
    }

    /// Suspends switching around code that cannot panic, and so needs no landing pad.
    #[inline(always)]
    pub(crate) fn during<R>(operation: impl FnOnce() -> R) -> R {
        let suspension = ManuallyDrop::new(Self::new());
        let result = operation();
        drop(ManuallyDrop::into_inner(suspension));
        result
    }

    /// Ends the suspension under the scheduler's lock, whose holder asks for any switch itself.
    #[cfg(feature = "seg-stack")]
    #[inline(always)]
    pub(crate) fn end_without_switch(self) {
        core::mem::forget(self);
        compiler_fence(SeqCst);
        CPU.suspensions
            .store(CPU.suspensions.load(Relaxed).wrapping_sub(1), Relaxed);
    }

    /// Suspends switching for good.
    pub(crate) fn for_ever() {
        core::mem::forget(Self::new());
    }

    #[inline(always)]
    pub(crate) fn is_active() -> bool {
        CPU.suspensions.load(Relaxed) != 0
    }
}

impl Drop for Suspension {
    #[inline(never)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        let left = CPU.suspensions.load(Relaxed).wrapping_sub(1);
        CPU.suspensions.store(left, Relaxed);
        compiler_fence(SeqCst);
        // A handler cannot have held a switch back, and may have preempted the scheduler.
        if left == 0 && !super::in_handler() {
            follow_scheduler();
        }
    }
}

extern "C-unwind" fn overflowed() -> ! {
    halt(Fault::StackOverflow {
        task: crate::task::get_current_id(),
    })
}

/// Writes PendSV around the instructions that store and load a [`Context`] at r1, with the
/// boundary in r0 and the stack pointer in r2.
macro_rules! pend_sv {
    (save: [$($save:expr),* $(,)?], restore: [$($restore:expr),* $(,)?]) => {
        #[unsafe(naked)]
        #[unsafe(export_name = "PendSV")]
        unsafe extern "C" fn pend_sv() {
            naked_asm!(
                "ldr r3, ={cpu}",
                "ldr r0, [r3, #{suspensions}]",
                "cmp r0, #0",
                "bne 2f",
                "ldr r0, [r3, #{boundary}]",
                "ldr r1, [r3, #{running}]",
                "mrs r2, psp",
                "cmp r2, r0",
                "blo 3f",
                $($save,)*
                // A handler that chooses again before `current` is stored compares its choice with
                // the old task, and may ask for no switch. So look again afterwards.
                "1: ldrb r0, [r3, #{next}]",
                "strb r0, [r3, #{current}]",
                "ldrb r1, [r3, #{next}]",
                "cmp r0, r1",
                "bne 1b",
                "lsls r0, r0, #2",
                "adds r0, r0, r3",
                "ldr r1, [r0, #{contexts}]",
                "str r1, [r3, #{running}]",
                $($restore,)*
                "str r0, [r3, #{boundary}]",
                "msr psp, r2",
                "2: bx lr",
                "3: bl {overflowed}",
                "udf #0",
                ".ltorg",
                cpu = sym CPU,
                overflowed = sym overflowed,
                boundary = const offset_of!(Cpu, boundary),
                running = const offset_of!(Cpu, running),
                suspensions = const offset_of!(Cpu, suspensions),
                current = const offset_of!(Cpu, current),
                next = const offset_of!(Cpu, next),
                contexts = const offset_of!(Cpu, contexts),
            )
        }
    };
}

// Bit 4 of EXC_RETURN is clear if the task has used the floating-point unit.
#[cfg(not(armv6m))]
pend_sv! {
    save: [
        "stmia r1!, {{r0, r2, r4-r11, lr}}",
        super::with_fpu!("tst lr, #16", "it eq", "vstmiaeq r1, {{s16-s31}}"),
    ],
    restore: [
        "ldmia r1!, {{r0, r2, r4-r11, lr}}",
        super::with_fpu!("tst lr, #16", "it eq", "vldmiaeq r1, {{s16-s31}}"),
    ]
}

#[cfg(armv6m)]
pend_sv! {
    save: [
        "stmia r1!, {{r0, r2, r4-r7}}",
        "mov r4, r8", "mov r5, r9", "mov r6, r10", "mov r7, r11",
        "stmia r1!, {{r4-r7}}",
    ],
    restore: [
        "ldr r0, [r1, #40]",
        "mov lr, r0",
        "adds r1, #24",
        "ldmia r1!, {{r4-r7}}",
        "mov r8, r4", "mov r9, r5", "mov r10, r6", "mov r11, r7",
        "subs r1, #40",
        "ldmia r1!, {{r0, r2, r4-r7}}",
    ]
}
