//! The chain of calls that is being explored, and the questions that travel up it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::flow::Value;
use crate::functions::FunctionId;
use crate::names;
use crate::pointers::{Answer, Origin, Path, Pointers, Query, Trace};
use crate::program::Program;

/// What a function needs to know about its callers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Pointer(Query),
    /// How many of them are this function?
    Activations(FunctionId),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Reply {
    Pointer(Rc<Answer>),
    Activations(u32),
}

/// One function in the chain.
pub(super) struct Activation {
    pub function: FunctionId,
    /// The call that led here. `None` for a root, whose callers are unknown.
    caller: Option<Origin>,
    /// In the order of asking.
    pub asked: Vec<(Rc<Question>, Reply)>,
    replies: FxHashMap<Rc<Question>, Reply>,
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
    traces: FxHashMap<(Origin, Value, Path), Rc<Trace>>,
}

impl<'a> Chain<'a> {
    pub(super) fn new(program: &'a Program<'a>, pointers: &'a Pointers<'a>) -> Self {
        Self {
            program,
            pointers,
            activations: Vec::new(),
            work: 0,
            traces: FxHashMap::default(),
        }
    }

    pub(super) fn push(&mut self, function: FunctionId, caller: Option<Origin>) {
        self.activations.push(Activation {
            function,
            caller,
            asked: Vec::new(),
            replies: FxHashMap::default(),
        });
    }

    pub(super) fn trace(&mut self, origin: Origin, value: Value, path: &Path) -> Rc<Trace> {
        let trace = || {
            let trace = self.pointers.trace(origin, value, path, Vec::new());
            self.work += trace.visits;
            Rc::new(trace)
        };
        self.traces
            .entry((origin, value, path.clone()))
            .or_insert_with(trace)
            .clone()
    }

    /// Completes a trace in the innermost function with its callers' answers.
    pub(super) fn complete(&mut self, trace: &Trace) -> Answer {
        for (query, _) in &trace.queries {
            self.ask(&Rc::new(Question::Pointer(query.clone())));
        }
        self.combine(self.activations.len() - 1, trace)
            .unwrap_or_default()
    }

    /// How many times `function` is in the chain.
    pub(super) fn count(&mut self, function: FunctionId) -> u32 {
        let innermost = self
            .activations
            .last()
            .is_some_and(|last| last.function == function);
        match self.ask(&Rc::new(Question::Activations(function))) {
            Reply::Activations(above) => above + u32::from(innermost),
            Reply::Pointer(_) => 0,
        }
    }

    /// Asks on behalf of the innermost function. Every function that the question passes through
    /// records it, because its own node depends on the reply as well.
    pub(super) fn ask(&mut self, question: &Rc<Question>) -> Reply {
        let top = self.activations.len() - 1;
        let mut pending = vec![(top, question.clone())];
        while let Some((level, question)) = pending.last().cloned() {
            if self.activations[level].replies.contains_key(&question) {
                pending.pop();
                continue;
            }
            match self.reply(level, &question) {
                Ok(reply) => {
                    self.work += 1;
                    let activation = &mut self.activations[level];
                    activation.replies.insert(question.clone(), reply.clone());
                    activation.asked.push((question, reply));
                }
                Err(first) => pending.push((level - 1, Rc::new(first))),
            }
        }
        self.activations[top].replies[question].clone()
    }

    /// The reply for the activation at `level`, or what its caller must ask first.
    fn reply(&mut self, level: usize, question: &Question) -> Result<Reply, Question> {
        let Activation {
            function, caller, ..
        } = self.activations[level];
        Ok(match (question, caller) {
            (Question::Activations(_), None) => Reply::Activations(0),
            (&Question::Activations(counted), Some(caller)) => {
                match self.activations[level - 1].replies.get(question) {
                    Some(Reply::Activations(above)) => {
                        Reply::Activations(above + u32::from(caller.function == counted))
                    }
                    _ => return Err(Question::Activations(counted)),
                }
            }
            (Question::Pointer(query), None) => Reply::Pointer(Rc::new(Answer::from_outside(
                query,
                self.program.functions[function].any_name(names::is_formatting),
            ))),
            (Question::Pointer(query), Some(caller)) => {
                let value = self.program.flow(caller.function).sites[caller.site]
                    .state
                    .register(query.register);
                let trace = self.trace(caller, value, &query.path);
                Reply::Pointer(Rc::new(self.combine(level - 1, &trace)?))
            }
        })
    }

    fn combine(&self, level: usize, trace: &Trace) -> Result<Answer, Question> {
        let mut answer = trace.local.clone();
        for (query, hints) in &trace.queries {
            let question = Question::Pointer(query.clone());
            let Some(Reply::Pointer(theirs)) = self.activations[level].replies.get(&question)
            else {
                return Err(question);
            };
            answer.absorb(theirs, hints);
        }
        Ok(answer)
    }
}
