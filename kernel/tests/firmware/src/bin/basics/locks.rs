use hopter::sync::{CeilingMutex, Mailbox, Mutex, Spin, SpinSchedSafe};
use hopter::task::get_current_priority as priority;
use hopter_test_firmware::*;

static A: Mutex<()> = Mutex::new(());
static B: Mutex<()> = Mutex::new(());
static X: CeilingMutex<()> = CeilingMutex::new(3, ());
static Y: CeilingMutex<()> = CeilingMutex::new(3, ());

fn trace_priority() {
    trace(char::from_digit(priority().into(), 16).unwrap());
}

cases! {
    fn a_mutex_admits_one_holder() {
        let mutex = Mutex::new(1);
        let mut guard = mutex.try_lock().unwrap();
        *guard += 1;
        assert!(mutex.try_lock().is_none());
        core::mem::forget(guard);
        #[allow(unsafe_code)]
        // SAFETY: the guard is gone.
        unsafe { mutex.force_unlock() };
        *mutex.lock() += 1;
        assert!(!mutex.is_poisoned());
        assert_eq!(mutex.into_inner(), 3);
    }

    fn an_owner_inherits_until_it_unlocks() {
        spawn(9, || {
            let guard = A.lock();
            spawn(2, || {
                spawn(5, || trace('m'));
                drop(A.lock());
                trace('h');
            });
            trace_priority();
            drop(guard);
            trace_priority();
        });
        expect("2hm9");
    }

    fn inheritance_passes_along_a_chain() {
        spawn(9, || {
            let guard = A.lock();
            spawn(7, || {
                let _b = B.lock();
                drop(A.lock());
                trace_priority();
            });
            trace_priority();
            spawn(2, || {
                drop(B.lock());
                trace('h');
            });
            trace_priority();
            drop(guard);
            trace_priority();
        });
        expect("722h9");
    }

    fn unlocking_one_mutex_keeps_what_another_lends() {
        spawn(9, || {
            let (a, b) = (A.lock(), B.lock());
            spawn(5, || drop(A.lock()));
            spawn(2, || drop(B.lock()));
            trace_priority();
            drop(b);
            trace_priority();
            drop(a);
            trace_priority();
        });
        expect("259");
    }

    fn a_task_that_locks_before_the_woken_one_inherits_from_the_others() {
        let guard = A.lock();
        spawn(4, || drop((A.lock(), Traced('a'))));
        spawn(5, || drop((A.lock(), Traced('b'))));
        expect("");
        drop(guard);
        let guard = A.lock();
        hopter::task::change_current_priority(9).unwrap();
        trace_priority();
        drop(guard);
        trace_priority();
        assert_trace("4ab9");
    }

    fn a_deadlock_stops_only_its_own_tasks() {
        fn cross(first: &Mutex<()>, second: &Mutex<()>) {
            let _first = first.lock();
            sleep(1);
            drop((second.lock(), Traced('!')));
        }
        spawn(5, || cross(&A, &B));
        spawn(6, || cross(&B, &A));
        expect("");
        spawn(2, || drop((A.lock(), Traced('!'))));
        spawn(9, || trace('a'));
        expect("a");
    }

    fn a_handler_can_take_a_free_mutex() {
        let guard = A.lock();
        spawn(4, || drop((A.lock(), Traced('a'))));
        spawn(5, || drop((A.lock(), Traced('b'))));
        expect("");
        LOW.call(|| assert!(A.try_lock().is_none()));
        drop(guard);
        LOW.call(|| drop((A.lock(), B.lock(), X.lock(), Traced('i'))));
        expect("iab");
    }

    fn ceilings_can_be_released_in_any_order() {
        static LOWER: CeilingMutex<()> = CeilingMutex::new(6, ());
        spawn(9, || {
            let (lower, x, y) = (LOWER.lock(), X.lock(), Y.try_lock().unwrap());
            assert!(X.try_lock().is_none());
            for guard in [x, y, lower] {
                trace_priority();
                drop(guard);
            }
            trace_priority();
        });
        expect("3369");
    }

    fn ceiling_mutexes_taken_in_opposite_orders_do_not_deadlock() {
        spawn(9, || {
            let x = X.lock();
            spawn(3, || drop((Y.lock(), X.lock(), Traced('b'))));
            // Being preempted must not put the holder behind the other user.
            spawn(1, || trace('u'));
            let y = Y.lock();
            trace('a');
            drop((x, y));
            trace('c');
        });
        expect("uabc");
    }

    fn a_task_waits_for_one_ceiling_section_at_most() {
        static GO: Mailbox = Mailbox::new();
        spawn(3, || {
            GO.wait();
            drop((X.lock(), Y.lock(), Traced('h')));
        });
        spawn(9, || {
            let _x = X.lock();
            // With inheritance alone, this task would take Y, and the urgent one wait for both.
            spawn(6, || drop((Traced('m'), Y.lock())));
            GO.notify_allow_isr();
            trace('l');
        });
        expect("lhm");
    }

    fn a_ceiling_mutex_excludes_even_if_its_holder_sleeps() {
        spawn(9, || {
            let _x = X.lock();
            spawn(5, || drop((X.lock(), Traced('b'))));
            sleep(2);
            trace('a');
        });
        expect("ab");
    }

    fn a_spin_lock_lets_a_less_urgent_holder_finish() {
        static SPIN: Spin<char> = Spin::new('!');
        spawn(9, || {
            let mut guard = SPIN.lock();
            spawn(2, || trace(*SPIN.lock()));
            assert!(SPIN.try_lock().is_none());
            *guard = 'a';
        });
        expect("a");
        let mut owned = Spin::new(1);
        *owned.get_mut() += 1;
        assert_eq!(owned.into_inner(), 2);
    }

    fn a_sched_safe_lock_holds_back_tasks_but_not_handlers() {
        spawn(9, || {
            let (outer, inner) = (SpinSchedSafe::new(()), SpinSchedSafe::new(()));
            let guards = (outer.lock(), inner.lock());
            spawn(2, || trace('c'));
            LOW.call(|| trace('a'));
            drop(guards.0);
            trace('b');
            drop(guards.1);
            trace('d');
        });
        expect("abcd");
    }
}
