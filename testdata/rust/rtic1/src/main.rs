//! A motor controller on RTIC 1. Each level is preempted at its deepest point.

#![no_std]
#![no_main]

use core::ffi::CStr;

harness::fail_on_panic!();

// The parser in RTIC 1 is older than C string literals.
const RECEIVE: &CStr = c"receive";
const PLAN_MOVE: &CStr = c"plan_move";
const COMMUTATE: &CStr = c"commutate";
const OVERCURRENT: &CStr = c"overcurrent";

//@ system finite
//@ task plan_move finite priority=1
//@ task receive finite priority=1
//@ task commutate finite priority=2
//@ task overcurrent finite priority=3
#[rtic::app(device = harness::device, peripherals = false, dispatchers = [SWI0])]
mod app {
    use harness::{
        burn,
        device::{Interrupt, raise},
        holding,
        tasks::{measured, start_nesting, when_nesting},
    };

    #[shared]
    struct Shared {
        target: i32,
    }

    #[local]
    struct Local {}

    #[init]
    fn init(_: init::Context) -> (Shared, Local, init::Monotonics) {
        (Shared { target: 0 }, Local {}, init::Monotonics())
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        for interrupt in [Interrupt::UART, Interrupt::TIMER, Interrupt::ADC] {
            raise(interrupt);
        }
        start_nesting();
        holding::<120, _>(|| raise(Interrupt::UART));
        harness::finish()
    }

    #[task(binds = UART, priority = 1)]
    fn receive(_: receive::Context) {
        measured(crate::RECEIVE, burn::<260>);
        _ = plan_move::spawn(core::hint::black_box(4000));
    }

    #[task(priority = 1, capacity = 2, shared = [target])]
    fn plan_move(mut context: plan_move::Context, steps: i32) {
        context.shared.target.lock(|target| *target = steps);
        measured(crate::PLAN_MOVE, || {
            holding::<640, _>(|| when_nesting(|| raise(Interrupt::TIMER)))
        });
    }

    #[task(binds = TIMER, priority = 2, shared = [target], local = [position: i32 = 0])]
    fn commutate(mut context: commutate::Context) {
        *context.local.position += context.shared.target.lock(|target| target.signum());
        measured(crate::COMMUTATE, || {
            holding::<200, _>(|| when_nesting(|| raise(Interrupt::ADC)))
        });
    }

    #[task(binds = ADC, priority = 3)]
    fn overcurrent(_: overcurrent::Context) {
        measured(crate::OVERCURRENT, burn::<88>);
    }
}
