//! Panics that cannot be unwound.

use hopter::debug::get_free_heap_size;
use hopter::sync::{Mutex, SpinSchedSafe};
use hopter::task;
use hopter_test_firmware::*;

use crate::OnDrop;

static STARTS: Counter = Counter::new();

fn panic_twice() {
    STARTS.increment();
    allow_panic("panic in a destructor");
    let _bomb = OnDrop(fail);
    fail();
}

cases! {
    fn a_panic_during_unwinding_abandons_the_task_and_frees_its_mutexes() {
        static WANTED: Mutex<char> = Mutex::new('!');
        static UNWANTED: Mutex<()> = Mutex::new(());
        spawn(9, || {
            let mut held = (WANTED.lock(), UNWANTED.lock(), Traced('!'));
            *held.0 = 'a';
            spawn(5, || trace(*WANTED.lock()));
            spawn(4, || trace(*WANTED.lock()));
            panic_twice();
        });
        expect("aa");
        assert!(WANTED.is_poisoned() && UNWANTED.try_lock().is_some() && UNWANTED.is_poisoned());
    }

    fn a_task_that_always_panics_twice_leaks_two_stacks_at_most() {
        let free = get_free_heap_size();
        task(5, panic_twice).spawn_restartable().unwrap();
        spawn(14, || trace('a'));
        sleep(50);
        expect("a");
        assert_eq!(STARTS.get(), 2);
        assert!(free - get_free_heap_size() < 3000);
    }

    fn an_abandoned_breathing_task_returns_its_permit() {
        for _ in 0..5 {
            let builder = task::build_breathing().set_stack_limit(576).set_init(|| ()).set_wait(|()| ());
            builder.set_work(|(), ()| panic_twice()).spawn().unwrap();
        }
        sleep(20);
        assert_eq!(STARTS.get(), 5);
    }

    fn a_panic_does_not_pass_a_c_function() {
        #[inline(never)]
        extern "C" fn callback() {
            let _value = Traced('a');
            fail();
        }
        allow_panic("cannot unwind");
        spawn(5, || drop((Traced('!'), callback())));
        expect("a");
    }

    fn a_panic_does_not_pass_code_without_tables() {
        #[allow(unsafe_code)]
        #[unsafe(naked)]
        extern "C-unwind" fn untabled(_: extern "C-unwind" fn()) {
            core::arch::naked_asm!("push {{r7, lr}}", "blx r0", "pop {{r7, pc}}")
        }
        extern "C-unwind" fn callback() {
            drop((Traced('a'), fail()));
        }
        spawn(5, || drop((Traced('!'), untabled(callback))));
        expect("a");
    }

    fn a_handler_that_panics_twice() -> halts("cannot unwind the handler of interrupt 8") {
        LOW.call(panic_twice);
    }

    fn a_task_that_panics_twice_with_switching_suspended() -> halts("switching left suspended by task 1") {
        let lock = SpinSchedSafe::new(());
        let _guard = lock.lock();
        panic_twice();
    }
}
