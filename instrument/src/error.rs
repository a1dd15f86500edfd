use hopter_stack_analyzer::{ImageError, LookupError};

/// Why an image cannot be finished.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not firmware.
    #[error(transparent)]
    Image(#[from] ImageError),
    /// The analysis failed.
    #[error(transparent)]
    Analysis(#[from] LookupError),
    /// Its headers are broken.
    #[error("its ELF headers are broken")]
    Malformed,
    /// It has no plan to fill in.
    #[error("it was not linked with the Hopter kernel, or its symbols have been stripped")]
    NotOurKernel,
    /// Its kernel expects this version of the plan.
    #[error(
        "its kernel reads version {0} of the stack plan, and this tool writes version {own}; take both from one release",
        own = hopter_kernel_abi::VERSION
    )]
    Version(u32),
    /// Its symbols show no task.
    #[error("it has no symbol for any task; do not strip it before this step")]
    NoTasks,
    /// Something was placed after the plan.
    #[error("its stack plan cannot grow, because it is not the last thing in flash")]
    NotLast,
    /// The plan needs this many bytes more.
    #[error("flash is {0} bytes too small for the stack plan")]
    FlashFull(usize),
}
