//! As the linker, the tool takes a command line that rustc has had to put in a file.

use std::fs;

use crate::common::{Outcome, Scratch, tool};
use crate::{application, ends_with, target_dir};

const PROGRAM: &str = "
    #![no_std]
    #![no_main]
    #[hopter::task::main]
    fn main(_: cortex_m::Peripherals) {
        hopter::debug::semihosting::terminate(true);
    }
";

/// No system takes an argument of 2 MiB.
const BUILD_SCRIPT: &str = r#"
    fn main() {
        println!("cargo::rustc-link-arg=-Lno such folder{}", "/x".repeat(1 << 20));
    }
"#;

#[test]
fn a_command_line_that_is_too_long_still_links_lean() {
    let (_root, project) = application("long", PROGRAM);
    fs::write(project.join("build.rs"), BUILD_SCRIPT).unwrap();
    ends_with(0, &project, &["run"]);
    let elf = fs::read(target_dir().join("thumbv6m-none-eabi/debug/long")).unwrap();
    let image = hopter_stack_analyzer::Image::parse(&elf).unwrap();
    assert!(
        image
            .symbol_value(hopter_kernel_abi::symbol!(lean))
            .is_some()
    );
}

#[test]
fn a_missing_file_is_named() {
    let scratch = Scratch::new();
    let mut link = tool(scratch.top(), ["-flavor", "gnu", "@gone"]);
    let stderr = Outcome::expecting(2, &mut link).stderr;
    assert!(stderr.contains("arguments from gone"), "{stderr}");
}
