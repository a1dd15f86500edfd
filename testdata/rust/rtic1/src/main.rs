//! A motor controller on RTIC 1. Each level is preempted at its deepest point.

#![no_std]
#![no_main]

harness::fail_on_panic!();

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
    };

    #[shared]
    struct Shared {
        target: i32,
    }

    #[local]
    struct Local {}

    #[init]
    fn init(_: init::Context) -> (Shared, Local, init::Monotonics) {
        harness::begin_system();
        (Shared { target: 0 }, Local {}, init::Monotonics())
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        holding::<120, _>(|| raise(Interrupt::UART));
        harness::finish()
    }

    #[task(binds = UART, priority = 1)]
    fn receive(_: receive::Context) {
        burn::<260>();
        _ = plan_move::spawn(core::hint::black_box(4000));
    }

    #[task(priority = 1, capacity = 2, shared = [target])]
    fn plan_move(mut context: plan_move::Context, steps: i32) {
        context.shared.target.lock(|target| *target = steps);
        holding::<640, _>(|| raise(Interrupt::TIMER));
    }

    #[task(binds = TIMER, priority = 2, shared = [target], local = [position: i32 = 0])]
    fn commutate(mut context: commutate::Context) {
        *context.local.position += context.shared.target.lock(|target| target.signum());
        holding::<200, _>(|| raise(Interrupt::ADC));
    }

    #[task(binds = ADC, priority = 3)]
    fn overcurrent(_: overcurrent::Context) {
        burn::<88>();
    }
}
