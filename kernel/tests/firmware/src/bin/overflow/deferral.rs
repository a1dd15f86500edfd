use alloc::boxed::Box;
use core::hint::black_box;
use core::sync::atomic::Ordering::Relaxed;

use hopter::debug::semihosting::dbg_println;
use hopter::task::defer_overflow;
use hopter_test_firmware::*;

use crate::{LEVELS, descend, limited, overflow};

#[cfg(feature = "panics-in-outsider")]
hopter::task::overflow_panics_in!(outsider);

/// Its drop overflows, and then notes an event.
struct Deep(char);

impl Drop for Deep {
    fn drop(&mut self) {
        overflow();
        trace(self.0);
    }
}

#[inline(never)]
extern "C" fn cannot_unwind() {
    overflow();
    trace('c');
}

/// A recursion that has nothing but its own entry to panic in.
#[inline(never)]
fn hand_down(value: Traced) {
    LEVELS.increment();
    if black_box(&value).0 != '-' {
        hand_down(value);
    }
    black_box(());
}

/// The same, where each level calls a function that is given nothing.
#[inline(never)]
fn hand_down_and_call(value: Traced) {
    count();
    if black_box(&value).0 != '-' {
        hand_down_and_call(value);
    }
    black_box(());
}

#[inline(never)]
fn count() {
    black_box(LEVELS.increment());
}

fn ends_with(events: &str) {
    sleep(30);
    assert_trace(events);
    assert_eq!(PANICS.get(), 1);
}

cases! {
    fn a_drop_finishes_and_the_next_guard_panics() {
        limited(|| {
            let _local = Traced('b');
            drop(Deep('a'));
            descend(1);
            trace('x');
        }).spawn().unwrap();
        ends_with("ab");
    }

    fn so_does_printing() {
        limited(|| {
            let deep: Box<dyn Send> = Box::new((Deep('a'), Deep('b')));
            drop(black_box(deep));
            dbg_println!("too late");
        }).spawn().unwrap();
        ends_with("ab");
    }

    fn so_does_a_deeper_call_of_what_the_drop_has_called() {
        struct Sleeper;
        impl Drop for Sleeper {
            fn drop(&mut self) {
                overflow();
                sleep(1);
                trace('a');
            }
        }
        #[inline(never)]
        fn sleep_deeper() {
            let mut frame = [0_u8; 96];
            black_box(&mut frame);
            sleep(1);
            trace('x');
        }
        limited(|| {
            drop(Sleeper);
            sleep_deeper();
        }).spawn().unwrap();
        ends_with("a");
    }

    fn so_does_sleeping() {
        limited(|| {
            drop(Deep('a'));
            sleep(1);
            trace('x');
        }).spawn().unwrap();
        ends_with("a");
    }

    fn so_does_waiting() {
        static NEVER: hopter::sync::Mailbox = hopter::sync::Mailbox::new();
        limited(|| {
            drop(Deep('a'));
            NEVER.wait();
        }).spawn().unwrap();
        ends_with("a");
    }

    fn so_does_the_end_of_the_task_which_restarts() {
        static STARTS: Counter = Counter::new();
        let entry = || match STARTS.increment() % 2 {
            0 => drop(Deep('a')),
            _ => trace('b'),
        };
        limited(entry).spawn_restartable().unwrap();
        ends_with("ab");
        PANICS.set(0);
        limited(entry).spawn_restartable_no_concur().unwrap();
        ends_with("ab");
    }

    fn a_landing_pad_ignores_the_limit() {
        limited(|| {
            let _deep = Deep('a');
            fail();
        }).spawn().unwrap();
        ends_with("a");
    }

    fn a_frame_that_cannot_unwind_finishes() {
        limited(|| {
            let _local = Traced('d');
            cannot_unwind();
        }).spawn().unwrap();
        ends_with("cd");
    }

    fn a_dependency_finishes_unless_it_is_opted_in() {
        limited(|| {
            let _local = Traced('a');
            outsider::take_a_kibibyte();
            sleep(1);
            trace('x');
        }).spawn().unwrap();
        ends_with("a");
        assert_ne!(outsider::HAS_RUN.load(Relaxed), cfg!(feature = "panics-in-outsider"));
    }

    fn a_section_finishes_and_its_result_is_dropped() {
        limited(|| {
            let _result = defer_overflow(|| {
                overflow();
                trace('a');
                Traced('b')
            });
            trace('x');
        }).spawn().unwrap();
        ends_with("ab");
    }

    fn arguments_leak_if_there_is_no_better_place_to_panic() {
        limited(|| hand_down(black_box(Traced('x')))).spawn().unwrap();
        ends_with("");
    }

    fn arguments_are_dropped_if_there_is() {
        limited(|| hand_down_and_call(black_box(Traced('a')))).spawn().unwrap();
        ends_with("a");
    }
}
