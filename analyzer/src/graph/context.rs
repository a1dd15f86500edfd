//! The chain of calls that is being explored, and the questions that travel up it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interner::{Id, Interner};
use crate::flow::Value;
use crate::functions::FunctionId;
use crate::pointers::{Answer, Hint, Origin, Path, Pointers, Query};
use crate::program::Program;
use crate::thumb::Reg;

/// What a function needs to know about its callers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// A [`Query`].
    Pointer(Reg, Id<Path>),
    /// How many of them are this function?
    Activations(FunctionId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reply {
    Pointer(Id<Answer>),
    Activations(u32),
}

type Hints = Id<Vec<Hint>>;

/// Where a trace sets out: the loads that it has to follow, and the types that are known already.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Start(Id<Path>, Hints);

/// A [`crate::pointers::Trace`], with its parts interned.
pub(super) struct Traced {
    local: Id<Answer>,
    queries: Box<[(Reg, Id<Path>, Hints)]>,
    pub selects_element: bool,
}

/// One function in the chain.
pub(super) struct Activation {
    pub function: FunctionId,
    /// The call that led here. `None` for a root, whose callers are unknown.
    caller: Option<Origin>,
    /// In the order of asking.
    pub asked: Vec<(Question, Reply)>,
    replies: FxHashMap<Question, Reply>,
}

impl Activation {
    pub(super) fn asked_for_pointers(&self) -> bool {
        self.asked
            .iter()
            .any(|(_, reply)| matches!(reply, Reply::Pointer(_)))
    }

    /// Whether it would have been explored differently as a root.
    pub(super) fn depends_on_callers(&self) -> bool {
        self.caller.is_some()
            && self
                .asked
                .iter()
                .any(|(_, reply)| *reply != Reply::Activations(0))
    }
}

pub(super) struct Chain<'a> {
    program: &'a Program<'a>,
    pointers: &'a Pointers<'a>,
    pub activations: Vec<Activation>,
    /// The replies made and the values traced so far.
    pub work: usize,
    /// Activations that have ended, kept for their memory.
    spare: Vec<Activation>,
    traces: FxHashMap<(Origin, Value, Start), Rc<Traced>>,
    /// The results of [`Answer::absorb`].
    absorbed: FxHashMap<(Id<Answer>, Id<Answer>, Hints), Id<Answer>>,
    paths: Interner<Path>,
    answers: Interner<Answer>,
    hints: Interner<Vec<Hint>>,
    no_hints: Hints,
}

impl<'a> Chain<'a> {
    pub(super) fn new(program: &'a Program<'a>, pointers: &'a Pointers<'a>) -> Self {
        let mut hints = Interner::default();
        Self {
            program,
            pointers,
            activations: Vec::new(),
            work: 0,
            spare: Vec::new(),
            traces: FxHashMap::default(),
            absorbed: FxHashMap::default(),
            paths: Interner::default(),
            answers: Interner::default(),
            no_hints: hints.id(Vec::new()),
            hints,
        }
    }

    pub(super) fn push(&mut self, function: FunctionId, caller: Option<Origin>) {
        let memory = self.spare.pop().map(|old| (old.asked, old.replies));
        let (asked, replies) = memory.unwrap_or_default();
        self.activations.push(Activation {
            function,
            caller,
            asked,
            replies,
        });
    }

    pub(super) fn pop(&mut self) {
        /// A larger table takes longer to clear than a small one to make.
        const LARGEST_SPARE: usize = 256;
        let old = self.activations.pop();
        if let Some(mut old) = old.filter(|old| old.asked.len() <= LARGEST_SPARE) {
            old.asked.clear();
            old.replies.clear();
            self.spare.push(old);
        }
    }

    pub(super) fn start(&mut self, path: Path, hints: Vec<Hint>) -> Start {
        Start(self.paths.id(path), self.hints.id(hints))
    }

    pub(super) fn trace(&mut self, origin: Origin, value: Value, start: Start) -> Rc<Traced> {
        let trace = || {
            let (path, hints) = (&self.paths[start.0], self.hints[start.1].clone());
            let trace = self.pointers.trace(origin, value, path, hints);
            self.work += trace.visits;
            let intern = |(query, hints): (Query, _)| {
                (
                    query.register,
                    self.paths.id(query.path),
                    self.hints.id(hints),
                )
            };
            Rc::new(Traced {
                queries: trace.queries.into_iter().map(intern).collect(),
                local: self.answers.id(trace.local),
                selects_element: trace.selects_element,
            })
        };
        self.traces
            .entry((origin, value, start))
            .or_insert_with(trace)
            .clone()
    }

