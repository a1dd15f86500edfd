//! Section 6.2.3 of the paper. A server task owns the serial port. A client locks the server for a
//! whole line, so that lines do not mix. One client writes past the end of an array while it holds
//! the lock: unwinding releases it, and both clients carry on.

#![no_std]
#![no_main]

use core::fmt::{self, Write};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hopter::debug::semihosting::terminate;
use hopter::sync::{Arc, Consumer, Mutex, Producer, create_channel};
use hopter::task;
use hopter::time::{IntervalBarrier, sleep_ms};
use hopter_support::uart::UART;

const PERIOD_MS: u32 = 100;
const LINES: usize = 5;
const QUEUE: usize = 8;

/// The way to the server.
struct Connection(Producer<u8, QUEUE>);

impl Write for Connection {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| self.0.produce(byte));
        Ok(())
    }
}

/// Ends the line, even if the client does not get to.
struct Line<'a>(&'a mut Connection);

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.0.0.produce(b'\n');
    }
}

#[task::main]
fn main(_: cortex_m::Peripherals) {
    let (producer, consumer) = create_channel();
    let server = task::build()
        .set_entry(move || serve(&consumer))
        .set_priority(6);
    server.set_stack_limit(1024).spawn_restartable().unwrap();

    let connection = Arc::new(Mutex::new(Connection(producer)));
    for (id, name, history) in [(2, "steady", LINES), (3, "faulty", 3)] {
        let (connection, sent) = (connection.clone(), Arc::new(AtomicUsize::new(0)));
        let client = task::build().set_entry(move || client(name, history, &sent, &connection));
        client
            .set_id(id)
            .set_priority(4)
            .set_stack_limit(1280)
            .spawn_restartable()
            .unwrap();
    }

    sleep_ms((LINES as u32 + 2) * PERIOD_MS).unwrap();
    terminate(true);
}

fn serve(bytes: &Consumer<u8, QUEUE>) {
    UART.start();
    loop {
        UART.write(bytes.consume());
    }
}

/// `sent` outlives a restart. The history does not, and with too short a one the client panics.
fn client(name: &str, history_length: usize, sent: &AtomicUsize, connection: &Mutex<Connection>) {
    let history = &mut [0; LINES][..history_length];
    let mut period = IntervalBarrier::new(PERIOD_MS).unwrap();
    for (index, number) in (sent.load(Relaxed) + 1..=LINES).enumerate() {
        period.wait();
        let mut connection = connection.lock();
        let line = Line(&mut connection);
        _ = write!(line.0, "{name}:");
        history[index] = number;
        _ = write!(line.0, " line {number}");
        sent.store(number, Relaxed);
    }
}
