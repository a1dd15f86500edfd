//! Two timers that interrupt, and a stopwatch. All count at the core's clock.

use crate::Device;

pub use driver::{now, start_stopwatch};

#[derive(Clone, Copy)]
pub struct Timer(Device);

/// Raises the interrupt of the same name.
pub const TIMER0: Timer = Timer(Device(driver::BASE));
/// Raises the interrupt of the same name.
pub const TIMER1: Timer = Timer(Device(driver::BASE + 0x1000));

#[cfg(target_has_atomic = "32")]
mod driver {
    use super::{Device, Timer};

    pub(super) const BASE: usize = 0x4000_0000;
    const CTRL: usize = 0x0;
    const VALUE: usize = 0x4;
    const RELOAD: usize = 0x8;
    const INTCLEAR: usize = 0xC;
    const RUN_AND_INTERRUPT: u32 = 0b1001;

    const DUAL_TIMER: Device = Device(0x4000_2000);
    const DUAL_VALUE: usize = 0x4;
    const DUAL_CONTROL: usize = 0x8;
    const RUN_FREE_ON_32_BITS: u32 = 0x82;

    impl Timer {
        /// Interrupts every `cycles` from now.
        pub fn start(self, cycles: u32) {
            self.0.write(RELOAD, cycles - 1);
            self.0.write(CTRL, RUN_AND_INTERRUPT);
        }

        pub fn stop(self) {
            self.0.write(CTRL, 0);
        }

        pub fn acknowledge(self) {
            self.0.write(INTCLEAR, 1);
        }

        /// The cycles since it last interrupted, if it does so every `period`.
        #[inline(always)]
        pub fn overdue(self, period: u32) -> u32 {
            period - 1 - self.0.read(VALUE)
        }
    }

    pub fn start_stopwatch() {
        DUAL_TIMER.write(DUAL_CONTROL, RUN_FREE_ON_32_BITS);
    }

    /// The cycles since the stopwatch was started.
    #[inline(always)]
    pub fn now() -> u32 {
        !DUAL_TIMER.read(DUAL_VALUE)
    }
}

#[cfg(not(target_has_atomic = "32"))]
mod driver {
    use super::{Device, Timer};

    pub(super) const BASE: usize = 0x4000_8000;
    const START: usize = 0x000;
    const STOP: usize = 0x004;
    const CLEAR: usize = 0x00C;
    const CAPTURE: usize = 0x040;
    const COMPARED: usize = 0x140;
    const SHORTS: usize = 0x200;
    const INTENSET: usize = 0x304;
    const BITMODE: usize = 0x508;
    const PRESCALER: usize = 0x510;
    const CC: usize = 0x540;

    const STOPWATCH: Device = Device(BASE + 0x2000);

    /// On QEMU all three timers have 32 bits. On the chip only the first has.
    fn run(timer: Device) {
        timer.write(BITMODE, 3);
        timer.write(PRESCALER, 0);
        timer.write(START, 1);
    }

    impl Timer {
        /// Interrupts every `cycles` from now.
        pub fn start(self, cycles: u32) {
            self.0.write(CLEAR, 1);
            self.0.write(CC, cycles);
            self.0.write(SHORTS, 1);
            self.0.write(INTENSET, 1 << 16);
            run(self.0);
        }

        pub fn stop(self) {
            self.0.write(STOP, 1);
        }

        pub fn acknowledge(self) {
            self.0.write(COMPARED, 0);
        }

        /// The cycles since it last interrupted.
        #[inline(always)]
        pub fn overdue(self, _period: u32) -> u32 {
            self.0.write(CAPTURE + 4, 1);
            self.0.read(CC + 4)
        }
    }

    pub fn start_stopwatch() {
        run(STOPWATCH);
    }

    /// The cycles since the stopwatch was started.
    #[inline(always)]
    pub fn now() -> u32 {
        STOPWATCH.write(CAPTURE, 1);
        STOPWATCH.read(CC)
    }
}
