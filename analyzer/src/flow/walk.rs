//! Follows a function's control flow until its states no longer change.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::output::Output;
use super::survey::Survey;
use super::{Callee, Flow, Obstacle, Site, State, Summary, Value, Values};
use crate::ehabi::LandingPad;
use crate::functions::{Function, FunctionId, Functions};
use crate::image::Image;
use crate::thumb::{self, Instruction, Op};

/// Code is followed once for each depth at which it is reached, because the code after a call that
/// never returns can belong to another path. More depths than this mean a loop that grows the stack.
const MOST_DEPTHS: usize = 6;
/// Compilers merge the tails of `write!`s that differ in their arguments. Those paths are kept
/// apart, up to this many, so that each value stays with the function that formats it.
const MOST_VARIANTS: usize = 24;

/// What a walk needs to know about the rest of the image.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub image: &'a Image<'a>,
    pub functions: &'a Functions,
    pub surveys: &'a [Survey],
    /// The functions that have been walked so far.
    pub flows: &'a [Option<Box<Flow>>],
    /// The pointers to `Display::fmt` and its siblings.
    pub formatters: &'a FxHashSet<u32>,
    pub landing_pads: &'a [LandingPad],
    pub initial_sp: Option<u32>,
}

/// Executes the function symbolically.
///
/// # Errors
/// The addresses that it calls and at which no function is known yet.
pub(super) fn walk(surroundings: Surroundings<'_>, id: FunctionId) -> Result<Box<Flow>, Vec<u32>> {
    let (functions, targets) = (
        surroundings.functions,
        &surroundings.surveys[id.index()].targets,
    );
    let code = functions[id].range.clone();
    // A Rust function without a mangled name shows by what it calls.
    let mut family = targets
        .iter()
        .filter_map(|&target| functions.at(target))
        .chain([id]);
    let is_rust = family.any(|member| functions[member].is_rust());
    let mut walker = Walker {
        steps_left: 200_000 + 256 * code.len(),
        at_switch: None,
        visited: vec![false; code.len().div_ceil(2)],
        around: surroundings,
        id,
        bytes: surroundings.image.bytes_at(code.start),
        holds_functions: functions.has_others_inside(id),
        values: Values::new(48 + code.len().min(1 << 16)),
        translations: FxHashMap::default(),
        undiscovered: Vec::new(),
        names_formatter: false,
        values_seen: 0,
        code,
        targets,
        blocks: Vec::with_capacity(targets.len() + 1),
        block_ids: FxHashMap::with_capacity_and_hasher(targets.len() + 1, Default::default()),
        queue: BTreeSet::new(),
        current: usize::MAX,
        output: Output::default(),
        uses_fpu: false,
        is_secure_entry: false,
        switches_task: false,
        has_breakpoint: false,
        literals: Vec::new(),
    };
    walker.shared_edge(walker.code.start, State::on_entry(!is_rust));
    let outputs = walker.settle();
    if walker.undiscovered.is_empty() {
        Ok(Box::new(walker.finish(outputs)))
    } else {
        Err(walker.undiscovered)
    }
}

struct Block {
    address: u32,
    state: State,
    /// The formatting functions in its first state that are yet to be passed on.
    formatters: Vec<u32>,
    /// The only edge that leads here, as long as there is just one: a block, and a count within it.
    only_edge: Option<(usize, u32)>,
    has_merged: bool,
    output: Output,
}

pub(super) struct Walker<'a> {
    pub around: Surroundings<'a>,
    pub id: FunctionId,
    pub code: std::ops::Range<u32>,
    pub values: Values,
    pub output: Output,
    pub uses_fpu: bool,
    pub is_secure_entry: bool,
    /// Whether the function sets the process stack pointer.
    pub switches_task: bool,
    /// Whether it calls the debugger, which may end the program.
    pub has_breakpoint: bool,
    pub literals: Vec<u32>,
    /// The state at the function's first switch.
    pub at_switch: Option<State>,
    /// For each halfword of the function.
    pub visited: Vec<bool>,
    /// Room for [`Self::apply_summary`], kept from one call to the next.
    pub translations: FxHashMap<Value, Value>,
    pub undiscovered: Vec<u32>,
    /// From the function's start to the end of its section.
    bytes: &'a [u8],
    /// Whether another function's symbol lies within its code.
    holds_functions: bool,
    /// Whether any of the first `values_seen` values is a formatting function.
    names_formatter: bool,
    values_seen: usize,
    targets: &'a [u32],
    blocks: Vec<Block>,
    block_ids: FxHashMap<u32, SmallVec<[usize; 2]>>,
    /// Lowest address first, which is close to the order in which the code runs.
    queue: BTreeSet<(u32, usize)>,
    current: usize,
    steps_left: usize,
}

