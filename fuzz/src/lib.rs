//! What the fuzz targets share. They reach each parser through the public API, as a file would.

mod sketch;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hopter_stack_analyzer::{Image, Options, analyze, footprint};
use hopter_stack_linter::{Config, Level, Memory, Verdict, check};
use hopter_stack_reports::diff::{Diff, Snapshot};
use hopter_stack_reports::{Subject, dot, flash, html, json, terminal};

pub use sketch::Sketch;

/// A small sound image, for the targets that vary something else.
pub static PLAIN_IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| Sketch::chain_of_calls().elf());

/// Writes a file, in place of the one before it.
pub fn scratch_file(bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    path
}

/// Does the work of `analyze`, `why`, `check`, `flash`, `diff` and `report`. `None` is a refusal.
pub fn run_everything(elf: &[u8], config: &Config) -> Option<Verdict> {
    let image = Image::parse(elf).ok()?;
    let mut options = Options::default();
    options.annotations = config.annotations().to_vec();
    options.explain = Some("Reset".to_owned());
    (options.safety, options.call_graph) = (true, true);
    let analysis = analyze(&image, &options).ok()?;
    let verdict = check(&image, &analysis, config);
    let footprint = footprint(&image);
    let memory = Memory::default();

    let (path, folder) = (Path::new("app.elf"), Path::new("/"));
    let subject = Subject::new(path, &analysis, config, folder);
    let usage = flash::Usage::new(path, &footprint, &memory, folder);
    let snapshot = Snapshot::new(&usage, &analysis);
    let diff = Diff::new(&snapshot, &snapshot);
    terminal::analysis(&subject);
    terminal::why(&subject, &analysis.roots[analysis.explained?]);
    terminal::findings(&subject, &verdict, Level::Allow);
    terminal::flash(&usage, &terminal::Tables::default());
    json::analysis(&subject);
    dot::why(&analysis);
    html::report(&subject, &usage, &verdict, Some(&diff));
    Some(verdict)
}
