//! Who runs next, and at what priority.
//!
//! Every method leaves `switch::next()` at the front of the most urgent ring of the ready queue.
//! Without preemption, it stays with the running task until that blocks or yields.

use core::mem;

use super::ready_queue::ReadyQueue;
use super::sleep_queue::SleepQueue;
use super::{PerTask, Slot, SlotSet, rank};
use crate::arch::switch::{current, next, set_next};
use crate::config::{ALLOW_TASK_PREEMPTION, MAX_TASK_NUMBER};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ended,
    Ready,
    Blocked,
    /// Blocked, with a deadline.
    Sleeping,
    /// It could not be unwound. It keeps its slot and its stack, and never runs again.
    Abandoned,
}

/// Where a task's priority comes from.
#[derive(Clone, Copy)]
struct Claims {
    base: u8,
    /// A bit for each level at which the task holds a ceiling mutex.
    ceilings: u32,
    /// The tasks that wait for a mutex of this one.
    lenders: SlotSet,
    /// The task that this one waits for.
    borrower: Option<Slot>,
}

impl Claims {
    const fn new(base: u8) -> Self {
        Self {
            base,
            ceilings: 0,
            lenders: SlotSet::EMPTY,
            borrower: None,
        }
    }

    fn priority(&self) -> u8 {
        let own = self.base.min(self.ceilings.trailing_zeros() as u8);
        self.lenders.iter().map(rank::priority).fold(own, u8::min)
    }
}

#[repr(C)]
pub(crate) struct Scheduler {
    states: PerTask<State>,
    ready: ReadyQueue,
    sleeping: SleepQueue,
    taken: SlotSet,
    claims: PerTask<Claims>,
}

impl Scheduler {
    pub(super) const fn new() -> Self {
        Self {
            states: PerTask::new([State::Ended; MAX_TASK_NUMBER]),
            ready: ReadyQueue::new(),
            sleeping: SleepQueue::new(),
            taken: SlotSet::EMPTY,
            claims: PerTask::new([Claims::new(0); MAX_TASK_NUMBER]),
        }
    }

    pub(crate) fn free_slot(&self) -> Option<Slot> {
        SlotSet::ALL.without(self.taken).iter().next()
    }

    /// Starts the task that has been prepared in a free slot.
    pub(crate) fn admit(&mut self, slot: Slot, priority: u8) {
        self.taken.insert(slot);
        self.claims[slot] = Claims::new(priority);
        self.states[slot] = State::Ready;
        rank::set_priority(slot, priority);
        self.ready.push_back(slot, priority);
        self.choose();
    }

    /// Makes a blocked task ready, and does nothing to any other.
    #[inline]
    pub(crate) fn wake(&mut self, slot: Slot) {
        match self.states[slot] {
            State::Blocked => {}
            State::Sleeping => {
                core::hint::cold_path();
                self.sleeping.remove(slot);
            }
            _ => return,
        }
        self.states[slot] = State::Ready;
        let priority = rank::priority(slot);
        self.ready.push_back(slot, priority);
        let chosen = next();
        if priority < rank::priority(chosen) {
            self.displace(chosen, slot);
        }
    }

    #[inline(never)]
    pub(crate) fn wake_in_order(&mut self, mut slots: SlotSet) {
        while let Some(slot) = rank::first(slots) {
            slots.remove(slot);
            self.wake(slot);
        }
    }

    /// Wakes the sleepers that are due at the tick `now`.
    #[inline(never)]
    pub(crate) fn advance(&mut self, now: u32) {
        let due = self.sleeping.advance(now);
        if !due.is_empty() {
            self.wake_in_order(due);
        }
    }

    /// Stops the current task, from when the lock is released until something wakes it.
    #[inline(always)]
    pub(crate) fn block(&mut self) {
        self.stop(State::Blocked);
    }

    /// As [`Self::block`], but no longer than until the tick `deadline`.
    pub(crate) fn block_until(&mut self, deadline: u32) {
        if self.sleeping.insert(current(), deadline) {
            rank::draw_ticket(current());
            self.stop(State::Sleeping);
        }
    }

