//! Calls to a debugger or emulator, as Arm's semihosting specification defines them. They mask no
//! interrupt and cannot panic, so the panic path can use them. With no host they do nothing.

use core::arch::naked_asm;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SYS_OPEN: usize = 0x01;
const SYS_WRITE: usize = 0x05;
const SYS_EXIT: usize = 0x18;

/// What a call returns when it fails, or when no host is there.
pub(super) const FAILED: usize = usize::MAX;

/// Without a host the breakpoint faults. The fault handler knows this address, and steps over it.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call(operation: usize, argument: usize) -> usize {
    naked_asm!("bkpt 0xAB", "bx lr")
}

pub(crate) struct Stream {
    /// 0, which is never a handle, until the stream is opened.
    handle: AtomicUsize,
    mode: usize,
}

/// The console is standard output when opened to write, and standard error when opened to append.
pub(crate) static STDOUT: Stream = Stream {
    handle: AtomicUsize::new(0),
    mode: 4,
};
pub(crate) static STDERR: Stream = Stream {
    handle: AtomicUsize::new(0),
    mode: 8,
};

impl Stream {
    #[inline(never)]
    pub(crate) fn write(&self, mut bytes: &[u8]) {
        if self.handle.load(Relaxed) == 0 {
            let request = [c":tt".as_ptr() as usize, self.mode, 3];
            // SAFETY: the host only reads the request and the name.
            self.handle.store(
                unsafe { call(SYS_OPEN, request.as_ptr() as usize) },
                Relaxed,
            );
        }
        let handle = self.handle.load(Relaxed);
        while handle != FAILED && !bytes.is_empty() {
            let request = [handle, bytes.as_ptr() as usize, bytes.len()];
            // SAFETY: the host only reads the request and the bytes.
            let unwritten = unsafe { call(SYS_WRITE, request.as_ptr() as usize) };
            if unwritten >= bytes.len() {
                break;
            }
            bytes = &bytes[bytes.len() - unwritten..];
        }
    }
}

/// Ends the emulator's run. Returns if there is no host.
pub(crate) fn exit(success: bool) {
    const APPLICATION_EXIT: usize = 0x20026;
    const RUN_TIME_ERROR: usize = 0x20023;
    // SAFETY: the argument is a plain number.
    unsafe {
        call(
            SYS_EXIT,
            if success {
                APPLICATION_EXIT
            } else {
                RUN_TIME_ERROR
            },
        )
    };
}