impl Walker<'_> {
    pub(super) fn function(&self) -> &Function {
        &self.around.functions[self.id]
    }

    pub(super) fn obstacle(&mut self, address: u32, obstacle: Obstacle) {
        self.output.obstacles.push((address, obstacle));
    }

    /// Continues at `to` in `state`, coming from the instruction at `from`.
    pub(super) fn edge(&mut self, from: u32, to: u32, state: State) {
        self.add_edge(Some((self.current, from)), to, state);
    }

    /// The same, where one instruction may lead to `to` in several states.
    pub(super) fn shared_edge(&mut self, to: u32, state: State) {
        self.add_edge(None, to, state);
    }

    fn add_edge(&mut self, edge: Option<(usize, u32)>, to: u32, state: State) {
        let depth = state.depth(&self.values);
        let formatters = self.formatters_in(&state);
        let ids = self.block_ids.entry(to).or_default();
        let mut at_depth = ids
            .iter()
            .filter(|&&id| self.blocks[id].state.depth(&self.values) == depth);
        let fallback = at_depth.clone().next();
        let known = at_depth
            .find(|&&id| self.blocks[id].formatters == formatters)
            .or(fallback.filter(|_| ids.len() >= MOST_VARIANTS));
        let Some(&id) = known else {
            let depth_of = |&id: &usize| self.blocks[id].state.depth(&self.values);
            let depths = || ids.iter().map(depth_of).collect::<FxHashSet<_>>().len();
            if fallback.is_none() && ids.len() >= MOST_DEPTHS && depths() == MOST_DEPTHS {
                return self.obstacle(to, Obstacle::DynamicFrame);
            }
            ids.push(self.blocks.len());
            self.output.edges.push((self.blocks.len(), state.clone()));
            self.queue.insert((to, self.blocks.len()));
            let output = Output::default();
            return self.blocks.push(Block {
                address: to,
                state,
                formatters,
                only_edge: edge,
                has_merged: false,
                output,
            });
        };
        self.output.edges.push((id, state.clone()));
        let block = &mut self.blocks[id];
        let state = if edge.is_some() && block.only_edge == edge {
            state
        } else {
            (block.only_edge, block.has_merged) = (None, true);
            block.state.merge(&state, &mut self.values, id as u32)
        };
        if state != block.state {
            block.state = state;
            self.queue.insert((to, id));
        }
    }

    fn formatters_in(&mut self, state: &State) -> Vec<u32> {
        let is_formatter = |word| self.around.formatters.contains(&word);
        // Most functions never name one, which spares a search at each edge.
        let mut recent = self.values.new_constants(&mut self.values_seen);
        self.names_formatter = self.names_formatter || recent.any(is_formatter);
        if self.names_formatter {
            state.fresh_constants(&self.values, is_formatter)
        } else {
            Vec::new()
        }
    }

    /// Runs blocks until nothing changes, and returns what each found last.
    fn settle(&mut self) -> Vec<Output> {
        let (mut outputs, mut checked, mut inputs_seen) = (Vec::new(), self.code.start, 0);
        while !self.queue.is_empty() || self.enter_missed_case(&mut checked) {
            outputs.push(std::mem::take(&mut self.output));
            while let Some((_, block)) = self.queue.pop_first() {
                self.run(block);
            }
            if std::mem::replace(&mut inputs_seen, self.values.inputs_added()) != inputs_seen {
                let waiting = self
                    .blocks
                    .iter()
                    .zip(0..)
                    .filter(|(block, _)| block.output.jumps_to_merge);
                self.queue
                    .extend(waiting.map(|(block, id)| (block.address, id)));
            }
        }
        outputs.extend(
            self.blocks
                .iter_mut()
                .map(|block| std::mem::take(&mut block.output)),
        );
        // Early passes saw a loop's first values as constants. Only the last pass counts.
        self.values.forget_inputs_at_meeting_points();
        for (id, state) in outputs.iter().flat_map(|output| &output.edges) {
            let block = &self.blocks[*id];
            if block.has_merged {
                block
                    .state
                    .add_inputs_from(state, &mut self.values, *id as u32);
            }
        }
        outputs
    }

    fn run(&mut self, block: usize) {
        self.current = block;
        let (mut address, mut state) =
            (self.blocks[block].address, self.blocks[block].state.clone());
        let next_target = self
            .targets
            .get(self.targets.partition_point(|&target| target <= address));
        let data = self.around.image.symbols.start_of_data(address);
        let end = next_target
            .map_or(data, |&target| target.min(data))
            .min(self.code.end);
        std::mem::swap(&mut self.output, &mut self.blocks[block].output);
        self.output.restart(address..end, &state);
        while let Some(instruction) = self.fetch(address) {
            if let Op::IfThen(pattern) = instruction.op {
                self.if_then(address, pattern, state);
                break;
            }
            let Some(next) = self.step(address, instruction, &mut state) else {
                break;
            };
            let may_stop = matches!(
                instruction.op,
                Op::Call(_) | Op::CallRegister(_) | Op::Breakpoint | Op::SupervisorCall(_)
            );
            if next >= end || !self.code.contains(&address) || self.starts_function(next) {
                self.fall_into(address, next, may_stop, state);
                break;
            }
            address = next;
        }
        std::mem::swap(&mut self.output, &mut self.blocks[block].output);
    }

    pub(super) fn fetch(&mut self, address: u32) -> Option<Instruction> {
        let Some(steps_left) = self.steps_left.checked_sub(1) else {
            self.obstacle(self.code.start, Obstacle::TooComplex);
            return None;
        };
        self.steps_left = steps_left;
        let bytes = if self.code.contains(&address) {
            &self.bytes[(address - self.code.start) as usize..]
        } else {
            self.around.image.bytes_at(address)
        };
        let instruction = thumb::decode(bytes, address);
        match instruction {
            None => self.obstacle(address, Obstacle::MissingCode),
            Some(Instruction { length, .. }) => {
                let first = address.wrapping_sub(self.code.start) as usize / 2;
                let last = first + length as usize / 2 - 1;
                if last < self.visited.len() {
                    (self.visited[first], self.visited[last]) = (true, true);
                }
            }
        }
        instruction
    }

    /// Executes one instruction, and returns the address of the next if execution goes on there.
    pub(super) fn step(
        &mut self,
        address: u32,
        instruction: Instruction,
        state: &mut State,
    ) -> Option<u32> {
        let before = state.registers;
        let next = self.execute(address, instruction, state);
        self.output.deepest = self.output.deepest.max(state.depth(&self.values));
        let end = address + instruction.length;
        if let Some(stretch) = &mut self.output.stretch {
            stretch.code.end = stretch.code.end.max(end);
        }
        let differs = |register: usize| u16::from(before[register] != state.registers[register]);
        let changed = (0..15).fold(0, |mask, register| mask | differs(register) << register);
        for register in thumb::registers(changed) {
            self.output
                .writes
                .push((end, register, state.register(register)));
        }
        next
    }

    pub(super) fn starts_function(&self, address: u32) -> bool {
        let may_start = self.holds_functions || !self.code.contains(&address);
        may_start && address != self.code.start && self.around.functions.is_declared(address)
    }

    /// Execution runs off the instruction at `from` into `next`. `may_stop` is for a call or a
    /// trap: if no code of this function follows it, the compiler knew that it does not return.
    pub(super) fn fall_into(&mut self, from: u32, next: u32, may_stop: bool, state: State) {
        let image = self.around.image;
        let is_code = image.symbols.end_of_data(next).is_none() && !image.bytes_at(next).is_empty();
        let leaves = next == self.code.end && self.function().has_size;
        // Compiled code has one depth at each address, so it cannot return to code of another.
        let depth = state.depth(&self.values);
        let is_other_depth = |&id: &usize| self.blocks[id].state.depth(&self.values) != depth;
        let is_foreign = self.function().has_size
            && self
                .block_ids
                .get(&next)
                .is_some_and(|ids| ids.iter().all(is_other_depth));
        if is_code && !(may_stop && is_foreign || leaves && (may_stop || self.has_breakpoint)) {
            // Padding after a call that never returns must not lead into the next function.
            let is_padding = leaves
                && image
                    .read(from, 2)
                    .is_some_and(|code| matches!(code, 0xBF00 | 0x46C0));
            if !is_padding || self.output.sites.is_empty() {
                self.branch(from, next, state);
            }
        }
    }

    fn finish(mut self, mut outputs: Vec<Output>) -> Flow {
        let (history, all) = (Output::history(&outputs), Output::sum(&mut outputs));
        let targets = all.sites.iter().filter_map(|site| match site.callee {
            Callee::Computed(target) => Some(site.arguments().iter().copied().chain([target])),
            Callee::Known(_) => None,
        });
        let targets = targets.flatten();
        let written_through = all.stores.iter().map(|store| store.address);
        let used = self.values.ingredients(
            all.published
                .iter()
                .copied()
                .chain(targets)
                .chain(written_through),
        );
        let follows_abi = all.deepest > 0 && !self.function().is_outlined();
        let summary = Summary::new(&mut self.values, &all, &used, follows_abi);
        let computed = all
            .sites
            .iter()
            .filter(|site| matches!(site.callee, Callee::Computed(_)));
        let passed = computed
            .clone()
            .flat_map(Site::arguments)
            .chain(summary.results());
        let handed_on = as_set(self.values.constants_in(passed.copied()));
        self.values.finish();
        Flow {
            handed_on,
            has_computed_calls: computed.count() > 0,
            frame: all.deepest.unsigned_abs(),
            published: as_set(self.values.constants_in(all.published)),
            values: self.values,
            sites: all.sites,
            obstacles: all.obstacles,
            stores: all.stores,
            summary,
            history,
            literals: as_set(self.literals),
            uses_fpu: self.uses_fpu,
            is_secure_entry: self.is_secure_entry,
        }
    }
}

/// Sorted, without repeats and without spare room.
fn as_set(mut words: Vec<u32>) -> Vec<u32> {
    words.sort_unstable();
    words.dedup();
    words.to_vec()
}
