use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;

use hopter::config::{MAX_TASK_NUMBER, RESTART_BURST};
use hopter::debug::get_free_heap_size;
use hopter::sync::{Mailbox, Mutex};
use hopter::task::{self, get_current_id, get_current_priority};
use hopter::time::get_tick;
use hopter_support::timer::TIMER0;
use hopter_test_firmware::*;

use crate::OnDrop;

static STARTS: Counter = Counter::new();
static DONE: Mailbox = Mailbox::new();

/// Notes `s` as it starts and `d` as it ends, and fails the first time.
fn fails_once() {
    trace('s');
    let _value = Traced('d');
    if STARTS.increment() == 0 {
        fail();
    }
}

/// Takes all the heap that there is.
fn exhaust_heap() -> Vec<Vec<u8>> {
    let mut blocks = Vec::with_capacity(100);
    for size in (0..22).rev() {
        loop {
            let mut block = Vec::new();
            if block.try_reserve_exact(1 << size).is_err() {
                break;
            }
            blocks.push(block);
        }
    }
    black_box(blocks)
}

cases! {
    fn the_new_instance_runs_before_the_old_one_unwinds() {
        task(5, fails_once).spawn_restartable().unwrap();
        spawn(9, || trace('-'));
        expect("ssd-d");
    }

    fn a_restart_in_place_unwinds_first_and_keeps_its_priority() {
        task(5, fails_once).spawn_restartable_no_concur().unwrap();
        spawn(9, || trace('-'));
        expect("sdsd-");
    }

    fn without_a_free_slot_the_restart_is_in_place() {
        for _ in 3..MAX_TASK_NUMBER {
            task(9, || ()).spawn().unwrap();
        }
        task(5, fails_once).spawn_restartable().unwrap();
        expect("sdsd");
    }

    fn without_memory_the_restart_is_in_place() {
        task(5, fails_once).spawn_restartable().unwrap();
        let _all = exhaust_heap();
        expect("sdsd");
    }

    fn while_a_predecessor_unwinds_the_restart_is_in_place() {
        let entry = || {
            let instance = STARTS.increment();
            let _value = Traced(char::from_digit(instance, 10).unwrap());
            if instance < 3 {
                fail();
            }
        };
        task(5, entry).spawn_restartable().unwrap();
        expect("1230");
    }

    fn an_instance_gets_a_clone_and_the_same_identity() {
        let mut calls = 0;
        let captured = Traced('c');
        let entry = move || {
            let _own_clone = &captured;
            calls += 1;
            let instance = STARTS.increment();
            assert_eq!((calls, get_current_id(), get_current_priority()), (1, 42, 5 + instance as u8));
            task::change_current_priority(6).unwrap();
            if instance == 0 {
                fail();
            }
        };
        let free = get_free_heap_size();
        task(5, entry).set_id(42).spawn_restartable().unwrap();
        // Two clones, and the original.
        expect("ccc");
        assert_eq!((STARTS.get(), get_free_heap_size()), (2, free));
    }

    fn a_breathing_task_restarts_from_init_and_returns_its_permit() {
        let builder = || {
            task::build_breathing().set_stack_limit(576).set_init(|| trace('i')).set_wait(|()| ()).set_work(|(), ()| {
                if STARTS.increment() % 5 < 4 { fail() } else { sleep(1000) }
            })
        };
        builder().spawn_restartable().unwrap();
        expect("iiiii");
        builder().spawn_restartable_no_concur().unwrap();
        expect("iiiii");
    }

    fn an_empty_heap_panics_the_task_that_allocates() {
        allow_panic("out of heap memory");
        let free = get_free_heap_size();
        let entry = || {
            if STARTS.increment() == 0 {
                let _all = exhaust_heap();
                black_box(Box::new([0_u8; 64]));
                trace('!');
            }
            trace(*black_box(Box::new('a')));
        };
        task(5, entry).spawn_restartable().unwrap();
        sleep(10);
        expect("a");
        assert_eq!((PANICS.get(), get_free_heap_size()), (1, free));
    }

    fn a_task_that_always_panics_starves_nobody() {
        static PROGRESS: Counter = Counter::new();
        spawn(14, || loop {
            PROGRESS.increment();
        });
        sleep(100);
        let undisturbed = PROGRESS.get();
        let entry = || {
            if STARTS.increment() == RESTART_BURST.into() {
                PROGRESS.set(0);
                DONE.notify_allow_isr();
            }
            work(3);
            fail();
        };
        task(1, entry).spawn_restartable().unwrap();
        DONE.wait();
        sleep(100);
        assert!(PROGRESS.get() > undisturbed * 2 / 5);
        assert!(STARTS.get() > u32::from(RESTART_BURST) + 10);
    }

    fn a_task_that_fails_seldom_always_restarts_at_once() {
        static FAILED_AT: Counter = Counter::new();
        let entry = || {
            assert!(get_tick() - FAILED_AT.get() <= 1);
            STARTS.increment();
            sleep(100);
            FAILED_AT.set(get_tick());
            fail();
        };
        task(1, entry).spawn_restartable().unwrap();
        sleep(3050);
        assert_eq!(STARTS.get(), 31);
    }

    fn ten_thousand_restarts_leak_nothing() {
        const RESTARTS: u32 = 10_000;
        static MADE: Counter = Counter::new();
        static DROPPED: Counter = Counter::new();
        static SHARED: Mutex<u32> = Mutex::new(0);
        const ALIVE: u32 = 0xA11FE;

        struct Value(Box<u32>);
        impl Value {
            fn new() -> Self {
                MADE.increment();
                Self(Box::new(ALIVE))
            }
        }
        impl Clone for Value {
            fn clone(&self) -> Self {
                Self::new()
            }
        }
        impl Drop for Value {
            fn drop(&mut self) {
                assert_eq!(core::mem::take(black_box(&mut *self.0)), ALIVE, "dropped twice");
                DROPPED.increment();
            }
        }
        #[inline(never)]
        fn nest(depth: u32) {
            let _values = black_box(alloc::vec![Value::new(); 2]);
            if depth == 0 { drop((SHARED.lock(), fail())) } else { nest(depth - 1) }
        }

        // Interrupts that panic too fall all over the unwinder.
        LOW.attach(|| drop((OnDrop(|| TIMER0.acknowledge()), fail())));
        TIMER0.start(50_021);
        let free = get_free_heap_size();
        for concurrent in [true, false] {
            STARTS.set(0);
            let captured = Value::new();
            let builder = task(5, move || {
                let _captured = captured;
                match STARTS.increment() {
                    RESTARTS => DONE.notify_allow_isr(),
                    instance => nest(instance % 4),
                }
            });
            if concurrent { builder.spawn_restartable() } else { builder.spawn_restartable_no_concur() }.unwrap();
            DONE.wait();
            sleep(20);
            assert_eq!((DROPPED.get(), get_free_heap_size()), (MADE.get(), free));
        }
        assert!(PANICS.get() > 2 * RESTARTS && MADE.get() > 12 * RESTARTS);
    }
}
