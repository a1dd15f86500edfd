//! The kernel's own lock-free source, run under every interleaving of a task and two nested
//! handlers.

#![allow(dead_code, reason = "the kernel's files have more than the checks use")]

// The kernel's files find the preempting atomics under the names that they import.
extern crate self as portable_atomic;
use atomic::{AtomicBool, AtomicUsize};

mod atomic;
mod explorer;
#[path = "../../../src/sync/ring.rs"]
mod ring;
#[path = "../../../src/sched/soft_lock.rs"]
mod soft_lock;

#[allow(unsafe_code)]
mod without_recheck {
    include!(concat!(env!("OUT_DIR"), "/without_recheck.rs"));
}

mod sched {
    pub(crate) fn fence() {}
}

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use explorer::{Context, explore, preemption_point};

/// Each operation adds one to a total: at once with full access, and otherwise through a note.
#[derive(Default)]
struct Ledger {
    operations: Cell<u32>,
    notes: Cell<u32>,
    total: Cell<u32>,
    in_use: Cell<bool>,
}

impl Ledger {
    fn add(&self, amount: impl FnOnce() -> u32) {
        assert!(!self.in_use.replace(true), "two contexts have full access");
        preemption_point();
        self.total.set(self.total.get() + amount());
        preemption_point();
        self.in_use.set(false);
    }
}

macro_rules! soft_lock_check {
    ($name:ident, $module:ident) => {
        impl $module::Deferred for Rc<Ledger> {
            fn catch_up(&mut self) {
                self.add(|| self.notes.take());
            }
        }

        fn $name() -> u64 {
            explore(|| {
                let ledger = Rc::new(Ledger::default());
                let lock = $module::SoftLock::new(ledger.clone());
                move |context| {
                    let ((), full) = lock.with(|data| {
                        match data {
                            Some(data) => data.add(|| 1),
                            None => {
                                preemption_point();
                                ledger.notes.set(ledger.notes.get() + 1);
                            }
                        }
                        ledger.operations.set(ledger.operations.get() + 1);
                    });
                    assert!(
                        full || context != Context::Task,
                        "a task got partial access"
                    );
                    // Whoever has had full access may now switch tasks.
                    let settled = ledger.total.get() == ledger.operations.get();
                    assert!(settled || !full, "an operation was left behind");
                }
            })
        }
    };
}

soft_lock_check!(check_soft_lock, soft_lock);
soft_lock_check!(check_without_recheck, without_recheck);

#[test]
fn the_soft_lock_excludes_and_leaves_nothing_behind() {
    let interleavings = check_soft_lock();
    println!("{interleavings} interleavings");
    assert!(interleavings > 10_000);
}

#[test]
#[should_panic = "an operation was left behind"]
fn the_soft_lock_needs_its_recheck() {
    check_without_recheck();
}

/// Every context pushes or pops as `pushes` says, on a ring that holds `stock` values already.
fn check_ring(stock: u32, pushes: [bool; 3]) {
    explore(|| {
        let ring = ring::Ring::<u32, 2>::new();
        (0..stock).for_each(|value| ring.push(value).unwrap());
        let (fresh, inside) = (Cell::new(stock), RefCell::new(Vec::from_iter(0..stock)));
        let take_out = move |inside: &RefCell<Vec<u32>>, value| {
            let position = inside.borrow().iter().position(|&other| other == value);
            inside
                .borrow_mut()
                .remove(position.expect("a value came out twice"));
        };
        move |context| {
            if pushes[context as usize] {
                let value = fresh.replace(fresh.get() + 1);
                inside.borrow_mut().push(value);
                ring.push(value)
                    .unwrap_or_else(|refused| take_out(&inside, refused));
            } else if let Some(value) = ring.pop() {
                take_out(&inside, value);
            }
            if context == Context::Task {
                explorer::stop_preempting();
                std::iter::from_fn(|| ring.pop()).for_each(|value| take_out(&inside, value));
                assert_eq!((ring.len(), inside.take()), (0, vec![]), "a value was lost");
            }
        }
    });
}

#[test]
fn the_ring_loses_and_duplicates_nothing() {
    for stock in 0..=2 {
        for roles in 0..8 {
            check_ring(stock, [1, 2, 4].map(|bit| roles & bit != 0));
        }
    }
}
