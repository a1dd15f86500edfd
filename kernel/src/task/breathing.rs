//! Tasks that alternate between waiting and working, of which only a few work at a time.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::builder::{Options, setters};
use super::{TaskBuildError, TaskBuilder};
use crate::arch::switch::current;
use crate::config::{BREATHING_CONCURRENCY, MAX_TASK_NUMBER};
use crate::sched::PerTask;
use crate::sync::Semaphore;

static PERMITS: Semaphore = Semaphore::new(BREATHING_CONCURRENCY, BREATHING_CONCURRENCY);
/// Only the task itself uses its entry.
static WORKING: PerTask<AtomicBool> =
    PerTask::new([const { AtomicBool::new(false) }; MAX_TASK_NUMBER]);

/// Lets the compiler drop all of this from an application that has no breathing task.
static IN_USE: AtomicBool = AtomicBool::new(false);

struct Permit;

impl Permit {
    fn take() -> Self {
        IN_USE.store(true, Relaxed);
        PERMITS.down();
        WORKING[current()].store(true, Relaxed);
        Self
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        give_up_work();
    }
}

/// Returns the current task's permit, if it has one.
pub(super) fn give_up_work() {
    if IN_USE.load(Relaxed) && WORKING[current()].load(Relaxed) {
        WORKING[current()].store(false, Relaxed);
        _ = PERMITS.try_up_allow_isr();
    }
}

/// A breathing task that has yet to be spawned. It runs `init` once, and then `wait` and `work` in
/// turn. At most `BREATHING_CONCURRENCY` tasks are in `work` together.
#[must_use = "a task does nothing until it is spawned"]
pub struct BreathingTaskBuilder<F, G, H, S, I> {
    options: Options,
    init: Option<F>,
    wait: Option<G>,
    work: Option<H>,
    values: PhantomData<fn() -> (S, I)>,
}

/// Begins to describe a breathing task.
#[inline(always)]
pub fn build_breathing<F, G, H, S, I>() -> BreathingTaskBuilder<F, G, H, S, I>
where
    F: FnOnce() -> S + Send + Sync + 'static,
    G: Fn(&mut S) -> I + Send + Sync + 'static,
    H: Fn(&mut S, I) + Send + Sync + 'static,
{
    BreathingTaskBuilder {
        options: Options::DEFAULT,
        init: None,
        wait: None,
        work: None,
        values: PhantomData,
    }
}

fn breathe<S, I>(init: impl FnOnce() -> S, wait: impl Fn(&mut S) -> I, work: impl Fn(&mut S, I)) {
    let mut state = init();
    loop {
        let item = wait(&mut state);
        let _permit = Permit::take();
        work(&mut state, item);
    }
}

/// The ordinary builder for the same task. A macro, so that the closure is `Clone` where its parts are.
macro_rules! plain {
    ($builder:ident) => {{
        let parts = $builder.init.zip($builder.wait).zip($builder.work);
        let entry = parts.map(|((init, wait), work)| move || breathe(init, wait, work));
        TaskBuilder {
            options: $builder.options,
            entry,
        }
    }};
}

impl<F, G, H, S, I> BreathingTaskBuilder<F, G, H, S, I>
where
    F: FnOnce() -> S + Send + Sync + 'static,
    G: Fn(&mut S) -> I + Send + Sync + 'static,
    H: Fn(&mut S, I) + Send + Sync + 'static,
{
    setters!();

    /// Sets what makes the task's state.
    #[inline(always)]
    pub fn set_init(mut self, init: F) -> Self {
        self.init = Some(init);
        self
    }

    /// Sets what blocks until there is an item to work on.
    #[inline(always)]
    pub fn set_wait(mut self, wait: G) -> Self {
        self.wait = Some(wait);
        self
    }

    /// Sets what works on an item.
    #[inline(always)]
    pub fn set_work(mut self, work: H) -> Self {
        self.work = Some(work);
        self
    }

    /// As [`TaskBuilder::spawn`].
    #[track_caller]
    #[inline(always)]
    pub fn spawn(self) -> Result<(), TaskBuildError> {
        plain!(self).spawn()
    }
}

#[cfg(feature = "unwind")]
impl<F, G, H, S, I> BreathingTaskBuilder<F, G, H, S, I>
where
    F: FnOnce() -> S + Send + Sync + Clone + 'static,
    G: Fn(&mut S) -> I + Send + Sync + Clone + 'static,
    H: Fn(&mut S, I) + Send + Sync + Clone + 'static,
{
    /// As [`TaskBuilder::spawn_restartable`]. A restart runs `init` again.
    #[track_caller]
    #[inline(always)]
    pub fn spawn_restartable(self) -> Result<(), TaskBuildError> {
        plain!(self).spawn_restartable()
    }

    /// As [`TaskBuilder::spawn_restartable_no_concur`].
    #[track_caller]
    #[inline(always)]
    pub fn spawn_restartable_no_concur(self) -> Result<(), TaskBuildError> {
        plain!(self).spawn_restartable_no_concur()
    }
}
