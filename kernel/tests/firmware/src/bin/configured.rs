//! Cases for a kernel that is built without preemption, with four slots, and with a tick count
//! that wraps after 10 ms.

#![no_std]
#![no_main]

use hopter::debug::{Fault, semihosting::dbg_eprintln};
use hopter::sync::Mailbox;
use hopter::task::{self, TaskBuildError};
use hopter::time::{IntervalBarrier, get_tick};
use hopter_test_firmware::*;

cases! {
    fn sleeps_cross_the_wrap_in_order() {
        spawn(5, || drop((sleep(15), Traced('b'))));
        spawn(5, || drop((sleep(5), Traced('a'))));
        assert_eq!(get_tick(), u32::MAX - 9);
        sleep(20);
        assert_eq!(get_tick(), 10);
        assert_trace("ab");
    }

    fn a_barrier_crosses_the_wrap() {
        let mut barrier = IntervalBarrier::new(5).unwrap();
        for tick in [u32::MAX - 4, 0, 5] {
            barrier.wait();
            assert_eq!(get_tick(), tick);
        }
    }

    fn a_time_out_crosses_the_wrap() {
        assert!(!Mailbox::new().wait_until_timeout(12));
        assert_eq!(get_tick(), 2);
    }

    fn an_urgent_task_waits_for_a_yield() {
        spawn(5, || {
            spawn(1, || trace('b'));
            trace('a');
            task::yield_current();
            work(10);
            trace('c');
        });
        expect("abc");
    }

    fn there_are_four_slots() {
        spawn(5, || ());
        spawn(5, || ());
        assert_eq!(task(5, || ()).spawn(), Err(TaskBuildError::NoMoreTask));
    }

    fn the_application_has_its_own_fault_hook() -> halts("the hook saw HardFault") {
        cortex_m::asm::udf();
    }
}

#[hopter::debug::fault_hook]
fn report(fault: Fault) {
    dbg_eprintln!("the hook saw {:?}", fault);
}

#[task::main]
fn main(_: cortex_m::Peripherals) -> ! {
    run(&[CASES])
}
