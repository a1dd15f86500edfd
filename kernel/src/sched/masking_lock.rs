//! What the `bare` rung has in place of the soft-lock: a conventional critical section.

use core::cell::RefCell;

use cortex_m::interrupt::{self, Mutex};

pub(crate) struct MaskingLock<T>(Mutex<RefCell<T>>);

impl<T> MaskingLock<T> {
    pub(crate) const fn new(data: T) -> Self {
        Self(Mutex::new(RefCell::new(data)))
    }

    /// As `SoftLock::with`. Only an exception that cannot be masked can find the lock held.
    #[inline(always)]
    pub(crate) fn with<R>(&self, operation: impl FnOnce(Option<&mut T>) -> R) -> (R, bool) {
        interrupt::free(|section| {
            let mut data = self.0.borrow(section).try_borrow_mut().ok();
            (operation(data.as_deref_mut()), data.is_some())
        })
    }

    pub(crate) fn is_pending(&self) -> bool {
        false
    }
}
