//! Chooses the functions that get a guard, and the calls that go through it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hopter_kernel_abi::guard::Reluctance;
use hopter_stack_analyzer::survey::{Author, Call, Routine, Survey, Way};

use crate::Error;
use crate::depths::{self, fails};
use crate::iterators::is_iteration;

/// The most that a task can take past its limit without a guard seeing it.
const SLACK: u64 = 256;

/// Why a function has a guard.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// For a delayed overflow to panic in. Only the application's own calls go through it.
    Poll,
    /// To see the limit in time.
    Depth,
    Cycle,
}

/// An iterator may panic where it recurses, as a dependency's function may.
fn author(routine: &Routine) -> Author {
    match routine.author {
        Author::Standard if is_iteration(&routine.name) => Author::Dependency,
        author => author,
    }
}

pub(crate) struct Placement<'a> {
    pub survey: &'a Survey,
    /// The nodes of the guarded tasks.
    pub roots: Vec<usize>,
    pub runtime: usize,
    /// The nodes that those can reach.
    is_reached: Vec<bool>,
    /// By function: whether it may get a guard, and its calls may be changed.
    is_editable: Vec<bool>,
    guards: BTreeMap<usize, Purpose>,
}

impl<'a> Placement<'a> {
    pub(crate) fn new(
        survey: &'a Survey,
        roots: Vec<usize>,
        runtime: usize,
    ) -> Result<Self, Error> {
        let function = |node: usize| survey.nodes[node].function;
        let is_reached = depths::reached(survey, roots.iter().copied().chain([runtime]), |_| true);
        let nodes = || 0..survey.nodes.len();
        let sealed = nodes().filter(|&node| survey.functions[function(node)].is_sealed);
        let is_sealed =
            depths::reached(survey, sealed.chain([runtime]), |call| !fails(survey, call));

        let mut is_editable = vec![false; survey.functions.len()];
        for node in nodes().filter(|&node| is_reached[node]) {
            is_editable[function(node)] = true;
        }
        for node in nodes().filter(|&node| is_sealed[node]) {
            is_editable[function(node)] = false;
        }
        // No guard may come between the start of a panic and the kernel's knowing of it.
        for (editable, routine) in is_editable.iter_mut().zip(&survey.functions) {
            *editable &= !routine.is_failure;
        }
        let mut placement = Self {
            survey,
            roots,
            runtime,
            is_reached,
            is_editable,
            guards: BTreeMap::new(),
        };
        placement.cut_cycles()?;
        let before_failure =
            depths::reached(survey, placement.roots.clone(), |call| !fails(survey, call));
        placement.add_polls(&before_failure);
        placement.cut_long_stretches(&before_failure);
        Ok(placement)
    }

    pub(crate) fn callee(&self, call: &Call) -> usize {
        self.survey.nodes[call.callee].function
    }

