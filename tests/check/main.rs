//! `check`, `init` and `explain`. See docs/testing.md.

mod applications;
#[path = "../common/mod.rs"]
mod common;
mod configuration;
mod formats;
mod mutants;
mod rules;
mod tables;
mod tool;
