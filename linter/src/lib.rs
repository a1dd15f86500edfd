//! Policy: what the user configures, and what follows from that for the facts of an image.

#![warn(missing_docs)]

mod config;

pub use config::{Config, ConfigError, Source, remedy};
