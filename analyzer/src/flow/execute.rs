//! The effect of one instruction on a state.

use super::history::FrameAccess;
use super::jumps::Source;
use super::walk::Walker;
use super::{Obstacle, State, Store, Term, Value, Values};
use crate::thumb::{
    self, Access, Arithmetic, Block, Indexing, Instruction, LR, Op, Operand, PC, Reg, SP,
};
use crate::vectors::VTOR;

impl Walker<'_> {
    /// Returns the address of the next instruction, if execution goes on there.
    pub(super) fn execute(
        &mut self,
        at: u32,
        instruction: Instruction,
        state: &mut State,
    ) -> Option<u32> {
        let next = at + instruction.length;
        self.uses_fpu |= instruction.uses_fpu;
        match instruction.op {
            Op::Nothing | Op::DisableInterrupts => {}
            Op::SecureGateway => self.is_secure_entry = true,
            Op::Move(target, operand) => {
                let value = self.operand(at, operand, state);
                self.write(at, target, value, state)?;
            }
            Op::MoveTop(target, top) => {
                let low = self.operand(at, Operand::Register(target), state);
                let value = match self.values[low] {
                    Term::Constant(low) => {
                        self.values.constant(low & 0xFFFF | u32::from(top) << 16)
                    }
                    _ => self.values.opaque(at, 0),
                };
                self.literals.extend(self.values.as_constant(value));
                self.write(at, target, value, state)?;
            }
            Op::Address(target, address) => {
                let value = self.literal(address);
                self.write(at, target, value, state)?;
            }
            Op::Compute(op, target, a, b) => {
                let (a, b) = (self.operand(at, a, state), self.operand(at, b, state));
                let value = self.compute(op, a, b, state);
                // Code that may not read its own flash builds an address byte by byte.
                let is_shift_by_byte = |code: u32| code & 0xFFC0 == 0x0200;
                let previous = || self.around.image.read(at.wrapping_sub(2), 2);
                let is_address =
                    |&sum: &u32| sum > 0xFF || previous().is_some_and(is_shift_by_byte);
                self.literals.extend(
                    self.values
                        .as_constant(value)
                        .filter(|sum| op == Arithmetic::Add && is_address(sum)),
                );
                self.write(at, target, value, state)?;
            }
            Op::MultiplyAdd(target, a, b, addend) => {
                let [a, b, addend] =
                    [a, b, addend].map(|r| self.operand(at, Operand::Register(r), state));
                let product = self.compute(Arithmetic::Multiply, a, b, state);
                let value = self.compute(Arithmetic::Add, addend, product, state);
                self.write(at, target, value, state)?;
            }
            Op::Clobber(mask) if mask & (1 << SP | 1 << PC) == 0 => self.clobber(at, mask, state),
            Op::Load(access) => self.load_single(at, access, state)?,
            Op::Store(access) => self.store_single(at, access, state)?,
            Op::StoreExclusive(access, status) => {
                self.store_single(at, access, state)?;
                let value = self.values.opaque(at, 0);
                self.write(at, status, value, state)?;
            }
            Op::LoadBlock(block) => self.load_block(at, block, state)?,
            Op::StoreBlock(block) => self.store_block(at, block, state)?,
            Op::Branch {
                target,
                conditional,
            } => {
                // A branch to the next instruction is a second edge from here to there.
                if target != next {
                    self.branch(at, target, state.clone());
                    conditional.then_some(())?;
                }
            }
            Op::Call(target) => self.branch_and_link(at, next, target, state)?,
            Op::CallRegister(register) => {
                let target = self.operand(at, Operand::Register(register), state);
                self.call_value(at, next, target, state)?;
            }
            Op::BranchRegister(register) => {
                let target = self.operand(at, Operand::Register(register), state);
                let source = if register == LR {
                    Source::LinkRegister
                } else {
                    Source::Other
                };
                self.jump(at, target, source, state);
                return None;
            }
            Op::TableBranch { base, width } => {
                let table = self.operand(at, Operand::Register(base), state);
                self.table_branch(at, table, width, state);
                return None;
            }
            // The debugger or the kernel answers in r0, and may write through any pointer.
            Op::Breakpoint => {
                self.has_breakpoint = true;
                self.clobber(at, 1, state);
            }
            Op::SupervisorCall(number) => {
                self.pass_arguments(0xF, state);
                state.write_anywhere();
                self.clobber(at, 0xF, state);
                return Some(if self.has_inline_operands(at, number) {
                    next + 4
                } else {
                    next
                });
            }
            Op::WriteSpecial(thumb::SYSM_MSP, register) => {
                let value = self.operand(at, Operand::Register(register), state);
                self.write(at, SP, value, state)?;
            }
            Op::WriteSpecial(number, _) => self.switches_task |= number == thumb::SYSM_MSP + 1,
            Op::Trap => return None,
            Op::Clobber(_) | Op::IfThen(_) | Op::Unknown => {
                self.obstacle(at, Obstacle::UnknownInstruction);
                return None;
            }
        }
        Some(next)
    }

    /// The original Hopter compiler puts two halfwords of data after these, with no mapping symbol.
    fn has_inline_operands(&self, at: u32, number: u8) -> bool {
        const BGE_OVER_OPERANDS: u32 = 0xDA02;
        let image = self.around.image;
        let is_stack_check =
            number >= 254 && image.read(at.wrapping_sub(2), 2) == Some(BGE_OVER_OPERANDS);
        is_stack_check
            || matches!(number, 252 | 254 | 255) && image.symbols.named("HopterReset").is_some()
    }

    fn literal(&mut self, constant: u32) -> Value {
        self.literals.push(constant);
        self.values.constant(constant)
    }

    fn operand(&mut self, at: u32, operand: Operand, state: &State) -> Value {
        let mut read = |register| match register {
            PC => self.values.constant(at.wrapping_add(4)),
            _ => state.register(register),
        };
        match operand {
            Operand::Register(register) => read(register),
            Operand::Immediate(constant) => self.values.constant(constant),
            Operand::Shifted(register, shift, bits) => {
                let (value, bits) = (read(register), self.values.constant(bits.into()));
                self.values.binary(shift, value, bits)
            }
        }
    }

    pub(super) fn compute(
        &mut self,
        op: Arithmetic,
        a: Value,
        b: Value,
        state: &mut State,
    ) -> Value {
        // A switch adds its table's address to an index that has an offset of its own. Folded
        // together, the two would put the table in the wrong place.
        let is_table = |values: &Values, value| {
            values
                .as_constant(value)
                .is_some_and(|at| self.code.contains(&at))
        };
        let is_index = |values: &Values, value| {
            values.frame_offset(value).is_none() && values.split(value).1 != 0
        };
        let is_switch = [(a, b), (b, a)]
            .iter()
            .any(|&(table, index)| is_table(&self.values, table) && is_index(&self.values, index));
        let result = if op == Arithmetic::Add && is_switch {
            self.values.intern(Term::Binary(op, a, b))
        } else {
            self.values.binary(op, a, b)
        };
        if self.values.frame_offset(result).is_none() {
            state.expose(&self.values, a);
            state.expose(&self.values, b);
        }
        result
    }

    pub(super) fn clobber(&mut self, at: u32, mask: u16, state: &mut State) {
        for register in thumb::registers(mask) {
            state.registers[usize::from(register)] = self.values.opaque(at, register.into());
        }
    }

    /// Returns `None` if execution does not go on with the next instruction.
    fn write(&mut self, at: u32, register: Reg, value: Value, state: &mut State) -> Option<()> {
        match register {
            PC => {
                self.jump(at, value, Source::Other, state);
                return None;
            }
            SP if self.values.frame_offset(value).is_none() => {
                return self.lose_stack_pointer(at, value);
            }
            SP => state.registers[usize::from(SP)] = value.fresh(),
            _ => state.registers[usize::from(register)] = value,
        }
        Some(())
    }

    /// SP gets a value at no known distance from the entry SP. The walk goes on at the depth that
    /// it had, which yields the known part of the frame.
    fn lose_stack_pointer(&mut self, at: u32, value: Value) -> Option<()> {
        const NON_LOCAL_JUMPS: [&str; 4] =
            ["longjmp", "_longjmp", "siglongjmp", "__restore_core_regs"];
        if self.function().is_one_of(&NON_LOCAL_JUMPS) {
            return None;
        }
        let parts = self.values.ingredients([value]);
        if parts.iter().any(|part| part.fresh() == Value::entry(SP)) {
            self.obstacle(at, Obstacle::DynamicFrame);
        } else if !self.is_top_of_stack(value) && !self.function().is_one_of(&["_mainCRTStartup"]) {
            // newlib's start-up code sets up the stack once more, before anything is on it.
            self.obstacle(at, Obstacle::StackSwitch);
        }
        Some(())
    }

    /// Whether the value is the initial SP: the constant, or the first word of the vector table.
    fn is_top_of_stack(&self, value: Value) -> bool {
        let loaded_from = |value| match self.values[value] {
            Term::Load { address, .. } => Some(address),
            _ => None,
        };
        let constant = self.values.as_constant(value);
        let register = loaded_from(value)
            .and_then(loaded_from)
            .and_then(|at| self.values.as_constant(at));
        constant.is_some() && constant == self.around.initial_sp || register == Some(VTOR)
    }

    /// The address that is accessed, and the new value of the base if it changes.
    fn addresses(&mut self, at: u32, access: Access, state: &mut State) -> (Value, Option<Value>) {
        let base = match access.base {
            PC => self.values.constant(at.wrapping_add(4) & !3),
            register => state.register(register),
        };
        let moved = match access.offset {
            Operand::Immediate(offset) => self.values.offset(base, offset.cast_signed()),
            index => {
                let index = self.operand(at, index, state);
                self.compute(Arithmetic::Add, base, index, state)
            }
        };
        match access.indexing {
            Indexing::Offset => (moved, None),
            Indexing::Before => (moved, Some(moved)),
            Indexing::After => (base, Some(moved)),
        }
    }

    fn load_single(&mut self, at: u32, access: Access, state: &mut State) -> Option<()> {
        let (address, moved) = self.addresses(at, access, state);
        let mut loaded = [None; 2];
        for (index, register) in [Some(access.register), access.second]
            .into_iter()
            .flatten()
            .enumerate()
        {
            let address = self.values.offset(address, 4 * index as i32);
            // A literal is constant even where the code lies in RAM.
            let literal = self
                .values
                .as_constant(address)
                .filter(|_| access.base == PC);
            let mut value = match literal.and_then(|at| self.around.image.read(at, access.width)) {
                Some(literal) => self.literal(literal),
                None => self.load(at, address, access.width, state),
            };
            if access.signed {
                let unused = self.values.constant(32 - 8 * u32::from(access.width));
                value = self.values.binary(Arithmetic::ShiftLeft, value, unused);
                value = self
                    .values
                    .binary(Arithmetic::ShiftRightSigned, value, unused);
            }
            loaded[index] = Some((register, value));
        }
        self.finish_load(at, access.base, moved, loaded.into_iter().flatten(), state)
    }

    fn load_block(&mut self, at: u32, block: Block, state: &mut State) -> Option<()> {
        let base = self.operand(at, Operand::Register(block.base), state);
        let mut loaded = smallvec::SmallVec::<[_; 16]>::new();
        for (register, offset) in thumb::registers(block.registers).zip((block.start..).step_by(4))
        {
            let address = self.values.offset(base, offset);
            loaded.push((register, self.load(at, address, 4, state)));
        }
        let moved = (block.writeback != 0).then(|| self.values.offset(base, block.writeback));
        self.finish_load(at, block.base, moved, loaded, state)
    }

    fn finish_load(
        &mut self,
        at: u32,
        base: Reg,
        moved: Option<Value>,
        loaded: impl IntoIterator<Item = (Reg, Value)>,
        state: &mut State,
    ) -> Option<()> {
        if let Some(moved) = moved {
            self.write(at, base, moved, state)?;
        }
        loaded
            .into_iter()
            .try_for_each(|(register, value)| self.write(at, register, value, state))
    }

    pub(super) fn load(&mut self, at: u32, address: Value, width: u8, state: &State) -> Value {
        let image = self.around.image;
        // Address 0 is flash on many chips, but a load from a small constant is a null pointer's.
        let constant = self
            .values
            .as_constant(address)
            .filter(|&at| at >= 0x40 && image.is_constant(at));
        if let Some(constant) = constant.and_then(|at| image.read(at, width)) {
            return self.literal(constant);
        }
        let value = state.load(&mut self.values, address, width);
        self.note_frame_access(at, address, width, value);
        value
    }

    fn store_single(&mut self, at: u32, access: Access, state: &mut State) -> Option<()> {
        let (address, moved) = self.addresses(at, access, state);
        for (register, offset) in [Some(access.register), access.second]
            .into_iter()
            .flatten()
            .zip([0, 4])
        {
            let value = self.operand(at, Operand::Register(register), state);
            let address = self.values.offset(address, offset);
            self.store(at, address, access.width, value, state);
        }
        moved.map_or(Some(()), |moved| self.write(at, access.base, moved, state))
    }

    fn store_block(&mut self, at: u32, block: Block, state: &mut State) -> Option<()> {
        let base = self.operand(at, Operand::Register(block.base), state);
        let start = self.values.offset(base, block.start);
        if block.registers == 0 {
            self.overwrite(at, start, block.bytes.into(), state);
        }
        // A prologue pushes some registers only to make room, and hands nothing on by it.
        let is_prologue = block.base == SP && block.registers >> LR & 1 == 1;
        for (register, offset) in thumb::registers(block.registers).zip((0..).step_by(4)) {
            let value = self.operand(at, Operand::Register(register), state);
            let address = self.values.offset(start, offset);
            if is_prologue && value == Value::entry(register) {
                state.store(&self.values, address, 4, value);
            } else {
                self.store(at, address, 4, value, state);
            }
        }
        if block.writeback == 0 {
            return Some(());
        }
        let moved = self.values.offset(base, block.writeback);
        self.write(at, block.base, moved, state)
    }

    pub(super) fn store(
        &mut self,
        at: u32,
        address: Value,
        width: u8,
        value: Value,
        state: &mut State,
    ) {
        state.store(&self.values, address, width, value);
        self.output.published.push(value);
        self.note_frame_access(at, address, width, value);
        if self.values.frame_offset(address).is_none() {
            self.output.stores.push(Store {
                address,
                value,
                width,
            });
        }
    }

    /// Fills `length` bytes at `address` with something unknown.
    pub(super) fn overwrite(&mut self, at: u32, address: Value, length: u32, state: &mut State) {
        if self.values.frame_offset(address).is_none() && length <= 8 {
            for offset in (0..length).step_by(4) {
                let (address, value) = (
                    self.values.offset(address, offset as i32),
                    self.values.opaque(at, offset),
                );
                self.store(at, address, 4, value, state);
            }
        } else {
            self.output.published.push(address);
            state.overwrite(&self.values, address, length);
        }
    }

    fn note_frame_access(&mut self, at: u32, address: Value, width: u8, value: Value) {
        if let (4, Some(offset)) = (width, self.values.frame_offset(address)) {
            self.output.accesses.push(FrameAccess {
                address: at,
                offset,
                value,
            });
        }
    }
}
