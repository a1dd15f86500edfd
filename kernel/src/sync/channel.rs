//! A first-in, first-out channel with any number of producers and consumers.
//!
//! Values move under the scheduler's lock. Handlers still run meanwhile, but other tasks do not,
//! so a task never meets a half-written cell. Box a value that takes long to copy.

use super::Arc;
use super::ring::Ring;
use crate::sched::{self, WaitQueue};

struct Channel<T, const N: usize> {
    producers: WaitQueue,
    consumers: WaitQueue,
    ring: Ring<T, N>,
}

/// The end of a channel into which values go.
pub struct Producer<T, const N: usize>(Arc<Channel<T, N>>);

/// The end of a channel out of which values come.
pub struct Consumer<T, const N: usize>(Arc<Channel<T, N>>);

/// Allocates a channel that holds `N` values, a power of two. It never disconnects: an end works
/// on when all of the other kind have been dropped, since a restarted task may bring a new one.
pub fn create_channel<T, const N: usize>() -> (Producer<T, N>, Consumer<T, N>) {
    let channel = Arc::new(Channel {
        producers: WaitQueue::new(),
        consumers: WaitQueue::new(),
        ring: Ring::new(),
    });
    (Producer(channel.clone()), Consumer(channel))
}

impl<T, const N: usize> Producer<T, N> {
    /// Sends a value, and blocks while the channel is full.
    #[track_caller]
    pub fn produce(&self, mut value: T) {
        sched::assert_may_block();
        while let Err(refused) = self.try_produce_allow_isr(value) {
            value = refused;
            self.0.producers.wait_unless(|| self.0.ring.len() < N);
        }
    }

    /// Sends a value, or gives it back if the channel is full. A value that a preempted context is
    /// taking out still fills its place.
    pub fn try_produce_allow_isr(&self, value: T) -> Result<(), T> {
        let channel = &*self.0;
        sched::enter(|access| {
            channel
                .ring
                .push(value)
                .map(|()| channel.consumers.wake_one(access))
        })
    }
}

impl<T, const N: usize> Consumer<T, N> {
    /// Takes the oldest value, and blocks while the channel is empty.
    #[track_caller]
    #[inline(never)]
    pub fn consume(&self) -> T {
        sched::assert_may_block();
        loop {
            if let Some(value) = self.try_consume_allow_isr() {
                return value;
            }
            self.0.consumers.wait_unless(|| self.0.ring.len() > 0);
        }
    }

    /// Takes the oldest value, if there is one. A value that a preempted context is putting in is
    /// not there yet, and neither are those behind it.
    pub fn try_consume_allow_isr(&self) -> Option<T> {
        let channel = &*self.0;
        sched::enter(|access| {
            channel
                .ring
                .pop()
                .inspect(|_| channel.producers.wake_one(access))
        })
    }
}

impl<T, const N: usize> Clone for Producer<T, N> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, const N: usize> Clone for Consumer<T, N> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
