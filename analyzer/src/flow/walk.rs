//! Follows a function's control flow until its states no longer change.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::history::{History, Stretch};
use super::{Callee, Flow, Obstacle, Site, State, Store, Summary, Value, Values};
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
pub(crate) struct Surroundings<'a> {
    pub image: &'a Image<'a>,
    pub functions: &'a mut Functions,
    /// The functions that have been walked so far.
    pub flows: &'a [Option<Flow>],
    /// Of the others, those that are known not to return.
    pub diverging: &'a FxHashSet<FunctionId>,
    /// The pointers to `Display::fmt` and its siblings.
    pub formatters: &'a FxHashSet<u32>,
    pub landing_pads: &'a [LandingPad],
    pub initial_sp: Option<u32>,
}

/// Executes the function symbolically. `targets` are those of its survey.
pub(crate) fn walk(surroundings: Surroundings<'_>, id: FunctionId, targets: Vec<u32>) -> Flow {
    let functions = &*surroundings.functions;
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
        code,
        targets,
        values: Values::new(),
        blocks: Vec::new(),
        block_ids: FxHashMap::default(),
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
    walker.finish(outputs)
}

/// What the latest pass over a block found.
#[derive(Default)]
pub(super) struct Output {
    pub deepest: i32,
    pub sites: Vec<Site>,
    pub obstacles: Vec<(u32, Obstacle)>,
    pub stores: Vec<Store>,
    /// Values that leave the function's sight.
    pub published: Vec<Value>,
    pub exits: Vec<State>,
    pub stretch: Option<Stretch>,
    /// The blocks that it leads to, with the state that each gets.
    edges: Vec<(usize, State)>,
    /// Whether it jumps to a merged value, which may yet gain inputs.
    pub jumps_to_merge: bool,
}

struct Block {
    address: u32,
    state: State,
    /// The formatting functions in its first state that are yet to be passed on.
    formatters: Vec<u32>,
    /// The only edge that leads here, as long as there is just one: a block, and a count within it.
    only_edge: Option<(usize, u32)>,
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
    targets: Vec<u32>,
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
        let formatters =
            state.fresh_constants(&self.values, |word| self.around.formatters.contains(&word));
        let ids = self.block_ids.entry(to).or_default();
        let mut at_depth = ids
            .iter()
            .filter(|&&id| self.blocks[id].state.depth(&self.values) == depth);
        let fallback = at_depth.clone().next();
        let known = at_depth
            .find(|&&id| self.blocks[id].formatters == formatters)
            .or(fallback.filter(|_| ids.len() >= MOST_VARIANTS));
        let Some(&id) = known else {
            let depths: FxHashSet<_> = ids
                .iter()
                .map(|&id| self.blocks[id].state.depth(&self.values))
                .collect();
            if fallback.is_none() && depths.len() == MOST_DEPTHS {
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
                output,
            });
        };
        self.output.edges.push((id, state.clone()));
        let block = &mut self.blocks[id];
        let state = if edge.is_some() && block.only_edge == edge {
            state
        } else {
            block.only_edge = None;
            block.state.merge(&state, &mut self.values, id as u32)
        };
        if state != block.state {
            block.state = state;
            self.queue.insert((to, id));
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
            self.blocks[*id]
                .state
                .add_inputs_from(state, &mut self.values, *id as u32);
        }
        outputs
    }

    fn run(&mut self, block: usize) {
        self.current = block;
        let (mut address, mut state) =
            (self.blocks[block].address, self.blocks[block].state.clone());
        let stretch = Stretch {
            code: address..address,
            on_entry: state.registers,
            writes: Vec::new(),
            accesses: Vec::new(),
        };
        self.output = Output {
            stretch: Some(stretch),
            ..Output::default()
        };
        let next_target = self
            .targets
            .get(self.targets.partition_point(|&target| target <= address));
        let data = self.around.image.symbols.start_of_data(address);
        let end = next_target
            .map_or(data, |&target| target.min(data))
            .min(self.code.end);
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
        self.blocks[block].output = std::mem::take(&mut self.output);
    }

    pub(super) fn fetch(&mut self, address: u32) -> Option<Instruction> {
        let Some(steps_left) = self.steps_left.checked_sub(1) else {
            self.obstacle(self.code.start, Obstacle::TooComplex);
            return None;
        };
        self.steps_left = steps_left;
        let instruction = thumb::decode(self.around.image.bytes_at(address), address);
        match instruction {
            None => self.obstacle(address, Obstacle::MissingCode),
            Some(Instruction { length, .. }) => {
                let first = address.wrapping_sub(self.code.start) as usize / 2;
                self.visited
                    .get_mut(first..first + length as usize / 2)
                    .unwrap_or_default()
                    .fill(true);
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
        if let Some(stretch) = &mut self.output.stretch {
            let end = address + instruction.length;
            stretch.code.end = stretch.code.end.max(end);
            let changes = (0..)
                .zip(before.iter().zip(state.registers))
                .filter(|(_, (old, new))| *old != new);
            stretch
                .writes
                .extend(changes.map(|(register, (_, new))| (end, register, new)));
        }
        next
    }

    pub(super) fn starts_function(&self, address: u32) -> bool {
        address != self.code.start && self.around.functions.is_declared(address)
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

    fn finish(mut self, outputs: Vec<Output>) -> Flow {
        let mut all = Output::default();
        let mut history = History::default();
        for mut output in outputs {
            all.deepest = all.deepest.max(output.deepest);
            all.sites.append(&mut output.sites);
            all.obstacles.append(&mut output.obstacles);
            all.stores.append(&mut output.stores);
            all.published.append(&mut output.published);
            all.exits.append(&mut output.exits);
            history.stretches.extend(output.stretch);
        }
        history.stretches.sort_by_key(|stretch| stretch.code.start);
        all.sites.sort_by_key(|site| site.address);
        all.obstacles.sort_unstable();
        all.obstacles.dedup();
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
        self.values.finish();
        self.literals.sort_unstable();
        self.literals.dedup();
        Flow {
            frame: all.deepest.unsigned_abs(),
            published: self.values.constants_in(all.published),
            values: self.values,
            sites: all.sites,
            obstacles: all.obstacles,
            stores: all.stores,
            summary,
            history,
            literals: self.literals,
            uses_fpu: self.uses_fpu,
            is_secure_entry: self.is_secure_entry,
        }
    }
}
