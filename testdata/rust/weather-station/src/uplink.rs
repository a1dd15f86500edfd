//! The two ways out: a text console and a packet radio.

use core::{fmt, hint::black_box};

const CHECKSUM: crc::Crc<u16> = crc::Crc::<u16>::new(&crc::CRC_16_IBM_SDLC);

#[inline(never)]
fn transmit(bytes: &[u8]) {
    crate::app::wait_for_transmitter();
    black_box(bytes);
}

pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        transmit(text.as_bytes());
        Ok(())
    }
}

/// A packet that sends itself when it goes out of scope.
pub struct Packet(heapless::Vec<u8, 250>);

impl Packet {
    pub fn new() -> Self {
        Self(heapless::Vec::new())
    }

    pub fn push(&mut self, field: &[u8]) {
        _ = self.0.extend_from_slice(field);
    }
}

impl Drop for Packet {
    #[inline(never)]
    fn drop(&mut self) {
        self.push(&CHECKSUM.checksum(&self.0).to_le_bytes());
        let mut frame = [0; 256];
        let length = cobs::encode(&self.0, &mut frame);
        transmit(&frame[..length]);
    }
}
