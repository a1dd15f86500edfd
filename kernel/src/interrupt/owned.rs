//! Interrupts that belong to a task.
//!
//! A handler normally preempts every task, so a flood of unimportant input can delay the most
//! urgent one. An owned interrupt is served only while no task more urgent than its owner is ready.
//! Until then it is disabled in the NVIC and stays pending. No other interrupt is touched.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicUsize};

use cortex_m::interrupt::InterruptNumber;

use super::line::Line;
use crate::arch::switch::{current, next};
use crate::config::MAX_OWNED_INTERRUPTS;
use crate::sched::{self, Scheduler, Slot};

/// `MAX_OWNED_INTERRUPTS` interrupts have an owner already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyOwnedInterrupts;

/// Written with full access, and read with any.
struct Ownership {
    /// The idle task's slot, if the entry is not in use.
    owner: AtomicU8,
    interrupt: AtomicU8,
}

/// No entry from this one on has ever been used.
static REACH: AtomicUsize = AtomicUsize::new(0);
static TABLE: [Ownership; MAX_OWNED_INTERRUPTS] = [const {
    Ownership {
        owner: AtomicU8::new(Slot::IDLE.number()),
        interrupt: AtomicU8::new(0),
    }
}; MAX_OWNED_INTERRUPTS];

impl Ownership {
    fn get(&self) -> Option<(Slot, Line)> {
        let owner = Slot::new(self.owner.load(Relaxed));
        sched::fence();
        Some(owner)
            .filter(|&owner| owner != Slot::IDLE)
            .zip(Line::new(self.interrupt.load(Relaxed).into()))
    }

    fn is_for(&self, number: u16) -> bool {
        self.get()
            .is_some_and(|(_, line)| u16::from(line.number()) == number)
    }

    fn clear(&self) {
        if let Some((_, line)) = self.get() {
            self.owner.store(Slot::IDLE.number(), Relaxed);
            sched::fence();
            line.set_outranked(false);
        }
    }
}

/// Makes the current task the owner of `interrupt`, in place of any other, until the task ends.
/// A restartable task calls this as it starts, so that each instance takes over from the last.
///
/// Give the interrupt a priority less urgent than `SYSTICK_PRIORITY` and than the handlers that
/// wake more urgent tasks. Otherwise its flood keeps them from telling the kernel.
///
/// # Panics
///
/// In a handler.
#[track_caller]
pub fn own(interrupt: impl InterruptNumber) -> Result<(), TooManyOwnedInterrupts> {
    sched::assert_in_task();
    let number = interrupt.number();
    let line = Line::new(number).expect("no such interrupt");
    sched::lock(|_| {
        let known = TABLE.iter().position(|entry| entry.is_for(number));
        let index = known.or_else(|| TABLE.iter().position(|entry| entry.get().is_none()));
        let (index, entry) = index
            .and_then(|index| Some((index, TABLE.get(index)?)))
            .ok_or(TooManyOwnedInterrupts)?;
        entry.interrupt.store(line.number(), Relaxed);
        sched::fence();
        entry.owner.store(current().number(), Relaxed);
        REACH.store(REACH.load(Relaxed).max(index + 1), Relaxed);
        Ok(())
    })
}

/// Makes `interrupt` an ordinary one again.
///
/// # Panics
///
/// In a handler.
#[track_caller]
pub fn disown(interrupt: impl InterruptNumber) {
    sched::assert_in_task();
    let number = interrupt.number();
    sched::lock(|_| {
        TABLE
            .iter()
            .filter(|entry| entry.is_for(number))
            .for_each(Ownership::clear)
    });
}

/// Frees the interrupts of the current task, which is ending.
pub(crate) fn disown_all(_: &mut Scheduler) {
    if REACH.load(Relaxed) > 0 {
        let mine = |entry: &&Ownership| entry.owner.load(Relaxed) == current().number();
        TABLE.iter().filter(mine).for_each(Ownership::clear);
    }
}

/// Lets through the interrupts whose owners are at least as urgent as the task that is to run.
#[inline(always)]
pub(crate) fn follow_scheduler() {
    if REACH.load(Relaxed) > 0 {
        admit(Some(sched::priority(next())));
    }
}

/// Called with partial access, when an urgent task may have been woken without the scheduler
/// knowing yet. A flood must not keep the holder of the lock from finding out.
#[inline(always)]
pub(crate) fn hold_all() {
    if REACH.load(Relaxed) > 0 {
        admit(None);
    }
}

#[inline(never)]
fn admit(running: Option<u8>) {
    for (owner, line) in TABLE
        .iter()
        .take(REACH.load(Relaxed))
        .filter_map(Ownership::get)
    {
        let behind = running.is_none_or(|running| running < sched::priority(owner));
        line.set_outranked(behind || sched::is_behind());
    }
}
