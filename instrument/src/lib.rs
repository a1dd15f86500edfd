//! The step after the link, which gives an application of our kernel its stacks.
//!
//! It analyzes the image and writes what it found into the *plan*, a section that the kernel reads
//! when it spawns a task. No code moves, so debug information and unwind tables stay valid. The
//! result depends on the image alone: an annotation is not a proof, and none is read.

#![warn(missing_docs)]

mod elf;
mod error;

use hopter_kernel_abi::{self as abi, Header, Task, symbol};
use hopter_stack_analyzer::{Analysis, Gap, GapKind, Image, Options, Root, RootKind, analyze};

pub use error::Error;

/// An image that is ready to run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The ELF file.
    pub bytes: Vec<u8>,
    /// What its plan rests on.
    pub analysis: Analysis,
}

/// Finishes a linked image. Returns `None` if it is finished already.
///
/// # Errors
/// If it is not an image of our kernel, or has no room for the plan.
pub fn finish(linked: &[u8]) -> Result<Option<Finished>, Error> {
    let image = Image::parse(linked)?;
    let section = elf::LastSection::find(linked, abi::section!(plan))?;
    match section.words().collect::<Vec<_>>()[..] {
        [abi::VERSION, 0] => {}
        [abi::VERSION, ..] => return Ok(None),
        [version, ..] => return Err(Error::Version(version)),
        [] => return Err(Error::NotOurKernel),
    }
    let analysis = analyze(&image, &Options::default())?;
    let plan = plan(&analysis)?;

    let flash_end = image.symbol_value(symbol!(flash_end));
    let room = flash_end
        .ok_or(Error::NotOurKernel)?
        .saturating_sub(section.address());
    if let Some(missing @ 1..) = plan.len().checked_sub(room as usize) {
        return Err(Error::FlashFull(missing));
    }
    let bytes = section.replace(&plan)?;
    Ok(Some(Finished { bytes, analysis }))
}

fn plan(analysis: &Analysis) -> Result<Vec<u8>, Error> {
    let tasks = analysis
        .roots
        .iter()
        .filter(|root| root.kind == RootKind::Task);
    let tasks: Vec<_> = tasks.map(task).collect();
    if tasks.is_empty() {
        return Err(Error::NoTasks);
    }
    let header = Header {
        version: abi::VERSION,
        tasks: tasks.len() as u32,
    };
    let words = header.words().into_iter();
    let words = words.chain(tasks.into_iter().flat_map(Task::words));
    Ok(words.flat_map(u32::to_le_bytes).collect())
}

fn task(root: &Root) -> Task {
    // The models of library code come with an argument, which no application can undo.
    let is_argued = |gap: &Gap| matches!(gap.kind, GapKind::Model { .. });
    let is_proved = root.gaps.iter().all(is_argued);
    Task {
        entry: root.address | 1,
        bytes: u32::try_from(root.stack.total()).unwrap_or(u32::MAX),
        flags: if is_proved { Task::PROVED } else { 0 },
    }
}
