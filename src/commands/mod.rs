//! One module for each subcommand.

pub(crate) mod analyze;
pub(crate) mod build;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod diff;
pub(crate) mod explain;
pub(crate) mod flash;
pub(crate) mod init;
pub(crate) mod instrument;
pub(crate) mod link;
pub(crate) mod measure;
pub(crate) mod new;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod why;

/// The choice of the subcommands that have no further formats.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
}
