//! The serial port that QEMU connects to `-serial`.

use crate::Device;

#[derive(Clone, Copy)]
pub struct Uart(Device);

#[cfg(target_has_atomic = "32")]
pub const UART: Uart = Uart(Device(0x4000_4000));
#[cfg(not(target_has_atomic = "32"))]
pub const UART: Uart = Uart(Device(0x4000_2000));

#[cfg(target_has_atomic = "32")]
impl Uart {
    const DATA: usize = 0x00;
    const STATE: usize = 0x04;
    const CTRL: usize = 0x08;
    const BAUDDIV: usize = 0x10;

    pub fn start(self) {
        self.0.write(
            Self::BAUDDIV,
            hopter::config::SYSTICK_FREQUENCY_HZ / 115_200,
        );
        self.0.write(Self::CTRL, 1);
    }

    pub fn write(self, byte: u8) {
        while self.0.read(Self::STATE) & 1 != 0 {}
        self.0.write(Self::DATA, byte.into());
    }
}

#[cfg(not(target_has_atomic = "32"))]
impl Uart {
    const STARTTX: usize = 0x008;
    const TXDRDY: usize = 0x11C;
    const ENABLE: usize = 0x500;
    const TXD: usize = 0x51C;

    pub fn start(self) {
        self.0.write(Self::ENABLE, 4);
        self.0.write(Self::STARTTX, 1);
    }

    pub fn write(self, byte: u8) {
        self.0.write(Self::TXDRDY, 0);
        self.0.write(Self::TXD, byte.into());
        while self.0.read(Self::TXDRDY) == 0 {}
    }
}
