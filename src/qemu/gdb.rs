//! Drives QEMU through its debug stub (the GDB manual, "Remote Serial Protocol").

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::emulator::Emulator;

/// How long QEMU may take to start or to answer. Generous, for busy machines.
const PATIENCE: Duration = Duration::from_secs(60);
/// In hex, this many words fit well within QEMU's packets of 4096 bytes.
const WORDS_PER_PACKET: usize = 256;
const INTERRUPT: u8 = 0x03;

pub(super) struct Registers {
    pub r0: u32,
    pub r1: u32,
    pub sp: u32,
    pub pc: u32,
    /// The number of the exception being handled, or 0.
    pub exception: u32,
}

/// A halted QEMU. Only `run_until` and `step` let it move.
pub(super) struct Debugger {
    stream: BufReader<TcpStream>,
    _qemu: Emulator,
}

impl Debugger {
    /// Starts `qemu`, halted before its first instruction.
    pub(super) fn launch(mut qemu: Command) -> Result<Self> {
        // QEMU connects to us, so that no other program can take the port in between.
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot open a local port")?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let socket = format!("socket,id=gdb,host=127.0.0.1,port={port},nodelay=on");
        qemu.args(["-S", "-chardev", &socket, "-gdb", "chardev:gdb"]);
        let qemu = Emulator::start(qemu)?;

        let started = Instant::now();
        let stream = loop {
            match listener.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                accepted => break accepted?.0,
            }
            if let Some(status) = qemu.exit_status()? {
                bail!("QEMU did not start ({status})");
            }
            ensure!(started.elapsed() < PATIENCE, "QEMU did not start in time");
            thread::sleep(Duration::from_millis(5));
        };
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut debugger = Self {
            stream: BufReader::new(stream),
            _qemu: qemu,
        };
        // It connects while it is still starting, and answers only after that.
        debugger.registers()?;
        Ok(debugger)
    }

    pub(super) fn fill(&mut self, range: Range<u32>, word: u32) -> Result<()> {
        let word = format!("{:08x}", word.swap_bytes());
        packets(range).try_for_each(|(address, bytes)| {
            self.order(&format!(
                "M{address:x},{bytes:x}:{}",
                word.repeat(bytes / 4)
            ))
        })
    }

    pub(super) fn read(&mut self, range: Range<u32>) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for (address, bytes) in packets(range) {
            let reply = self.ask(&format!("m{address:x},{bytes:x}"))?;
            words.extend(decode(&reply).with_context(|| format!("cannot read {address:#x}"))?);
        }
        Ok(words)
    }

    pub(super) fn word(&mut self, address: u32) -> Result<u32> {
        let words = self.read(address..address.saturating_add(4))?;
        let word = words.first().copied();
        word.with_context(|| format!("cannot read {address:#x}"))
    }

    pub(super) fn registers(&mut self) -> Result<Registers> {
        // Some versions of QEMU put obsolete registers between PC and xPSR.
        match decode(&self.ask("g")?)?[..] {
            [r0, r1, ref rest @ .., xpsr] if rest.len() >= 14 => Ok(Registers {
                r0,
                r1,
                sp: rest[11],
                pc: rest[13],
                exception: xpsr & 0x1ff,
            }),
            _ => bail!("QEMU sent too few registers"),
        }
    }

    /// QEMU keeps its breakpoints outside the guest's memory, so the firmware is unchanged.
    pub(super) fn set_breakpoint(&mut self, address: u32) -> Result<()> {
        self.order(&format!("Z1,{address:x},2"))
    }

    pub(super) fn clear_breakpoint(&mut self, address: u32) -> Result<()> {
        self.order(&format!("z1,{address:x},2"))
    }

    /// Runs one instruction, even if it has a breakpoint.
    pub(super) fn step(&mut self) -> Result<()> {
        self.ask("s").map(drop)
    }

    /// Runs to a breakpoint and gives `true`, or to the deadline and gives `false`.
    pub(super) fn run_until(&mut self, deadline: Instant) -> Result<bool> {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Ok(false);
        }
        self.send("c")?;
        self.stream.get_ref().set_read_timeout(Some(left))?;
        let stopped = loop {
            match self.stream.fill_buf() {
                // A signal, such as that of Ctrl-Z, is not the deadline.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                filled => break filled.is_ok(),
            }
        };
        self.stream.get_ref().set_read_timeout(Some(PATIENCE))?;
        if !stopped {
            self.stream.get_mut().write_all(&[INTERRUPT])?;
        }
        self.receive()?;
        Ok(stopped)
    }

    fn order(&mut self, request: &str) -> Result<()> {
        let reply = self.ask(request)?;
        ensure!(
            reply == "OK",
            "QEMU answered `{request:.20}` with `{reply}`"
        );
        Ok(())
    }

    fn ask(&mut self, request: &str) -> Result<String> {
        self.send(request)?;
        self.receive()
    }

    fn send(&mut self, request: &str) -> Result<()> {
        let checksum = request.bytes().fold(0, u8::wrapping_add);
        let packet = format!("${request}#{checksum:02x}");
        self.stream
            .get_mut()
            .write_all(packet.as_bytes())
            .context(GONE)?;
        let mut acknowledgement = [0];
        self.stream.read_exact(&mut acknowledgement).context(GONE)?;
        ensure!(acknowledgement == *b"+", "QEMU refused `{request:.20}`");
        Ok(())
    }

    fn receive(&mut self) -> Result<String> {
        let mut reply = Vec::new();
        self.stream.skip_until(b'$').context(GONE)?;
        self.stream.read_until(b'#', &mut reply).context(GONE)?;
        reply.pop();
        // TCP has checked the bytes already.
        self.stream.read_exact(&mut [0; 2]).context(GONE)?;
        ensure!(!reply.starts_with(b"W"), GONE);
        self.stream.get_mut().write_all(b"+").context(GONE)?;
        Ok(String::from_utf8(reply)?)
    }
}

const GONE: &str = "QEMU ended or hung; it ends when the core locks up, as after a stack overflow";

/// Cuts a range into the addresses and lengths of its packets.
fn packets(range: Range<u32>) -> impl Iterator<Item = (u32, usize)> {
    let (end, most) = (range.end, WORDS_PER_PACKET * 4);
    range
        .step_by(most)
        .map(move |address| (address, most.min((end - address) as usize)))
}

/// Little-endian words in hex. An error reply, `E` and two digits, has no whole word.
fn decode(reply: &str) -> Result<Vec<u32>> {
    let word = |digits: &[u8]| {
        let digits = str::from_utf8(digits)
            .ok()
            .filter(|digits| digits.len() == 8)?;
        u32::from_str_radix(digits, 16).ok().map(u32::swap_bytes)
    };
    let words: Option<_> = reply.as_bytes().chunks(8).map(word).collect();
    words.with_context(|| format!("QEMU answered `{reply:.20}`"))
}
