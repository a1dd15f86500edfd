//! The devices at the other ends. One timer delivers the inbound link's bytes at 115,200 baud, and
//! another an operator's keys. The outbound peer checks that every packet comes, intact and in order.

use core::sync::atomic::Ordering::Relaxed;

use hopter::board::Interrupt;
use hopter::config::{IRQ_HIGH_PRIORITY, IRQ_LOW_PRIORITY, SYSTICK_FREQUENCY_HZ};
use hopter::interrupt::declare::handler;
use hopter::sync::{Mailbox, Producer, Spin};
use hopter::time::sleep_ms;
use hopter_support::timer::{TIMER0, TIMER1};
use portable_atomic::AtomicU32;

use crate::console::KEYS;
use crate::data_plane::{ESCAPE, INBOUND_BYTES};
use crate::packet::{MAX_PAYLOAD, Packet};

const PACKETS: u32 = 1000;
const BYTES_PER_SECOND: u32 = 11_520;
const KEYS_PER_SECOND: u32 = 100;

const FILTERED_KIND: u8 = 3;
const ESCAPED_BYTE: u8 = 10;
const BEFORE_TRAFFIC: &str = "filter 3\nescape 10\nwatch 255\nreset\n";
const DURING_TRAFFIC: &str = "this command is longer than the buffer\n";
const AFTER_TRAFFIC: &str = "stats\n";

struct Sender {
    link: Producer<u8, INBOUND_BYTES>,
    number: u32,
    packet: Packet,
    position: usize,
}

static SENDER: Spin<Option<Sender>> = Spin::new(None);
static KEYBOARD: Spin<Option<(Producer<u8, KEYS>, &[u8])>> = Spin::new(None);
static SENT: Mailbox = Mailbox::new();
static TYPED: Mailbox = Mailbox::new();
static OVERRUNS: AtomicU32 = AtomicU32::new(0);
static DELIVERED: AtomicU32 = AtomicU32::new(0);
/// Where the outbound peer starts to look for the next packet that is due.
static AWAITED: AtomicU32 = AtomicU32::new(0);

pub(crate) struct Tally {
    pub(crate) due: u32,
    pub(crate) delivered: u32,
    pub(crate) overruns: u32,
}

fn kind(number: u32) -> u8 {
    (number % 4) as u8
}

fn payload(number: u32) -> impl Iterator<Item = u8> {
    (0..=number % MAX_PAYLOAD as u32).map(move |index| (number + 37 * index) as u8)
}

fn is_damaged(number: u32) -> bool {
    number % 50 == 49
}

fn is_due(number: &u32) -> bool {
    !is_damaged(*number) && kind(*number) != FILTERED_KIND
}

pub(crate) fn play(link: Producer<u8, INBOUND_BYTES>, keyboard: Producer<u8, KEYS>) -> Tally {
    let type_in = |text: &'static str| {
        *KEYBOARD.lock() = Some((keyboard.clone(), text.as_bytes()));
        TIMER1.start(SYSTICK_FREQUENCY_HZ / KEYS_PER_SECOND);
        TYPED.wait();
        sleep_ms(10).unwrap();
    };
    hopter_support::enable(Interrupt::TIMER0, IRQ_HIGH_PRIORITY);
    hopter_support::enable(Interrupt::TIMER1, IRQ_LOW_PRIORITY);

    type_in(BEFORE_TRAFFIC);
    *SENDER.lock() = Some(Sender {
        link,
        number: 0,
        packet: Packet::new(kind(0), payload(0)),
        position: 0,
    });
    TIMER0.start(SYSTICK_FREQUENCY_HZ / BYTES_PER_SECOND);
    type_in(DURING_TRAFFIC);
    SENT.wait();
    type_in(AFTER_TRAFFIC);
    Tally {
        due: (0..PACKETS).filter(is_due).count() as u32,
        delivered: DELIVERED.load(Relaxed),
        overruns: OVERRUNS.load(Relaxed),
    }
}

/// The outbound link. After a lost or wrong packet, no later one matches.
pub(crate) fn receive(packet: &Packet) {
    let Some(number) = (AWAITED.load(Relaxed)..PACKETS).find(is_due) else {
        return;
    };
    let mut bytes = packet.payload().iter().copied();
    let unescaped = core::iter::from_fn(|| match bytes.next()? {
        ESCAPE => bytes.next(),
        byte => (byte != ESCAPED_BYTE).then_some(byte),
    });
    if packet.kind() == kind(number) && unescaped.eq(payload(number)) {
        AWAITED.store(number + 1, Relaxed);
        DELIVERED.fetch_add(1, Relaxed);
    }
}

#[handler(TIMER0)]
fn inbound_byte() {
    TIMER0.acknowledge();
    let mut sender = SENDER.lock();
    let Some(Sender {
        link,
        number,
        packet,
        position,
    }) = sender.as_mut()
    else {
        return;
    };
    let byte = packet.frame()[*position];
    *position += 1;
    let last = *position == packet.frame().len();
    if link
        .try_produce_allow_isr(byte ^ u8::from(last && is_damaged(*number)))
        .is_err()
    {
        OVERRUNS.fetch_add(1, Relaxed);
    }
    if last {
        (*number, *position) = (*number + 1, 0);
        *packet = Packet::new(kind(*number), payload(*number));
    }
    if *number == PACKETS {
        TIMER0.stop();
        *sender = None;
        SENT.notify_allow_isr();
    }
}

#[handler(TIMER1)]
fn key_press() {
    TIMER1.acknowledge();
    if let Some((keyboard, text)) = KEYBOARD.lock().as_mut()
        && let Some(&key) = text.split_off_first()
    {
        _ = keyboard.try_produce_allow_isr(key);
    } else {
        TIMER1.stop();
        TYPED.notify_allow_isr();
    }
}
