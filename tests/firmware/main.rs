//! Holds the tool's reports against the firmware in `testdata/`. See docs/testing.md.

mod analysis;
mod bounds;
#[path = "../common/mod.rs"]
mod common;
mod frames;
mod generated;
mod measure;
mod tasks;

use common::assert_none;
