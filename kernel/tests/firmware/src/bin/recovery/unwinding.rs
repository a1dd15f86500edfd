use alloc::boxed::Box;
use alloc::vec;
use core::hint::black_box;

use hopter::sync::{CeilingMutex, CondVar, Mutex, SpinSchedIrqSafe};
use hopter::task::get_current_priority;
use hopter::unwind::{unw_catch::catch_unwind, unwind::is_unwinding};
use hopter_test_firmware::*;

use crate::OnDrop;

static MUTEX: Mutex<u8> = Mutex::new(0);

#[inline(never)]
fn descend(letters: &str) {
    match letters.chars().next() {
        Some(letter) => {
            let _value = Traced(letter);
            descend(&letters[1..]);
        }
        None => fail(),
    }
}

cases! {
    fn a_panic_drops_every_live_value_from_the_inside_out() {
        let captured = Traced('f');
        let entry = move || {
            let _captured = captured;
            let _values: vec::Vec<Box<dyn Send>> = vec![Box::new(Traced('d')), Box::new(Traced('e'))];
            drop(Traced('0'));
            black_box(descend as fn(&str))("cba");
            drop(Traced('!'));
        };
        task(5, entry).spawn().unwrap();
        expect("0abcdef");
        assert_eq!(PANICS.get(), 1);
    }

    fn panics_of_the_language_unwind_too() {
        allow_panic("index out of bounds");
        spawn(5, || drop((Traced('a'), [0; 4][black_box(4)])));
        expect("a");
        allow_panic("divide by zero");
        spawn(5, || drop((Traced('b'), black_box(1 / black_box(0)))));
        expect("b");
    }

    fn large_and_overaligned_frames_unwind() {
        #[repr(align(64))]
        struct Aligned(#[allow(dead_code, reason = "only dropped")] Traced);
        #[inline(never)]
        fn aligned() {
            let mut value = Aligned(Traced('a'));
            black_box(&mut value);
            fail();
        }
        #[inline(never)]
        fn large() {
            let mut frame = [0_u8; 4200];
            black_box(&mut frame);
            aligned();
            black_box(&mut frame);
        }
        task(5, || drop((Traced('b'), large()))).set_stack_limit(5000).spawn().unwrap();
        expect("ab");
    }

    fn a_catch_gets_back_its_registers() {
        /// Keeps values in the registers that a call preserves.
        macro_rules! across {
            ($seed:expr, $call:expr) => {{
                let [a, b, c, d, e, f, g, h] = black_box([1_u32, 2, 3, 4, 5, 6, 7, 8]).map(|n| n * $seed);
                let [p, q, r, s, t, u] = black_box([1_f32, 2., 3., 4., 5., 6.]).map(|x| x * $seed as f32);
                $call;
                black_box(([a, b, c, d, e, f, g, h], [p, q, r, s, t, u]))
            }};
        }
        #[inline(never)]
        fn clobber() {
            across!(1000, fail());
        }
        let kept = across!(black_box(2), assert_eq!(catch_unwind(clobber), Err(())));
        assert_eq!(kept, ([2, 4, 6, 8, 10, 12, 14, 16], [2., 4., 6., 8., 10., 12.]));
    }

    fn a_caught_panic_neither_demotes_nor_restarts() {
        let entry = || {
            assert_eq!(catch_unwind(|| 7), Ok(7));
            assert_eq!(catch_unwind(|| descend("a")), Err(()));
            assert_eq!((get_current_priority(), is_unwinding()), (5, false));
            trace('b');
        };
        task(5, entry).spawn_restartable().unwrap();
        expect("ab");
    }

    fn a_drop_can_catch_a_second_panic() {
        spawn(5, || {
            let _outer = Traced('c');
            let _catcher = OnDrop(|| {
                assert_eq!(catch_unwind(|| descend("a")), Err(()));
                assert!(is_unwinding());
                trace('b');
            });
            fail();
        });
        expect("abc");
    }

    fn a_task_unwinds_at_low_priority_and_can_be_preempted() {
        spawn(2, || {
            let _value = OnDrop(|| {
                assert_eq!((get_current_priority(), is_unwinding()), (13, true));
                trace('b');
                spawn(3, || trace(if is_unwinding() { '!' } else { 'c' }));
                LOW.call(|| trace(if is_unwinding() { '!' } else { 'd' }));
                sleep(1);
                trace('f');
            });
            fail();
        });
        spawn(12, || trace('a'));
        spawn(14, || trace('e'));
        expect("abcdef");
    }

    fn a_panic_releases_every_lock_and_poisons_the_mutexes() {
        static CEILING: CeilingMutex<()> = CeilingMutex::new(4, ());
        static SPIN: SpinSchedIrqSafe<(), LowIrq> = SpinSchedIrqSafe::new(());
        spawn(5, || {
            let mut guards = (MUTEX.lock(), CEILING.lock(), SPIN.lock());
            *guards.0 = 1;
            LOW.attach(|| ());
            fail();
        });
        expect("");
        assert!(MUTEX.is_poisoned() && CEILING.is_poisoned());
        assert_eq!(*MUTEX.lock(), 1);
        assert!(MUTEX.is_poisoned() && SPIN.try_lock().is_some());
        spawn(5, || drop((CEILING.lock(), Traced('a'))));
        expect("a");
    }

    fn an_unwinding_owner_inherits_and_poisons_nobody_elses_mutex() {
        static OTHER: Mutex<()> = Mutex::new(());
        spawn(5, || {
            let _held = (Traced('a'), MUTEX.lock());
            spawn(6, || drop((OTHER.lock(), MUTEX.lock(), Traced('b'))));
            spawn(7, || drop((OTHER.lock(), Traced('c'))));
            fail();
        });
        expect("abc");
        assert!(!OTHER.is_poisoned());
    }

    fn a_panic_in_a_condition_passes_the_notification_on() {
        static CONDVAR: CondVar = CondVar::new();
        spawn(4, || drop(CONDVAR.wait_until(MUTEX.lock(), |value| **value == 1 && broken())));
        spawn(5, || drop((CONDVAR.wait_until(MUTEX.lock(), |value| **value == 1), Traced('a'))));
        fn broken() -> bool {
            fail();
            true
        }
        expect("");
        *MUTEX.lock() = 1;
        CONDVAR.notify_one_allow_isr();
        expect("a");
    }

    fn a_panic_in_a_critical_section_leaves_interrupts_on() {
        spawn(5, || cortex_m::interrupt::free(|_| descend("a")));
        expect("a");
        LOW.call(|| cortex_m::interrupt::free(|_| descend("b")));
        expect("b");
    }

    fn a_panic_in_a_handler_stays_there() {
        for _ in 0..2 {
            LOW.call(|| drop((MUTEX.lock(), descend("ba"))));
            assert_trace("ab");
        }
        assert!(!is_unwinding() && MUTEX.is_poisoned() && MUTEX.try_lock().is_some());
        assert_eq!(get_current_priority(), 0);
    }

    fn a_task_and_two_handlers_can_unwind_at_once() {
        spawn(5, || {
            let _values = (
                OnDrop(|| {
                    LOW.call(|| {
                        let _values = (OnDrop(|| HIGH.call(|| descend("a"))), Traced('b'));
                        fail();
                    })
                }),
                Traced('c'),
            );
            fail();
        });
        expect("abc");
        assert_eq!(PANICS.get(), 3);
    }

    fn a_panic_in_the_hook_unwinds_like_any_other() {
        spawn(5, || {
            let _value = Traced('a');
            panic!("break the hook");
        });
        expect("a");
        assert_eq!(PANICS.get(), 1);
    }
}
