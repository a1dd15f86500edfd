//! The pipe through which QEMU and the firmware print.
//!
//! As it starts, QEMU makes its standard output non-blocking, and would then drop the semihosting
//! output that a slow reader has no room for. So it starts halted, and runs once that is undone.

use std::io::{self, PipeReader, PipeWriter};
use std::process::Command;

/// QEMU's end of the pipe. The reader sees no end while this exists.
pub(super) struct Outlet(PipeWriter);

/// Gives `qemu` a pipe as its standard output.
pub(super) fn attach(qemu: &mut Command) -> io::Result<(PipeReader, Outlet)> {
    let (printed, outlet) = io::pipe()?;
    qemu.stdout(outlet.try_clone()?);
    Ok((printed, Outlet(outlet)))
}

impl Outlet {
    pub(super) fn stream(&self) -> io::Result<PipeWriter> {
        self.0.try_clone()
    }

    /// For when QEMU has answered a request, and so has finished starting. Only Unix needs it.
    pub(super) fn make_blocking(self) -> io::Result<()> {
        #[cfg(unix)]
        {
            use nix::fcntl::{FcntlArg, OFlag, fcntl};
            fcntl(&self.0, FcntlArg::F_SETFL(OFlag::empty()))?;
        }
        Ok(())
    }
}