    /// Puts the current task behind its equals.
    pub(crate) fn give_way(&mut self) {
        self.ready.step_back(current(), rank::priority(current()));
        set_next(self.ready.first());
    }

    /// Ends the current task. No other runs, and so none reuses the slot, before the switch.
    pub(crate) fn end(&mut self) {
        self.taken.remove(current());
        self.stop(State::Ended);
    }

    /// Stops the current task for ever, and wakes the tasks that wait for its mutexes.
    pub(crate) fn abandon(&mut self) {
        self.stop(State::Abandoned);
        self.wake_in_order(self.claims[current()].lenders);
    }

    pub(crate) fn is_abandoned(&self, slot: Slot) -> bool {
        self.states[slot] == State::Abandoned
    }

    /// The current task's own priority, without what it has inherited.
    pub(crate) fn base_priority(&self) -> u8 {
        self.claims[current()].base
    }

    pub(crate) fn set_base_priority(&mut self, priority: u8) {
        self.claims[current()].base = priority;
        self.update_priority(current());
    }

    /// A bit for each level at which the current task holds a ceiling mutex.
    pub(crate) fn ceilings(&self) -> u32 {
        self.claims[current()].ceilings
    }

    pub(crate) fn set_ceilings(&mut self, levels: u32) {
        self.claims[current()].ceilings = levels;
        self.update_priority(current());
    }

    /// Makes `lenders` lend their priority to `borrower`, instead of to whoever has it now.
    #[inline(never)]
    pub(crate) fn lend(&mut self, lenders: SlotSet, borrower: Option<Slot>) {
        let mut changed = SlotSet::EMPTY;
        for lender in lenders.iter() {
            if let Some(previous) = mem::replace(&mut self.claims[lender].borrower, borrower) {
                self.claims[previous].lenders.remove(lender);
                changed.insert(previous);
            }
            if let Some(borrower) = borrower {
                self.claims[borrower].lenders.insert(lender);
                changed.insert(borrower);
            }
        }
        changed.iter().for_each(|slot| self.update_priority(slot));
    }

    /// Works out a task's priority again, and passes a change down the chain of tasks that it
    /// waits for. The count ends the walk if the application has deadlocked in a circle.
    #[inline(never)]
    fn update_priority(&mut self, mut slot: Slot) {
        for _ in 0..MAX_TASK_NUMBER {
            let (old, new) = (rank::priority(slot), self.claims[slot].priority());
            if old == new {
                break;
            }
            rank::set_priority(slot, new);
            if self.states[slot] == State::Ready {
                self.ready.remove(slot, old);
                if slot == current() {
                    self.ready.push_front(slot, new);
                } else {
                    self.ready.push_back(slot, new);
                }
            }
            match self.claims[slot].borrower {
                Some(borrower) => slot = borrower,
                None => break,
            }
        }
        self.choose();
    }

    #[inline]
    fn stop(&mut self, state: State) {
        let slot = current();
        self.states[slot] = state;
        self.ready.remove(slot, rank::priority(slot));
        set_next(self.ready.first());
    }

    fn choose(&mut self) {
        let (chosen, first) = (next(), self.ready.first());
        if first != chosen {
            self.displace(chosen, first);
        }
    }

    /// Gives the CPU to `urgent` rather than to the task that was `chosen` for it.
    #[inline(always)]
    fn displace(&mut self, chosen: Slot, urgent: Slot) {
        if !ALLOW_TASK_PREEMPTION && chosen == current() && chosen != Slot::IDLE {
            return;
        }
        // A preempted task queues behind its equals, unless it holds a ceiling mutex: they may
        // want that mutex, and must not start before it is free.
        if self.ready.has_equals(chosen) && chosen == current() && self.claims[chosen].ceilings == 0
        {
            self.ready.step_back(chosen, rank::priority(chosen));
        }
        set_next(urgent);
    }
}
