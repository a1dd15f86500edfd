//! A scratch folder with firmware in it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::common::{Outcome, Scratch, TOOL, tool};

const LINKER_SCRIPT: &str = "
    MEMORY {
        FLASH : ORIGIN = DEFINED(flash) ? flash : 0x08000000, LENGTH = 16M
        RAM : ORIGIN = 0x20000000, LENGTH = 8K
    }
    SECTIONS {
        .isr_vector : { KEEP(*(.isr_vector)) } > FLASH
        .text : { *(.text*) } > FLASH
        .rodata : { *(.rodata*) } > FLASH
        .data : { *(.data*) } > RAM AT > FLASH
        .bss : { *(.bss*) } > RAM
    }";

/// `HOLD(n)` keeps `n` bytes in the frame until the function returns.
const PRELUDE: &str = r#"
    #define HOLD(n) char held[n]; __asm__ volatile("" :: "r"(held) : "memory")
    #define KEEP __attribute__((noipa, used))
    #define VECTORS(...) __attribute__((section(".isr_vector"))) void *const vectors[] = {(void *)0x20002000, __VA_ARGS__};
    #line 1
"#;

pub(crate) struct Project(Scratch);

impl Project {
    pub(crate) fn empty() -> Self {
        Self(Scratch::new())
    }

    /// With `app.elf`, compiled from C for a Cortex-M3.
    pub(crate) fn from_c(source: &str) -> Self {
        Self::from_c_with(source, &["-g"])
    }

    pub(crate) fn from_c_with(source: &str, flags: &[&str]) -> Self {
        let project = Self::empty();
        project.write("app.c", PRELUDE.to_owned() + source);
        project.link("app.c", flags);
        project
    }

    pub(crate) fn from_assembly(source: &str) -> Self {
        let project = Self::empty();
        project.write("app.s", ".syntax unified\n.thumb\n".to_owned() + source);
        project.link("app.s", &[]);
        project
    }

    fn link(&self, source: &str, flags: &[&str]) {
        self.write("link.ld", LINKER_SCRIPT);
        let common = [
            "-mcpu=cortex-m3",
            "-mthumb",
            "-O2",
            "-fno-optimize-sibling-calls",
            "-nostdlib",
            "-Tlink.ld",
            "-oapp.elf",
        ];
        self.must_run(
            Command::new("arm-none-eabi-gcc")
                .args(common)
                .args(flags)
                .arg(source),
        );
    }

    pub(crate) fn must_run(&self, command: &mut Command) {
        Outcome::expecting(0, command.current_dir(self.0.top()));
    }

    pub(crate) fn objcopy(&self, arguments: &str) {
        self.must_run(Command::new("arm-none-eabi-objcopy").args(arguments.split(' ')));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.0.write(name, contents);
    }

    pub(crate) fn configure(&self, text: &str) -> &Self {
        self.write("hopter-stack.toml", text);
        self
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = tool(self.0.top(), arguments);
        command
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("NO_COLOR");
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Runs the tool with 2 GiB of memory and a minute of processor time at most.
    pub(crate) fn run_capped(&self, arguments: &str) -> Outcome {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            r#"ulimit -v 2097152; ulimit -t 60; exec "$0" "$@""#,
            TOOL,
        ]);
        shell.args(arguments.split(' ')).current_dir(self.0.top());
        Outcome::of(&mut shell)
    }

    /// What the tool prints, where it must succeed.
    pub(crate) fn print(&self, arguments: &[&str]) -> String {
        Outcome::expecting(0, &mut self.command(arguments)).stdout
    }

    /// The tool's message, where it must refuse.
    pub(crate) fn refusal(&self, arguments: &[&str]) -> String {
        let run = Outcome::expecting(2, &mut self.command(arguments));
        assert_eq!(run.stdout, "");
        run.stderr
    }

    pub(crate) fn report(&self) -> Value {
        serde_json::from_str(&self.print(&["analyze", "app.elf", "--format", "json"])).unwrap()
    }

    pub(crate) fn root(&self, name: &str) -> Value {
        let document: Value =
            serde_json::from_str(&self.print(&["why", name, "app.elf", "--format", "json"]))
                .unwrap();
        document["root"].clone()
    }

    /// The status and the bytes of a root or function.
    pub(crate) fn bound(&self, name: &str) -> (String, u64) {
        let stack = &self.root(name)["stack"];
        (
            stack["status"].as_str().unwrap().to_owned(),
            stack["bytes"].as_u64().unwrap(),
        )
    }

    /// The bytes of a function that must have this status.
    #[track_caller]
    pub(crate) fn bytes(&self, name: &str, status: &str) -> u64 {
        let (actual, bytes) = self.bound(name);
        assert_eq!(actual, status, "{name}: {}", self.root(name)["gaps"]);
        bytes
    }
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
