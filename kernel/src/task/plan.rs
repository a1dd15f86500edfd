//! The kernel's side of the stack analysis: what it tells the analyzer, and what it is told.

#![allow(unsafe_code)]

use core::arch::{global_asm, naked_asm};

use hopter_kernel_abi::{Header, Task, VERSION, section, symbol};

use crate::arch::switch::Entry;

// The blank plan. If it were a static, the compiler would take its contents to be final.
global_asm!(
    concat!(".pushsection ", section!(plan), ", \"ax\""),
    ".word {VERSION}, 0",
    ".popsection",
    VERSION = const VERSION,
);

unsafe extern "C" {
    #[link_name = symbol!(plan)]
    safe static HEADER: Header;
}

/// Does nothing. The analyzer reads the arguments of each call, and the compiler cannot change how
/// a naked function takes them.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(declare_task))]
pub(super) extern "C" fn declare(entry: Entry, priority: u8, limit: usize) {
    naked_asm!("bx lr")
}

/// Empty if the image has skipped the step after the link.
pub(crate) fn tasks() -> &'static [Task] {
    let header = &raw const HEADER;
    let first = core::ptr::with_exposed_provenance(header.addr() + size_of::<Header>());
    // SAFETY: whatever wrote the count put that many records after the header, in flash.
    unsafe { core::slice::from_raw_parts(first, HEADER.tasks as usize) }
}

pub(super) fn find(entry: Entry) -> Option<&'static Task> {
    tasks()
        .iter()
        .find(|task| task.entry == entry as usize as u32)
}

/// What holds for the call at `address`. Only for an image with guards.
#[cfg(feature = "full")]
#[inline(always)]
pub(super) fn span(address: u32) -> hopter_kernel_abi::guard::Span {
    use hopter_kernel_abi::guard::{Guard, Header, Span};

    let header = tasks().as_ptr_range().end.cast::<Header>();
    // SAFETY: whatever wrote a guard put these parts after the tasks, in this order.
    unsafe {
        let spans = header.add(1).cast::<Guard>().add((*header).guards.into());
        let spans = core::slice::from_raw_parts(spans.cast(), (*header).spans.into());
        Span::find(spans, (*header).base, address)
    }
}
