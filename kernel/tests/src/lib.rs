//! Builds the firmware of this workspace, and runs it on QEMU.

mod build;
mod qemu;

pub use build::{Board, Build, Rung, tool, workspace};
pub use qemu::{Image, Outcome, Run};
