use hopter::board::Interrupt;
use hopter::sync::SpinSchedSafe;
use hopter_test_firmware::*;

/// Calls `at_bottom` below `levels` frames. The depth is beyond any proof.
#[inline(never)]
fn descend(levels: u32, at_bottom: impl Fn() + Copy) {
    let frame = [0_u8; 128];
    match core::hint::black_box(levels) {
        0 => at_bottom(),
        _ => descend(levels - 1, at_bottom),
    }
    core::hint::black_box(&{ frame });
}

cases! {
    fn an_undefined_instruction_in_a_task() -> halts("hard fault at 0x") {
        cortex_m::asm::udf();
    }

    fn an_undefined_instruction_in_a_handler() -> halts("hard fault at 0x") {
        LOW.call(|| cortex_m::asm::udf());
    }

    fn an_interrupt_without_a_handler() -> halts("no handler for interrupt 10") {
        #[cfg(target_has_atomic = "32")]
        let interrupt = Interrupt::DUALTIMER;
        #[cfg(not(target_has_atomic = "32"))]
        let interrupt = Interrupt::TIMER2;
        hopter_support::enable(interrupt, 0);
        hopter_support::raise(interrupt);
    }

    fn a_task_that_ends_with_switching_suspended() -> halts("switching left suspended by task 255") {
        spawn(5, || core::mem::forget(SpinSchedSafe::new(()).lock()));
        sleep(5);
    }

    #[cfg(not(feature = "unwind"))]
    fn a_task_beyond_its_stack() -> halts("stack overflow in task 7") {
        // What the overflow runs into on a rung without guards.
        let _victim = core::hint::black_box(alloc::vec![0_u8; 4096]);
        task(5, || descend(16, || sleep(1))).set_id(7).spawn().unwrap();
        sleep(5);
    }

    fn a_handler_beyond_the_interrupt_stack() -> halts("overflow of the interrupt stack") {
        LOW.call(|| descend(u32::MAX, || ()));
    }

    #[cfg(not(feature = "unwind"))]
    fn a_panic_without_the_unwinder() -> halts("panic without the `unwind` feature") {
        fail();
    }
}
