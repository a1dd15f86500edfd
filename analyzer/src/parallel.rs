//! Spreads work over the processor's cores. Results come in order, whatever the timing.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// More threads would take longer to start than a firmware takes to analyze.
const MOST_THREADS: usize = 8;
/// As much as a main thread usually has. Demangling recurses.
const STACK_BYTES: usize = 8 << 20;

/// `None` if there is one core, or if the system grants no threads.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism()
        .ok()?
        .get()
        .min(MOST_THREADS);
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES);
    (threads > 1).then(|| pool.build().ok())?
});

pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    match &*POOL {
        Some(pool) if items.len() > 1 => pool.install(|| items.par_iter().map(&work).collect()),
        _ => items.iter().map(work).collect(),
    }
}

pub(crate) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    match &*POOL {
        Some(pool) => pool.join(first, second),
        None => (first(), second()),
    }
}

/// Frees a large value without keeping the caller waiting.
pub(crate) fn discard(value: impl Send + 'static) {
    if let Some(pool) = &*POOL {
        pool.spawn(move || drop(value));
    }
}
