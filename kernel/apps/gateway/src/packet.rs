//! The frame on both links: a start byte, a kind, a length, the payload, and a CRC of those three.

use crc::{CRC_16_IBM_3740, Crc, NoTable};

const START: u8 = 0x7E;
const CRC: Crc<u16, NoTable> = Crc::<u16, NoTable>::new(&CRC_16_IBM_3740);
const HEADER: usize = 3;

/// The longest payload that may come in. Escaping can double it.
pub(crate) const MAX_PAYLOAD: usize = 16;

pub(crate) struct Packet {
    bytes: [u8; HEADER + 2 * MAX_PAYLOAD + 2],
}

pub(crate) struct Corrupt;

impl Packet {
    /// Takes at most twice [`MAX_PAYLOAD`] bytes.
    pub(crate) fn new(kind: u8, payload: impl IntoIterator<Item = u8>) -> Self {
        let mut packet = Self { bytes: [0; _] };
        packet.bytes[..2].copy_from_slice(&[START, kind]);
        for byte in payload {
            packet.bytes[packet.end()] = byte;
            packet.bytes[2] += 1;
        }
        let end = packet.end();
        let checksum = CRC.checksum(&packet.bytes[1..end]);
        packet.bytes[end..end + 2].copy_from_slice(&checksum.to_be_bytes());
        packet
    }

    /// Skips to the next start byte, and reads one frame.
    pub(crate) fn read(mut next: impl FnMut() -> u8) -> Result<Self, Corrupt> {
        while next() != START {}
        let (kind, length) = (next(), usize::from(next()));
        if length > MAX_PAYLOAD {
            return Err(Corrupt);
        }
        let packet = Self::new(kind, (0..length).map(|_| next()));
        if packet.frame().ends_with(&[next(), next()]) {
            Ok(packet)
        } else {
            Err(Corrupt)
        }
    }

    pub(crate) fn kind(&self) -> u8 {
        self.bytes[1]
    }

    pub(crate) fn payload(&self) -> &[u8] {
        &self.bytes[HEADER..self.end()]
    }

    pub(crate) fn frame(&self) -> &[u8] {
        &self.bytes[..self.end() + 2]
    }

    fn end(&self) -> usize {
        HEADER + usize::from(self.bytes[2])
    }
}
