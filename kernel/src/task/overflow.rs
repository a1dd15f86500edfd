//! Where a stack overflow may panic. The tools find these functions by name, so none has any state.

use core::hint::black_box;

/// Runs `body`, in which a stack overflow does not panic: the stack grows, and the panic follows.
///
/// An overflow can panic on entry to any function of the application. Unsafe code that calls its
/// own helpers while its data is inconsistent belongs in here.
#[inline(always)]
pub fn defer_overflow<R>(body: impl FnOnce() -> R) -> R {
    let result = section(body);
    poll();
    result
}

#[inline(never)]
fn section<R>(body: impl FnOnce() -> R) -> R {
    let result = body();
    // Without this the frame may be gone while `body` runs, or be merged with another function.
    black_box(&SECTION);
    result
}

static SECTION: u8 = 0;

#[inline(never)]
fn poll() {
    black_box(&POLL);
}

static POLL: u8 = 1;

/// Lets a stack overflow panic on entry to the functions of these dependencies, as it may in the
/// crates of the workspace.
///
/// Their unsafe code must be sound even if any of its own calls panics.
///
/// ```ignore
/// hopter::task::overflow_panics_in!(serde_json, toml);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __overflow_panics_in {
    ($($name:ident),+ $(,)?) => {$(
        const _: () = {
            #[used]
            #[unsafe(export_name = concat!($crate::__private::symbol!(panics_in), stringify!($name)))]
            static MARK: u8 = 0;
        };
    )+};
}
