//! A scratch folder with firmware in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

const TOOL: &str = env!("CARGO_BIN_EXE_cargo-hopter-stack");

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

pub(crate) struct Project(tempfile::TempDir);

pub(crate) struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Project {
    pub(crate) fn empty() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        // The search for a configuration ends at the top of a repository.
        project.write(".git/HEAD", "");
        project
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
        let run = Run::from(command.current_dir(self.0.path()).output().unwrap());
        assert_eq!(run.status, Some(0), "{command:?}: {}", run.stderr);
    }

    pub(crate) fn objcopy(&self, arguments: &str) {
        self.must_run(Command::new("arm-none-eabi-objcopy").args(arguments.split(' ')));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn configure(&self, text: &str) -> &Self {
        self.write("hopter-stack.toml", text);
        self
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(TOOL);
        command.current_dir(self.0.path()).args(arguments);
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs the tool with 2 GiB of memory and a minute of processor time at most.
    pub(crate) fn run_capped(&self, arguments: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            r#"ulimit -v 2097152; ulimit -t 60; exec "$0" "$@""#,
            TOOL,
        ]);
        shell.args(arguments.split(' ')).current_dir(self.0.path());
        shell.output().unwrap().into()
    }

    /// What the tool prints, where it must succeed.
    pub(crate) fn print(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.stdout
    }

    /// The tool's message, where it must refuse.
    pub(crate) fn refusal(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (Some(2), ""),
            "{}",
            run.stderr
        );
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
