//! `check`, `init` and `explain`. See docs/testing.md.

mod applications;
mod configuration;
mod formats;
mod mutants;
mod rules;
mod tables;
mod tool;
