//! The step after the link, which gives an application of our kernel finite-stack semantics.
//!
//! It analyzes the image and writes what it found into the *plan*, a section that the kernel reads.
//! A task whose bound is proved gets that much stack. For the others, it adds guards to the plan and
//! points calls at them. No code moves, so debug information and unwind tables stay valid. The
//! result depends on the image alone: an annotation is not a proof, and none is read.

#![warn(missing_docs)]

mod depths;
mod elf;
mod error;
mod guards;
mod iterators;
mod placement;
mod spans;
mod thumb;

use hopter_kernel_abi::{self as abi, Header, Task, symbol};
use hopter_stack_analyzer::survey::Survey;
use hopter_stack_analyzer::{
    Analysis, DebugDetail, Gap, GapKind, Image, Options, Root, RootKind, analyze,
};

pub use error::Error;
use guards::Guards;
use placement::Placement;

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
/// If it is not an image of our kernel, has no room for the plan, or cannot be guarded.
pub fn finish(linked: &[u8]) -> Result<Option<Finished>, Error> {
    let image = Image::parse(linked)?;
    let section = elf::LastSection::find(linked, abi::section!(plan))?;
    let version = match section.words().collect::<Vec<_>>()[..] {
        [version @ 1..=abi::VERSION, 0] => version,
        [1..=abi::VERSION, ..] => return Ok(None),
        [version, ..] => return Err(Error::Version(version)),
        [] => return Err(Error::NotOurKernel),
    };
    let flash_end = image.symbol_value(symbol!(flash_end));
    let flash_left = (flash_end.ok_or(Error::NotOurKernel)?).saturating_sub(section.address());

    let mut options = Options::default();
    options.survey = true;
    let mut analysis = analyze(&image, &options)?;
    let survey = analysis.survey.take().filter(|own| !own.tasks.is_empty());
    let survey = survey.ok_or(Error::NoTasks)?;
    let after_tasks = size_of::<Header>() + survey.tasks.len() * size_of::<Task>();
    let mut guards = guards(
        &image,
        &analysis,
        &survey,
        section.address() + after_tasks as u32,
    )?;

    let write = |analysis: &Analysis, guards: &Guards| {
        let plan = plan(version, analysis, guards);
        if let Some(missing @ 1..) = plan.len().checked_sub(flash_left as usize) {
            return Err(Error::FlashFull(missing));
        }
        let mut file = section.replace(&plan)?;
        guards.redirect(&mut file).map(|()| file)
    };
    // The guards add to the tasks' needs, and the analyzer checks them from the bytes alone. Where
    // it guesses at a pointer, it may now guess at a few more targets.
    let mut is_verified = guards.is_empty();
    while !is_verified {
        analysis = analyze(
            &Image::parse(&write(&analysis, &guards)?)?,
            &Options::default(),
        )?;
        is_verified = true;
        for shortfall in analysis.guarding.iter().flat_map(|own| &own.shortfalls) {
            guards.widen(shortfall)?;
            is_verified = false;
        }
    }
    let bytes = write(&analysis, &guards)?;
    Ok(Some(Finished { bytes, analysis }))
}

fn tasks(analysis: &Analysis) -> impl Iterator<Item = &Root> {
    let roots = analysis.roots.iter();
    roots.filter(|root| root.kind == RootKind::Task)
}

fn is_proved(task: &Root) -> bool {
    // The models of library code come with an argument, which no application can undo.
    let is_argued = |gap: &Gap| matches!(gap.kind, GapKind::Model { .. });
    task.gaps.iter().all(is_argued)
}

/// The guards that the image needs, to be put at `address`.
fn guards(
    image: &Image<'_>,
    analysis: &Analysis,
    survey: &Survey,
    address: u32,
) -> Result<Guards, Error> {
    // A panic ignores the limit, so only what comes before one can pass it.
    let used = depths::short_of_failure(survey);
    let needs_guards = |(root, task): (&Root, &hopter_stack_analyzer::survey::Task)| {
        let may_pass_limit = root
            .stack
            .limit
            .is_some_and(|limit| used[task.node] > limit);
        let is_needed = !is_proved(root) || task.has_unknown_limit || may_pass_limit;
        is_needed.then_some(task.node)
    };
    let roots = tasks(analysis).zip(&survey.tasks).filter_map(needs_guards);
    let roots: Vec<_> = roots.collect();
    let runtime = match (image.symbol_value(symbol!(check_stack)), survey.runtime) {
        _ if roots.is_empty() => return Ok(Guards::default()),
        (Some(address), Some(node)) => (address, node),
        _ if image.symbol_value(symbol!(lean)).is_some() => return Err(Error::NoRuntime),
        // The kernel's lowest rungs have no guards.
        _ => return Ok(Guards::default()),
    };
    if survey.pointers.is_none() {
        return Err(Error::MissingFlag("-Clink-arg=--emit-relocs"));
    }
    if analysis.debug_detail != DebugDetail::Full {
        return Err(Error::MissingFlag("-Cdebuginfo=2"));
    }
    let placement = Placement::new(survey, roots, runtime.1)?;
    let can_panic = image.symbol_value(symbol!(overflow_unwinds)).is_some();
    Guards::new(&placement, address, runtime.0, can_panic)
}

fn plan(version: u32, analysis: &Analysis, guards: &Guards) -> Vec<u8> {
    let task = |root: &Root| {
        let proved = if is_proved(root) { Task::PROVED } else { 0 };
        Task {
            entry: root.address | 1,
            bytes: u32::try_from(root.stack.total()).unwrap_or(u32::MAX),
            flags: proved | guards.room_of_task(root.address).map_or(0, Task::guarded),
        }
    };
    let header = Header {
        version,
        tasks: tasks(analysis).count() as u32,
    };
    let words = header.words().into_iter();
    let words = words.chain(tasks(analysis).map(task).flat_map(Task::words));
    let words = words.chain(guards.words());
    words.flat_map(u32::to_le_bytes).collect()
}
