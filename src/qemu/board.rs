//! The boards that QEMU emulates, and which of them can run an image.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use hopter_stack_analyzer::Architecture;

use super::Memory;

/// Each core runs the code of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Core {
    M0,
    M3,
    M4,
    M33,
}

impl Core {
    fn least_for(architecture: Architecture) -> Self {
        match architecture {
            Architecture::V6M => Self::M0,
            Architecture::V7M => Self::M3,
            Architecture::V8MBaseline | Architecture::V8MMainline => Self::M33,
            _ => Self::M4,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Board {
    /// QEMU's name for the machine.
    pub name: &'static str,
    core: Core,
    /// The core boots from a vector table at its start.
    pub code: Range<u32>,
    pub ram: Range<u32>,
}

/// Smallest first, so that an image gets the core closest to its own.
pub(crate) static BOARDS: [Board; 6] = [
    Board::new("microbit", Core::M0, (0, 256), (0x2000_0000, 16)),
    Board::new("lm3s6965evb", Core::M3, (0, 256), (0x2000_0000, 64)),
    Board::new("mps2-an385", Core::M3, (0, 4096), (0x2000_0000, 4096)),
    Board::new("mps2-an386", Core::M4, (0, 4096), (0x2000_0000, 4096)),
    Board::new(
        "netduinoplus2",
        Core::M4,
        (0x0800_0000, 1024),
        (0x2000_0000, 192),
    ),
    Board::new(
        "mps2-an505",
        Core::M33,
        (0x1000_0000, 4096),
        (0x3800_0000, 4096),
    ),
];

impl Board {
    /// Each memory is an address and a size in KiB.
    const fn new(name: &'static str, core: Core, code: (u32, u32), ram: (u32, u32)) -> Self {
        Self {
            name,
            core,
            code: code.0..code.0 + code.1 * 1024,
            ram: ram.0..ram.0 + ram.1 * 1024,
        }
    }

    /// The first board that can run the image, among all or only the one that is `wanted`.
    pub(crate) fn choose(
        wanted: Option<&str>,
        architecture: Architecture,
        memory: &Memory<'_>,
    ) -> Result<&'static Self> {
        let mut obstacles = String::new();
        for board in BOARDS
            .iter()
            .filter(|board| wanted.is_none_or(|name| name == board.name))
        {
            match board.obstacle(architecture, memory) {
                Some(obstacle) => obstacles += &format!("\n  {}: {obstacle}", board.name),
                None => return Ok(board),
            }
        }
        let boards = wanted.map_or("any emulated board", |_| "that board");
        bail!("it is not built and linked for {boards}{obstacles}")
    }

    fn obstacle(&self, architecture: Architecture, memory: &Memory<'_>) -> Option<String> {
        let Self {
            core, code, ram, ..
        } = self;
        if *core < Core::least_for(architecture) {
            return Some(format!(
                "its Cortex-{core:?} cannot run {architecture} code"
            ));
        }
        let Some(top) = memory.word(code.start) else {
            return Some(format!(
                "it boots from {:#010x}, where the image has nothing",
                code.start
            ));
        };
        if top <= ram.start || top > ram.end {
            return Some(format!(
                "the stack at {top:#010x} is outside its RAM, {ram:#010x?}"
            ));
        }
        let holds =
            |bank: &Range<u32>, part: &Range<u32>| bank.start <= part.start && part.end <= bank.end;
        let mut sections = memory.sections.iter();
        let stray =
            sections.find(|section| !holds(code, &section.range) && !holds(ram, &section.range))?;
        Some(format!(
            "it has no memory for {} at {:#010x?}",
            stray.name, stray.range
        ))
    }

    /// The command that runs `elf`, with the first UART on standard output.
    pub(crate) fn command(&self, elf: &Path) -> Command {
        let mut qemu = Command::new("qemu-system-arm");
        qemu.args([
            "-machine", self.name, "-display", "none", "-monitor", "none",
        ])
        .args([
            "-serial",
            "stdio",
            "-semihosting-config",
            "enable=on,target=native",
        ])
        // Time follows the instruction count and skips sleep, whatever the host's load.
        .args(["-icount", "shift=0,sleep=off", "-kernel"])
        .arg(elf);
        qemu
    }
}
