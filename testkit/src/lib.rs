//! The truth that the analyzer is tested against. It shares no code with the analyzer.
//!
//! An [`Image`] is a program from `testdata/` as one toolchain builds it. It is built on first
//! use and cached in `target/testdata`, or in the folder named by `HOPTER_STACK_TESTDATA`. Any
//! number of tests and processes may share that folder.
//!
//! Only tests use this crate, so it reports a failure by panicking with the cause.
//!
//! ```no_run
//! let image = testkit::image("c-frames-gcc-v6m-os");
//! let used = image.measure()["large_frame"];
//! println!("{} used {used} bytes", image.elf().display());
//! ```

mod browser;
mod build;
mod cache;
mod catalog;
mod copies;
mod expectations;
mod frames;
mod generator;
mod image;
mod qemu;
mod target;
mod tools;
mod twins;

pub use browser::Browser;
pub use catalog::{
    all_images, flash_image, freertos_handlers, generated_image, image, rust_elf, unprobed_image,
};
pub use expectations::{Expectation, Status, Subject};
pub use image::Image;
pub use qemu::Measurements;
pub use tools::llvm_tool;
pub use twins::Twin;

use std::path::{Path, PathBuf};

/// The folder that holds the firmware's sources.
pub fn testdata() -> PathBuf {
    repository().join("testdata")
}

fn repository() -> &'static Path {
    let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
    testkit.parent().expect("the crate is in a workspace")
}

#[track_caller]
fn or_panic<T>(subject: &str, result: anyhow::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{subject}: {error:#}"),
    }
}
