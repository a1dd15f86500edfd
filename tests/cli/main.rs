//! Runs the tool as a user does, on small firmware that each test builds for itself.

mod annotations;
mod bad_input;
mod cargo_mode;
#[path = "../common/mod.rs"]
mod common;
mod completions;
mod configuration;
mod cores;
mod debug_information;
mod failures;
mod limits;
mod output;
mod pointers;
mod project;
mod scale;
mod symbols;
mod system;
