//! The manual and `--help` are true: their commands run, their configuration loads, and their links
//! lead somewhere. See docs/testing.md.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod links;
mod pages;
mod sample;
mod snippets;
