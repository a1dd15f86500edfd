//! The pipe through which QEMU and the firmware print.
//!
//! QEMU makes its standard output non-blocking, and then drops the semihosting output that a slow
//! reader has no room for. So the reader makes the pipe blocking again.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::{Arc, Weak};

/// QEMU's end of the pipe.
pub(super) struct Outlet(Arc<PipeWriter>);

/// What QEMU prints. It ends once QEMU and the outlet are both gone.
pub(super) struct Printed {
    pipe: PipeReader,
    outlet: Weak<PipeWriter>,
}

pub(super) fn pipe() -> io::Result<(Printed, Outlet)> {
    let (pipe, writer) = io::pipe()?;
    let writer = Arc::new(writer);
    let outlet = Arc::downgrade(&writer);
    Ok((Printed { pipe, outlet }, Outlet(writer)))
}

impl Outlet {
    pub(super) fn stream(&self) -> io::Result<PipeWriter> {
        self.0.try_clone()
    }
}

impl Read for Printed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.pipe.read(buffer)?;
        // Only its output shows that QEMU has made its own change, which would undo ours.
        if let Some(outlet) = self.outlet.upgrade() {
            make_blocking(&outlet)?;
        }
        Ok(length)
    }
}

#[cfg(unix)]
fn make_blocking(pipe: &PipeWriter) -> io::Result<()> {
    use nix::fcntl::{FcntlArg, OFlag, fcntl};
    fcntl(pipe, FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(())
}

/// Elsewhere QEMU's writes block anyway.
#[cfg(not(unix))]
fn make_blocking(_: &PipeWriter) -> io::Result<()> {
    Ok(())
}
