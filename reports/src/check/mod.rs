//! The outcome of `check`, for people and for each kind of CI system.

mod anchor;
mod github;
mod json;
mod junit;
mod markdown;
mod sarif;
pub(crate) mod wording;

pub use github::github;
pub use json::json;
pub use junit::junit;
pub use markdown::markdown;
pub use sarif::sarif;
