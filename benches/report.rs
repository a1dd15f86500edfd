//! How long the HTML report of an image with 20,000 functions takes to write and to open.
//!
//! `cargo bench --bench report`. It fails if opening takes more than 2 s.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const FUNCTIONS: usize = 20_000;
const RUNS: usize = 5;
const MOST: Duration = Duration::from_secs(2);

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("large.s"), program()).unwrap();
    let link = "-mcpu=cortex-m3 -nostdlib -Wl,-Ttext=0x8000000 -o large.elf large.s";
    run(folder, "arm-none-eabi-gcc", link);

    let start = Instant::now();
    let tool = env!("CARGO_BIN_EXE_cargo-hopter-stack");
    run(folder, tool, "report large.elf -o large.html");
    let (page, written) = (folder.join("large.html"), start.elapsed());
    let size = page.metadata().unwrap().len();
    println!("{FUNCTIONS} functions: {size} B of HTML, written in {written:.2?}");

    let mut browser = testkit::Browser::start();
    let mut times = [(); RUNS].map(|()| {
        let start = Instant::now();
        browser.open(&page);
        start.elapsed()
    });
    times.sort();
    println!("opened and drawn in {times:.2?}");
    assert_eq!(browser.texts("[role=status]"), ["20,000 of 20,000"]);
    assert_eq!(browser.complaints(), [""; 0]);
    assert!(times[RUNS / 2] < MOST, "the median is over {MOST:?}");
}

fn run(folder: &Path, program: &str, line: &str) {
    let mut command = Command::new(program);
    let status = command.current_dir(folder).args(line.split(' ')).status();
    assert!(status.unwrap().success(), "{command:?}");
}

/// A tree of calls with cross links, in 40 crates, with names as long as Rust's are.
fn program() -> String {
    let name = |index: usize| match index {
        0 => "_start".to_owned(),
        _ => format!(
            "_ZN9driver_{:02}10peripheral19state_machine_{:05}20handle_pending_event17h{index:016x}E",
            index % 40,
            index
        ),
    };
    let mut text = String::from(".syntax unified\n.thumb\n.global _start\n");
    for index in 0..FUNCTIONS {
        let (own, frame) = (name(index), 8 * (index % 23));
        _ = writeln!(
            text,
            ".thumb_func\n{own}: push {{r7, lr}}\nsub sp, #{frame}"
        );
        let callees = [3 * index + 1, 3 * index + 2, 3 * index + 3, 2 * index + 7];
        for callee in callees.into_iter().filter(|&callee| callee < FUNCTIONS) {
            _ = writeln!(text, "bl {}", name(callee));
        }
        _ = writeln!(
            text,
            "add sp, #{frame}\npop {{r7, pc}}\n.size {own}, . - {own}"
        );
    }
    text
}
