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
    /// Some task needs guards, and it was linked with the script that leaves their runtime out.
    #[error(
        "a task needs stack guards, and it was linked without their runtime; link with `-T{}`",
        hopter_kernel_abi::script::WHOLE
    )]
    NoRuntime,
    /// Some task needs guards, and it was built without this flag.
    #[error("a task needs stack guards, which take `{0}`; build with `cargo hopter-stack build`")]
    MissingFlag(&'static str),
    /// No call in a cycle through this function can be pointed at a guard.
    #[error("`{0}` calls itself in a way that no guard can come between")]
    Unguardable(String),
    /// This function takes more than a guard can describe.
    #[error(
        "`{0}` needs a guard, and takes more stack than one can check: 512 KiB, or 64 KiB of arguments"
    )]
    TooLarge(String),
    /// The finished image failed the analyzer's check at this function.
    #[error("the guard of `{0}` does not cover all that follows it; this is a fault of the tool")]
    Unverified(String),
    /// The plan needs this many bytes more.
    #[error("flash is {0} bytes too small for the stack plan")]
    FlashFull(usize),
}
