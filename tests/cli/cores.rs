//! The number of cores changes how a file is read and analyzed, but not the result.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::project::Project;

#[test]
fn one_core_gives_the_same_bytes_as_all() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let (_, allowed) = status.split_once("Cpus_allowed_list:").unwrap();
    let core = allowed.trim_start().split(['-', ',', '\n']).next().unwrap();
    // The first is large enough to be read in parts. The second calls through registers.
    for image in ["rust-hidden-v8mmainf-o0", "rust-formatting-v7m-oz-lto"] {
        let project = Project::empty();
        std::fs::copy(testkit::image(image).elf(), project.path("app.elf")).unwrap();
        for line in ["analyze app.elf --format json", "report app.elf -o -"] {
            let arguments: Vec<_> = line.split(' ').collect();
            let alone = Command::new("taskset")
                .args(["--cpu-list", core, env!("CARGO_BIN_EXE_cargo-hopter-stack")])
                .args(&arguments)
                .current_dir(project.path(""))
                .output()
                .unwrap();
            assert!(
                alone.stdout == project.print(&arguments).as_bytes(),
                "{image}: {line}"
            );
        }
    }
}
