//! Policy: what the user configures, and what follows from that for the facts of an image.

#![warn(missing_docs)]

mod baseline;
mod config;
mod finding;
mod memory;
mod rules;
mod verdict;

pub use baseline::Baseline;
pub use config::{Config, ConfigError, JSON_SCHEMA, Source, decode_text, remedy, starter};
pub use finding::{Excuse, Finding, Level, Step};
pub use memory::{Link, Memory, Region};
pub use rules::unwind_coverage::exemption;
pub use rules::{RULES, Rule};
pub use verdict::{Verdict, check};
