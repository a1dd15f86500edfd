//! Measures the stacks of unmodified firmware, by painting them from outside.
//!
//! QEMU quits when the firmware exits, and its memory goes with it. So every semihosting call
//! gets a breakpoint, and the run ends just before the one that would exit.

use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hopter_stack_reports::measure::{Ending, Run};

use super::gdb::{Debugger, Registers};
use super::{Board, Memory, Tasks, console, log};

/// The first is ours, and also that of cortex-m-rt's `paint-stack`. The second is FreeRTOS's,
/// which start-up code that paints the stack for itself tends to borrow.
const PAINTS: [u32; 2] = [0xcccc_cccc, 0xa5a5_a5a5];
/// If this many words at the bottom keep their paint, no heap has started there.
const BOTTOM_WORDS: usize = 16;

const HARD_FAULT: u32 = 3;

// From Arm's "Semihosting for AArch32 and AArch64".
const BKPT_SEMIHOSTING: u16 = 0xbeab;
const SYS_EXIT: u32 = 0x18;
const SYS_EXIT_EXTENDED: u32 = 0x20;
const APPLICATION_EXIT: u32 = 0x2_0026;

/// Runs `elf` until it exits, faults or reaches `limit`. What it prints goes to standard error.
pub(crate) fn high_water(
    elf: &Path,
    memory: &Memory<'_>,
    board: &Board,
    limit: Duration,
    tasks: &mut Tasks,
) -> Result<Run> {
    let mut command = board.command(elf);
    let (printed, outlet) = console::attach(&mut command)?;
    command.stdin(Stdio::null()).stderr(outlet.stream()?);
    thread::scope(move |scope| {
        log::forward(scope, printed);
        let qemu = Debugger::launch(command)?;
        outlet.make_blocking()?;
        paint_and_run(qemu, memory, board, limit, tasks)
    })
}

fn paint_and_run(
    mut qemu: Debugger,
    memory: &Memory<'_>,
    board: &Board,
    limit: Duration,
    tasks: &mut Tasks,
) -> Result<Run> {
    let vector = |number: u32| {
        memory
            .word(board.code.start + 4 * number)
            .context("no vector table")
    };
    // The core ignores the low bits of the initial SP.
    let stack = memory.room_below(vector(0)? & !3, &board.ram);

    qemu.fill(stack.clone(), PAINTS[0])?;
    let fault_handler = vector(HARD_FAULT)? & !1;
    for address in memory.addresses_of(BKPT_SEMIHOSTING).chain([fault_handler]) {
        qemu.set_breakpoint(address)?;
    }
    tasks.watch(&mut qemu)?;
    let ending = run(&mut qemu, fault_handler, limit, tasks)?;
    tasks.read_living(&mut qemu)?;

    let words = qemu.read(stack)?;
    let (unused, bottom_written) = read_paint(&words);
    Ok(Run {
        board: board.name,
        ending,
        observed: 4 * (words.len() - unused) as u32,
        painted: 4 * words.len() as u32,
        bottom_written,
    })
}

fn run(
    qemu: &mut Debugger,
    fault_handler: u32,
    limit: Duration,
    tasks: &mut Tasks,
) -> Result<Ending> {
    let deadline = Instant::now() + limit;
    while qemu.run_until(deadline)? {
        let Registers {
            r0,
            r1,
            sp,
            pc,
            exception,
        } = qemu.registers()?;
        if tasks.has_breakpoint_at(pc) {
            tasks.pass(qemu, pc, sp)?;
            continue;
        }
        let exit = |reason, status| Ending::Exit {
            status: if reason == APPLICATION_EXIT {
                status
            } else {
                1
            },
        };
        match r0 {
            // Other exceptions may share the handler.
            _ if pc == fault_handler && exception == HARD_FAULT => return Ok(Ending::HardFault),
            _ if pc == fault_handler => {}
            SYS_EXIT => return Ok(exit(r1, 0)),
            SYS_EXIT_EXTENDED => match qemu.read(r1..r1.saturating_add(8))?[..] {
                [reason, status] => return Ok(exit(reason, status)),
                _ => bail!("the firmware's exit status is at {r1:#x}, which cannot be read"),
            },
            _ => {}
        }
        qemu.step()?;
    }
    Ok(Ending::TimeLimit {
        seconds: limit.as_secs(),
    })
}

/// How many words, from the bottom up, lie below the stack's deepest point; and whether the very
/// bottom was written.
///
/// A heap may grow up from there. The longest stretch of paint is then taken for the gap between
/// it and the stack.
fn read_paint(words: &[u32]) -> (usize, bool) {
    let is_paint = |word: &u32| PAINTS.contains(word);
    let first_written = words
        .iter()
        .position(|word| !is_paint(word))
        .unwrap_or(words.len());
    if first_written >= BOTTOM_WORDS.min(words.len()) {
        return (first_written, false);
    }
    let (mut length, mut longest, mut end_of_longest) = (0, 0, 0);
    for (index, word) in words.iter().enumerate() {
        length = if is_paint(word) { length + 1 } else { 0 };
        if length > longest {
            (longest, end_of_longest) = (length, index + 1);
        }
    }
    (end_of_longest, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stretches of paint and of data by turns, from the bottom up.
    fn stack(lengths: &[usize]) -> Vec<u32> {
        let stretches = lengths.iter().zip([PAINTS[0], 0].into_iter().cycle());
        stretches
            .flat_map(|(&length, word)| vec![word; length])
            .collect()
    }

    #[test]
    fn an_unwritten_buffer_does_not_hide_the_frames_below_it() {
        assert_eq!(read_paint(&stack(&[20, 2, 500, 10])), (20, false));
    }

    #[test]
    fn a_heap_at_the_bottom_is_not_counted() {
        assert_eq!(
            read_paint(&stack(&[0, 30, 4, 6, 200, 10, 50, 5])),
            (240, true)
        );
    }

    #[test]
    fn with_no_paint_left_everything_counts() {
        assert_eq!(read_paint(&stack(&[0, 64])), (0, true));
    }

    #[test]
    fn an_untouched_stack_is_unused() {
        assert_eq!(read_paint(&stack(&[8])), (8, false));
        assert_eq!(read_paint(&[]), (0, false));
    }
}
