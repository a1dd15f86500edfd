//! From cortex-m-rt's reset handler to the first task.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use cortex_m::Peripherals;
use cortex_m::peripheral::scb::SystemHandler;
// The reset handler and the core's vectors.
use cortex_m_rt as _;

use super::switch::{self, Suspension};
use crate::config::{SVC_NORMAL_PRIORITY, SYSTICK_PRIORITY};
use crate::debug::fault::{Fault, halt};
use crate::{heap, task};

/// The context switch must never preempt a handler, whatever priority the application gives it.
const LEAST_URGENT: u8 = u8::MAX;

unsafe extern "C" {
    static mut __sheap: u8;
    static mut _ram_end: u8;
}

// An output section without input is read-only, and `size` would count this one as flash.
core::arch::global_asm!(
    ".pushsection .interrupt_stack, \"aw\", %nobits",
    ".popsection"
);

/// Starts the kernel, with `main` as its first task.
///
/// # Safety
///
/// Only the reset handler may call it, and only once.
pub unsafe fn start(main: impl FnOnce(Peripherals) + Send + 'static) -> ! {
    Suspension::for_ever();
    if task::plan::tasks().is_empty() {
        halt(Fault::NotInstrumented);
    }
    let (start, end) = (&raw mut __sheap, &raw mut _ram_end);
    let length = (end as usize).saturating_sub(start as usize);
    // SAFETY: the linker script places nothing between the two symbols, which are not null. No
    // other code has run, so nothing else has the peripherals or depends on these priorities.
    let mut peripherals = unsafe {
        heap::init(NonNull::slice_from_raw_parts(
            NonNull::new_unchecked(start),
            length,
        ));
        let mut peripherals = Peripherals::steal();
        peripherals
            .SCB
            .set_priority(SystemHandler::SVCall, SVC_NORMAL_PRIORITY);
        peripherals
            .SCB
            .set_priority(SystemHandler::PendSV, LEAST_URGENT);
        peripherals
            .SCB
            .set_priority(SystemHandler::SysTick, SYSTICK_PRIORITY);
        peripherals
    };
    super::systick::start(&mut peripherals.SYST);
    if task::spawn_idle_and_main(move || main(peripherals)).is_err() {
        halt(Fault::NoMemoryToStart);
    }
    switch::begin(MaybeUninit::uninit().as_mut_ptr())
}