    /// Every call that a guarded task may make.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &'a Call> {
        self.calls_in(&self.is_reached)
    }

    fn calls_in(&self, is_chosen: &[bool]) -> impl Iterator<Item = &'a Call> {
        let nodes = self.survey.nodes.iter().zip(is_chosen);
        nodes
            .filter(|(_, chosen)| **chosen)
            .flat_map(|(node, _)| &node.calls)
    }

    pub(crate) fn is_guarded(&self, call: &Call) -> bool {
        let purpose = self.guards.get(&self.callee(call));
        purpose.is_some_and(|&purpose| self.would_pass(call, purpose))
    }

    fn would_pass(&self, call: &Call, purpose: Purpose) -> bool {
        let site = &self.survey.sites[call.site];
        let is_wanted = purpose != Purpose::Poll
            || self.survey.functions[self.callee(call)].author == Author::KernelPoll
            || site.is_by_application && site.reluctance == Reluctance::None;
        self.is_editable[self.callee(call)]
            && match site.way {
                Way::Branch => is_wanted && self.is_editable[site.function],
                // A pointer is changed for all who use it.
                Way::Pointer => true,
                Way::Fixed => false,
            }
    }

    /// For each function that some call reaches through a guard, the reluctance of that guard.
    ///
    /// Unsafe code assumes that its own helpers cannot panic, so a guard panics only where a
    /// programmer could have written `panic!()`.
    pub(crate) fn guards(&self) -> BTreeMap<usize, Reluctance> {
        let mut guards = BTreeMap::new();
        for call in self.calls().filter(|call| self.is_guarded(call)) {
            let (function, site) = (self.callee(call), &self.survey.sites[call.site]);
            let routine = &self.survey.functions[function];
            let may_panic = match author(routine) {
                Author::Application | Author::KernelPoll => true,
                Author::Dependency => self.guards[&function] == Purpose::Cycle,
                Author::Kernel => site.is_by_application,
                Author::Standard => false,
            };
            let own = if may_panic {
                routine.reluctance
            } else {
                Reluctance::Forbidden
            };
            let all = guards.entry(function).or_insert(own);
            *all = own.max(*all);
        }
        guards
    }

    fn add(&mut self, function: usize, purpose: Purpose) {
        let known = self.guards.entry(function).or_insert(purpose);
        *known = purpose.max(*known);
    }

    fn cut_cycles(&mut self) -> Result<(), Error> {
        loop {
            let components = depths::components(self.survey, |call| !self.is_guarded(call));
            let reached = components.iter().filter(|nodes| self.is_reached[nodes[0]]);
            let chosen = reached.filter_map(|nodes| self.best_cut(nodes));
            let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
            if chosen.is_empty() {
                return Ok(());
            }
            chosen
                .into_iter()
                .for_each(|function| self.add(function, Purpose::Cycle));
        }
    }

    /// If the stack can grow within the component, the function in it that is best to guard: one
    /// that can panic, and then one that many ways round pass.
    fn best_cut(&self, component: &[usize]) -> Option<Result<usize, Error>> {
        let survey = self.survey;
        let members: BTreeSet<_> = component.iter().collect();
        let inner = component.iter().flat_map(|&node| &survey.nodes[node].calls);
        let inner = inner.filter(|call| members.contains(&call.callee) && !self.is_guarded(call));
        inner.clone().find(|call| call.held > 0)?;

        let (mut entering, mut leaving) = (BTreeMap::new(), BTreeMap::new());
        for call in inner {
            *leaving
                .entry(survey.sites[call.site].function)
                .or_insert(0_u64) += 1;
            if self.would_pass(call, Purpose::Cycle) {
                *entering.entry(self.callee(call)).or_insert(0) += 1;
            }
        }
        let merit = |&(&function, entering): &(&usize, &u64)| {
            let routine = &survey.functions[function];
            let (author, reluctance) = (author(routine), routine.reluctance);
            let ways = entering * leaving.get(&function).unwrap_or(&0);
            (
                author > Author::Dependency,
                reluctance,
                author,
                Reverse(ways),
            )
        };
        let name = || {
            survey.functions[survey.nodes[component[0]].function]
                .name
                .clone()
        };
        let best = entering.iter().min_by_key(merit);
        Some(
            best.map(|(&function, _)| function)
                .ok_or_else(|| Error::Unguardable(name())),
        )
    }

    /// The application's calls into the kernel, and those of a recursion whose own guard would leak.
    fn add_polls(&mut self, before_failure: &[bool]) {
        let survey = self.survey;
        let is_poll = |call: &&Call| {
            let (caller, callee) = (survey.sites[call.site].function, self.callee(call));
            let helps_recursion = self.guards.get(&caller) == Some(&Purpose::Cycle)
                && survey.functions[caller].reluctance == Reluctance::LeaksArguments;
            survey.functions[callee].reluctance == Reluctance::None
                && match survey.functions[callee].author {
                    Author::Kernel | Author::KernelPoll => true,
                    Author::Application => helps_recursion,
                    Author::Dependency | Author::Standard => false,
                }
        };
        let polls = self.calls_in(before_failure).filter(is_poll);
        for function in polls.map(|call| self.callee(call)).collect::<Vec<_>>() {
            self.add(function, Purpose::Poll);
        }
        let useful = self.guards();
        self.guards.retain(|function, &mut purpose| {
            purpose != Purpose::Poll || useful.get(function) == Some(&Reluctance::None)
        });
    }

    /// From the leaves up, each function below which more than the slack would go unseen.
    fn cut_long_stretches(&mut self, before_failure: &[bool]) {
        let survey = self.survey;
        let mut unseen = vec![0; survey.nodes.len()];
        let is_seen = |this: &Self, call: &Call| this.is_guarded(call) || fails(survey, call);
        for component in depths::components(survey, |call| !is_seen(self, call)) {
            let instead = |call: &Call| is_seen(self, call).then_some(0);
            if depths::settle(survey, &component, &mut unseen, instead) > SLACK {
                for &node in component.iter().filter(|&&node| before_failure[node]) {
                    self.add(survey.nodes[node].function, Purpose::Depth);
                }
            }
        }
    }
}