    /// What a trace leaves to the caller: a register, and the path from there.
    pub(super) fn queries(&self, trace: &Traced) -> impl Iterator<Item = (Reg, &Path)> {
        trace
            .queries
            .iter()
            .map(|&(register, path, _)| (register, &self.paths[path]))
    }

    /// Completes a trace in the innermost function with its callers' answers.
    pub(super) fn complete(&mut self, trace: &Traced) -> Answer {
        for &(register, path, _) in &trace.queries {
            self.ask(Question::Pointer(register, path));
        }
        let answer = self.combine(self.activations.len() - 1, trace);
        answer
            .map(|id| self.answers[id].clone())
            .unwrap_or_default()
    }

    /// What `path` leads to from one of the innermost function's entry registers.
    pub(super) fn follow_argument(&mut self, register: Reg, path: Path) -> Answer {
        let trace = Traced {
            local: self.answers.id(Answer::default()),
            queries: [(register, self.paths.id(path), self.no_hints)].into(),
            selects_element: false,
        };
        self.complete(&trace)
    }

    /// How many times `function` is in the chain.
    pub(super) fn count(&mut self, function: FunctionId) -> u32 {
        let innermost = self
            .activations
            .last()
            .is_some_and(|last| last.function == function);
        match self.ask(Question::Activations(function)) {
            Reply::Activations(above) => above + u32::from(innermost),
            Reply::Pointer(_) => 0,
        }
    }

    /// Asks on behalf of the innermost function. Every function that the question passes through
    /// records it, because its own node depends on the reply as well.
    pub(super) fn ask(&mut self, question: Question) -> Reply {
        let top = self.activations.len() - 1;
        if let Some(&known) = self.activations[top].replies.get(&question) {
            return known;
        }
        // Each question here waits for the reply to the next, one level up.
        let (mut waiting, mut question) = (SmallVec::<[Question; 16]>::new(), question);
        loop {
            let level = top - waiting.len();
            match self.reply(level, question) {
                Ok(reply) => {
                    self.work += 1;
                    let activation = &mut self.activations[level];
                    activation.replies.insert(question, reply);
                    activation.asked.push((question, reply));
                    let Some(next) = waiting.pop() else {
                        return reply;
                    };
                    question = next;
                }
                Err(first) => waiting.push(std::mem::replace(&mut question, first)),
            }
        }
    }

    /// The reply for the activation at `level`, or what its caller must ask first.
    fn reply(&mut self, level: usize, question: Question) -> Result<Reply, Question> {
        let Activation {
            function, caller, ..
        } = self.activations[level];
        Ok(match (question, caller) {
            (Question::Activations(_), None) => Reply::Activations(0),
            (Question::Activations(counted), Some(caller)) => {
                match self.activations[level - 1].replies.get(&question) {
                    Some(Reply::Activations(above)) => {
                        Reply::Activations(above + u32::from(caller.function == counted))
                    }
                    _ => return Err(Question::Activations(counted)),
                }
            }
            (Question::Pointer(_, path), None) => {
                let is_formatting = self.program.functions[function].is_formatting();
                let answer = Answer::from_outside(&self.paths[path], is_formatting);
                Reply::Pointer(self.answers.id(answer))
            }
            (Question::Pointer(register, path), Some(caller)) => {
                let site = &self.program.flow(caller.function).sites[caller.site];
                let start = Start(path, self.no_hints);
                let trace = self.trace(caller, site.state.register(register), start);
                Reply::Pointer(self.combine(level - 1, &trace)?)
            }
        })
    }

    fn combine(&mut self, level: usize, trace: &Traced) -> Result<Id<Answer>, Question> {
        let mut answer = trace.local;
        for &(register, path, hints) in &trace.queries {
            let question = Question::Pointer(register, path);
            let Some(&Reply::Pointer(theirs)) = self.activations[level].replies.get(&question)
            else {
                return Err(question);
            };
            let absorb = || {
                let mut sum = self.answers[answer].clone();
                sum.absorb(&self.answers[theirs], &self.hints[hints]);
                self.answers.id(sum)
            };
            answer = *self
                .absorbed
                .entry((answer, theirs, hints))
                .or_insert_with(absorb);
        }
        Ok(answer)
    }
}
