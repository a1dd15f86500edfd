//! Runs an operation in a task once for every way in which two handlers can preempt it and each
//! other. A handler runs to its end before what it has preempted goes on, so it is a plain call.

use std::cell::RefCell;
use std::rc::Rc;

/// How often each handler may fire in one run.
const FIRINGS: u8 = 2;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Context {
    #[default]
    Task,
    Low,
    High,
}

#[derive(Default)]
struct Exploration {
    /// Whether a handler fires, for each chance that one has had so far.
    decisions: Vec<bool>,
    taken: usize,
    running: Context,
    firings_left: [u8; 3],
    operation: Option<Rc<dyn Fn(Context)>>,
}

thread_local!(static STATE: RefCell<Exploration> = RefCell::default());

impl Exploration {
    fn next_handler(&mut self) -> Option<Context> {
        [Context::Low, Context::High].into_iter().find(|&handler| {
            if handler <= self.running || self.firings_left[handler as usize] == 0 {
                return false;
            }
            if self.taken == self.decisions.len() {
                self.decisions.push(false);
            }
            self.taken += 1;
            self.decisions[self.taken - 1]
        })
    }

    /// Moves on, depth first, to decisions that have not been tried.
    fn backtrack(&mut self) -> bool {
        let Some(last_refusal) = self.decisions.iter().rposition(|&fired| !fired) else {
            return false;
        };
        self.decisions.truncate(last_refusal);
        self.decisions.push(true);
        true
    }
}

pub(crate) fn preemption_point() {
    while !std::thread::panicking()
        && let Some(handler) = STATE.with_borrow_mut(Exploration::next_handler)
    {
        STATE.with_borrow_mut(|state| state.firings_left[handler as usize] -= 1);
        run_as(handler);
    }
}

pub(crate) fn stop_preempting() {
    STATE.with_borrow_mut(|state| state.firings_left = [0; 3]);
}

fn run_as(context: Context) {
    let (preempted, operation) = STATE.with_borrow_mut(|state| {
        (
            std::mem::replace(&mut state.running, context),
            state.operation.clone(),
        )
    });
    operation.unwrap()(context);
    STATE.with_borrow_mut(|state| state.running = preempted);
}

/// `set_up` makes a fresh state, and the operation on it. Returns the number of runs.
pub(crate) fn explore<F: Fn(Context) + 'static>(set_up: impl Fn() -> F) -> u64 {
    STATE.take();
    for runs in 1.. {
        let operation = Rc::new(set_up());
        STATE.with_borrow_mut(|state| {
            (state.taken, state.firings_left) = (0, [0, FIRINGS, FIRINGS]);
            state.operation = Some(operation.clone());
        });
        run_as(Context::Task);
        stop_preempting();
        STATE.with_borrow_mut(|state| state.operation = None);
        drop(operation);
        if !STATE.with_borrow_mut(Exploration::backtrack) {
            return runs;
        }
    }
    unreachable!()
}
