use cortex_m::peripheral::NVIC;
use hopter::board::Interrupt;
use hopter::config::{IRQ_MIN_PRIORITY, SYSTICK_FREQUENCY_HZ};
use hopter::interrupt::mask::MaskableIrq;
use hopter::interrupt::owned::{self, TooManyOwnedInterrupts};
use hopter::sync::{Mailbox, MutexIrqSafe, SpinIrqSafe, SpinSchedIrqSafe};
use hopter::task;
use hopter_support::timer::TIMER1;
use hopter_test_firmware::*;

static MAILBOX: Mailbox = Mailbox::new();

fn attach_both() {
    LOW.attach(|| trace('l'));
    HIGH.attach(|| trace('h'));
}

fn own_low_and_wait() {
    owned::own(LOW.interrupt).unwrap();
    MAILBOX.wait();
}

cases! {
    fn a_woken_task_runs_when_the_outermost_handler_returns() {
        spawn(2, || drop((MAILBOX.wait(), Traced('c'))));
        spawn(5, || {
            LOW.call(|| {
                HIGH.call(|| drop((MAILBOX.notify_allow_isr(), Traced('a'))));
                trace('b');
            });
            trace('d');
        });
        expect("abcd");
    }

    fn the_switch_waits_for_the_least_urgent_handler() {
        spawn(2, || drop((MAILBOX.wait(), Traced('b'))));
        LOW.attach(|| drop((MAILBOX.notify_allow_isr(), Traced('a'))));
        hopter_support::enable(LOW.interrupt, u8::MAX);
        spawn(5, || LOW.raise());
        expect("ab");
    }

    fn masks_nest_and_end_in_any_order() {
        attach_both();
        let (first, second) = (LowIrq::mask(), <(HighIrq, LowIrq)>::mask());
        LOW.raise();
        HIGH.raise();
        drop(first);
        assert_trace("");
        let third = LowIrq::mask();
        drop(second);
        assert_trace("h");
        drop(third);
        assert_trace("l");
    }

    fn unmasking_does_not_enable_what_was_disabled() {
        drop(LowIrq::mask());
        assert!(!NVIC::is_enabled(LOW.interrupt));
    }

    fn irq_safe_locks_mask_their_own_interrupt_only() {
        fn check<Guard>(guard: Guard) {
            LOW.raise();
            HIGH.raise();
            trace('-');
            drop(guard);
            assert_trace("h-l");
        }
        attach_both();
        check(MutexIrqSafe::<(), LowIrq>::new(()).lock());
        check(SpinIrqSafe::<(), LowIrq>::new(()).lock());
        check(SpinSchedIrqSafe::<(), LowIrq>::new(()).try_lock().unwrap());
    }

    #[cfg(target_has_atomic = "32")]
    fn masking_everything_also_suspends_switching() {
        use hopter::interrupt::mask::AllIrqExceptSvc;
        attach_both();
        task::change_current_priority(5).unwrap();
        let (outer, inner) = (AllIrqExceptSvc::mask(), AllIrqExceptSvc::mask());
        spawn(1, || trace('t'));
        LOW.raise();
        HIGH.raise();
        drop(outer);
        assert_trace("");
        drop(inner);
        assert_trace("hlt");
    }

    fn an_owned_interrupt_waits_for_more_urgent_tasks_only() {
        attach_both();
        spawn(5, own_low_and_wait);
        expect("");
        for (priority, events) in [(4, "h-l"), (5, "lh-"), (6, "lh-")] {
            spawn(priority, || {
                LOW.raise();
                HIGH.raise();
                trace('-');
            });
            expect(events);
        }
    }

    fn ownership_ends_with_the_owner_or_on_request() {
        attach_both();
        for end in [|| MAILBOX.notify_allow_isr(), || owned::disown(LOW.interrupt)] {
            spawn(5, own_low_and_wait);
            expect("");
            end();
            expect("");
            LOW.raise();
            assert_trace("l");
        }
    }

    fn an_owned_interrupt_stays_masked_while_a_lock_masks_it() {
        attach_both();
        spawn(5, own_low_and_wait);
        expect("");
        let held = LowIrq::mask();
        LOW.raise();
        expect("");
        drop(held);
        assert_trace("");
        expect("l");
    }

    fn only_so_many_interrupts_can_be_owned() {
        #[cfg(target_has_atomic = "32")]
        let spare = [Interrupt::GPIO0, Interrupt::GPIO1, Interrupt::GPIO2];
        #[cfg(not(target_has_atomic = "32"))]
        let spare = [Interrupt::SWI0, Interrupt::SWI1, Interrupt::SWI2];
        for interrupt in spare.into_iter().chain([LOW.interrupt, LOW.interrupt]) {
            owned::own(interrupt).unwrap();
        }
        assert_eq!(owned::own(HIGH.interrupt), Err(TooManyOwnedInterrupts));
    }

    fn an_endless_flood_of_an_owned_interrupt_delays_no_urgent_task() {
        static FLOOD: Counter = Counter::new();
        LOW.attach(|| {
            FLOOD.increment();
            NVIC::pend(LOW.interrupt);
        });
        hopter_support::enable(LOW.interrupt, IRQ_MIN_PRIORITY);
        HIGH.attach(|| {
            TIMER1.stop();
            TIMER1.acknowledge();
            MAILBOX.notify_allow_isr();
        });
        spawn(5, || {
            owned::own(LOW.interrupt).unwrap();
            LOW.raise();
        });
        // The wake-up falls on every instruction of the way into the flood.
        for delay in (50..3000).chain([SYSTICK_FREQUENCY_HZ / 100]) {
            TIMER1.start(delay);
            MAILBOX.wait();
            let served = FLOOD.get();
            task::yield_current();
            assert_eq!(FLOOD.get(), served);
        }
        assert!(FLOOD.get() > 1000);
    }
}
