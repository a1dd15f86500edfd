//! Measures the tasks of our kernel.
//!
//! Their stacks come from the heap and go back to it. So each is painted at a breakpoint on its
//! task's first instruction, and read at one where the task ends, or else when the run does.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use hopter_kernel_abi::{cpu, function, symbol};
use hopter_stack_analyzer::{Analysis, Image, RootKind};
use hopter_stack_reports::measure::TaskUse;

use super::Board;
use super::gdb::Debugger;

const PAINT: u32 = 0xcccc_cccc;

/// The tasks of one run. Other firmware than our kernel's has none.
#[derive(Default)]
pub(crate) struct Tasks {
    /// The address of the kernel's record of the running task.
    cpu: u32,
    ram: Range<u32>,
    breakpoints: BTreeMap<u32, Breakpoint>,
    /// By the top of its stack, which names a task even while it is on another stacklet.
    living: BTreeMap<u32, Living>,
    uses: Vec<TaskUse>,
}

#[derive(Clone, Copy)]
enum Breakpoint {
    /// `task` is an index in `uses`.
    Entry {
        task: usize,
        is_idle: bool,
    },
    Exit,
}

struct Living {
    task: usize,
    stack: Range<u32>,
}

impl Tasks {
    pub(crate) fn of(image: &Image<'_>, analysis: &Analysis, board: &Board) -> Self {
        let Some(cpu) = image.symbol_value(symbol!(cpu)) else {
            return Self::default();
        };
        let addresses_of = |name: &'static str| {
            let functions = analysis.functions.iter();
            functions
                .filter(move |own| own.name == name)
                .map(|own| own.address)
        };
        let exits = addresses_of(function::TASK_EXIT).map(|address| (address, Breakpoint::Exit));
        let mut tasks = Self {
            cpu,
            ram: board.ram.clone(),
            breakpoints: exits.collect(),
            ..Self::default()
        };
        let idle = addresses_of(function::IDLE_TASK).next();
        for (index, root) in analysis.roots.iter().enumerate() {
            if root.kind == RootKind::Task && root.host.is_none() {
                let entry = Breakpoint::Entry {
                    task: tasks.uses.len(),
                    is_idle: idle == Some(root.address),
                };
                tasks.breakpoints.insert(root.address, entry);
                tasks.uses.push(TaskUse::new(index));
            }
        }
        tasks
    }

    pub(crate) fn uses(&self) -> &[TaskUse] {
        &self.uses
    }

    pub(super) fn watch(&self, qemu: &mut Debugger) -> Result<()> {
        let mut addresses = self.breakpoints.keys();
        addresses.try_for_each(|&address| qemu.set_breakpoint(address))
    }

    pub(super) fn has_breakpoint_at(&self, pc: u32) -> bool {
        self.breakpoints.contains_key(&pc)
    }

    /// Does what the breakpoint at `pc` is for, and leaves the firmware able to go on.
    pub(super) fn pass(&mut self, qemu: &mut Debugger, pc: u32, sp: u32) -> Result<()> {
        let mut field = |offset| qemu.word(self.cpu.wrapping_add(offset as u32));
        let stack = field(cpu::STACK_BOTTOM)?..field(cpu::STACK_TOP)?;
        match self.breakpoints[&pc] {
            Breakpoint::Entry { task, is_idle } => {
                // Nothing on the stack is live only if this is truly the task's first instruction.
                let is_start = sp == stack.end && !self.living.contains_key(&sp);
                if is_start && self.ram.contains(&stack.start) && sp <= self.ram.end {
                    qemu.fill(stack.clone(), PAINT)?;
                    self.living.insert(sp, Living { task, stack });
                }
                // It starts once, and maybe with a `wfi`, which a step would never get past.
                if is_idle {
                    return qemu.clear_breakpoint(pc);
                }
            }
            Breakpoint::Exit => {
                if let Some(ended) = self.living.remove(&stack.end) {
                    self.read(qemu, ended)?;
                }
            }
        }
        qemu.step()
    }

    /// Counts the tasks that have not ended.
    pub(super) fn read_living(&mut self, qemu: &mut Debugger) -> Result<()> {
        let mut living = std::mem::take(&mut self.living).into_values();
        living.try_for_each(|task| self.read(qemu, task))
    }

    fn read(&mut self, qemu: &mut Debugger, Living { task, stack }: Living) -> Result<()> {
        let words = qemu.read(stack)?;
        let used = words.iter().skip_while(|&&word| word == PAINT).count();
        self.uses[task].record(4 * used as u32, 4 * words.len() as u32);
        Ok(())
    }
}
