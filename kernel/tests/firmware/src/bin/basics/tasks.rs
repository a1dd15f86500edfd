use hopter::config::*;
use hopter::sync::{Mailbox, Semaphore};
use hopter::task::{self, TaskBuildError};
use hopter_test_firmware::*;

cases! {
    fn the_most_urgent_task_runs_first_and_equals_in_order() {
        spawn(IDLE_TASK_PRIORITY, || trace('d'));
        spawn(5, || trace('b'));
        spawn(5, || trace('c'));
        spawn(1, || trace('a'));
        expect("abcd");
    }

    fn only_a_strictly_more_urgent_task_preempts() {
        spawn(5, || {
            spawn(5, || trace('d'));
            // No time slice ends meanwhile.
            work(2);
            trace('a');
            spawn(6, || trace('e'));
            trace('b');
            trace('c');
        });
        expect("abcde");
    }

    fn a_preempted_task_queues_behind_its_equals() {
        spawn(5, || {
            spawn(4, || trace('a'));
            trace('c');
        });
        spawn(5, || trace('b'));
        expect("abc");
    }

    fn yielding_goes_round_the_equals_only() {
        fn twice(event: char) {
            trace(event);
            task::yield_current();
            trace(event);
        }
        spawn(5, || twice('a'));
        spawn(5, || twice('b'));
        spawn(5, || twice('c'));
        spawn(6, || twice('z'));
        expect("abcabczz");
    }

    fn changing_priority_yields() {
        spawn(4, || trace('a'));
        spawn(5, || trace('b'));
        spawn(6, || trace('c'));
        task::change_current_priority(5).unwrap();
        assert_trace("ab");
        assert_eq!(task::change_current_priority(15), Err(()));
        assert_eq!(task::get_current_priority(), 5);
        task::change_current_priority(14).unwrap();
        assert_trace("c");
    }

    fn tasks_have_identifiers_and_defaults() {
        assert_eq!((task::get_current_id(), task::get_current_priority()), (1, 0));
        let check = |id, priority| {
            move || {
                assert_eq!((task::get_current_id(), task::get_current_priority()), (id, priority));
                trace('x');
            }
        };
        task::build().set_entry(check(255, 8)).spawn().unwrap();
        task(3, check(42, 3)).set_id(42).spawn().unwrap();
        expect("xx");
    }

    fn the_defaults_are_hopters() {
        assert_eq!((MAX_TASK_NUMBER, BREATHING_CONCURRENCY, TASK_PRIORITY_LEVELS), (16, 3, 16));
        assert_eq!((IDLE_TASK_PRIORITY, UNWIND_PRIORITY, IDLE_TASK_ID), (15, 13, 0));
        let levels = [IRQ_MAX_PRIORITY, IRQ_HIGH_PRIORITY, IRQ_NORMAL_PRIORITY, IRQ_LOW_PRIORITY, IRQ_MIN_PRIORITY, PENDSV_PRIORITY];
        let v7 = cfg!(target_has_atomic = "32");
        assert_eq!(levels, if v7 { [32, 64, 96, 128, 160, 224] } else { [0, 0, 64, 128, 128, 192] });
    }

    fn build_errors_come_in_order() {
        static NEVER: Semaphore = Semaphore::new(1, 0);
        let empty = || task::build::<fn()>().set_priority(16);
        let small = || empty().set_stack_limit(96).set_entry(|| NEVER.down());
        assert_eq!(empty().disable_dynamic_stack().spawn(), Err(TaskBuildError::NoStack));
        assert_eq!(empty().disable_dynamic_stack().set_stack_limit(0).spawn(), Err(TaskBuildError::NoStack));
        assert_eq!(empty().disable_dynamic_stack().set_stack_limit(96).spawn(), Err(TaskBuildError::NoEntry));
        assert_eq!(small().spawn(), Err(TaskBuildError::PriorityNotAllowed));
        // The idle task and the main task have a slot each.
        for _ in 2..MAX_TASK_NUMBER {
            task(15, || ()).spawn().unwrap();
        }
        assert_eq!(small().spawn(), Err(TaskBuildError::NoMoreTask));
        assert_eq!(small().set_priority(1).spawn(), Err(TaskBuildError::NoMoreTask));
    }

    fn a_task_gets_the_stack_that_it_asks_for() {
        let deep_on_stack = || {
            let mut frame = [0_u8; 5000];
            core::hint::black_box(&mut frame);
            sleep(1);
            trace('a');
        };
        task::build().set_entry(deep_on_stack).set_stack_init_size(5200).spawn().unwrap();
        expect("a");
        task::build().set_entry(deep_on_stack).set_stack_limit(5200).disable_dynamic_stack().spawn().unwrap();
        expect("a");
    }

    fn at_most_three_breathing_tasks_work() {
        static WORKING: Counter = Counter::new();
        static MOST: Counter = Counter::new();
        static ITEMS: Semaphore = Semaphore::new(10, 10);
        for _ in 0..5 {
            task::build_breathing()
                .set_stack_limit(576)
                .set_init(|| {
                    trace('i');
                    0
                })
                .set_wait(|rounds| {
                    ITEMS.down();
                    *rounds + 1
                })
                .set_work(|rounds, next| {
                    assert_eq!(*rounds + 1, next);
                    *rounds = next;
                    MOST.set(MOST.get().max(WORKING.increment() + 1));
                    sleep(2);
                    WORKING.set(WORKING.get() - 1);
                    trace('w');
                })
                .spawn()
                .unwrap();
        }
        sleep(20);
        assert_trace("iiiiiwwwwwwwwww");
        assert_eq!(MOST.get(), 3);
    }

    fn a_breathing_task_needs_all_its_parts() {
        let builder = task::build_breathing::<_, _, fn(&mut (), ()), _, _>();
        assert_eq!(builder.set_init(|| ()).set_wait(|_| ()).spawn(), Err(TaskBuildError::NoEntry));
    }

    fn registers_survive_preemption() {
        static DONE: Mailbox = Mailbox::new();
        /// Keeps more values alive than there are registers of either kind.
        #[inline(never)]
        fn churn(seed: u32, rounds: u32) -> (u32, f32) {
            let mut words: [u32; 12] = core::array::from_fn(|i| seed + i as u32);
            let mut floats: [f32; 24] = core::array::from_fn(|i| (seed + i as u32) as f32);
            for _ in 0..rounds {
                macro_rules! mix {
                    ($($i:literal)*) => {$(
                        floats[$i] = floats[$i] * 0.5 + floats[($i + 1) % 24] * 0.5001;
                        words[$i % 12] = words[$i % 12].rotate_left(3) ^ words[($i + 1) % 12];
                    )*};
                }
                mix!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
            }
            (words[0], floats[0])
        }
        let alone = churn(1, core::hint::black_box(2000));
        task(5, move || {
            assert_eq!(churn(1, core::hint::black_box(2000)), alone);
            DONE.notify_allow_isr();
        })
        .spawn()
        .unwrap();
        let mut preemptions = 0;
        while !DONE.wait_until_timeout(1) {
            preemptions += 1;
            core::hint::black_box(churn(preemptions, 1));
        }
        assert!(preemptions > 5);
    }
}
