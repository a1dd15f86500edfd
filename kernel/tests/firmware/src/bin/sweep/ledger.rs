//! Keeps account of every value, and of every drop that has begun.

use core::sync::atomic::Ordering::SeqCst;

use portable_atomic::{AtomicBool, AtomicU8, AtomicUsize};

const MOST_VALUES: usize = 128;

static MADE: AtomicUsize = AtomicUsize::new(0);
static DROPS: [AtomicU8; MOST_VALUES] = [const { AtomicU8::new(0) }; MOST_VALUES];
static IS_DROPPING: AtomicUsize = AtomicUsize::new(0);
static WAS_WRONG: AtomicBool = AtomicBool::new(false);

pub(crate) struct Value(usize);

impl Value {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(MADE.fetch_add(1, SeqCst))
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        DROPS[self.0 % MOST_VALUES].fetch_add(1, SeqCst);
    }
}

/// Notes that a drop has begun, which must reach [`end_drop`].
#[inline(always)]
pub(crate) fn begin_drop() {
    IS_DROPPING.fetch_add(1, SeqCst);
}

#[inline(always)]
pub(crate) fn end_drop() {
    IS_DROPPING.fetch_sub(1, SeqCst);
}

/// An assertion that does not panic.
#[inline(always)]
pub(crate) fn expect(holds: bool) {
    WAS_WRONG.fetch_or(!holds, SeqCst);
}

/// Checks the accounts, and clears them.
pub(crate) fn audit() -> Result<(), &'static str> {
    let made = MADE.swap(0, SeqCst);
    for (number, drops) in DROPS.iter().enumerate() {
        match drops.swap(0, SeqCst).cmp(&u8::from(number < made)) {
            core::cmp::Ordering::Less => return Err("a value was not dropped"),
            core::cmp::Ordering::Greater => return Err("a value was dropped twice"),
            core::cmp::Ordering::Equal => {}
        }
    }
    match (IS_DROPPING.load(SeqCst), WAS_WRONG.load(SeqCst)) {
        (1.., _) => Err("a drop was cut short"),
        (_, true) => Err("a result was wrong"),
        _ => Ok(()),
    }
}
