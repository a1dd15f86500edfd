//! The TOML in the manual.

use std::fs;

use crate::common::{assert_none, repository, tool};
use crate::pages::{self, Code, Kind};
use crate::sample::attempt;

/// A snippet with one of these tables is for cargo, so it is only parsed.
const CARGO_TABLES: [&str; 9] = [
    "build",
    "dependencies",
    "env",
    "features",
    "package",
    "profile",
    "target",
    "unstable",
    "workspace",
];

fn is_toml(code: &Code) -> bool {
    match &code.kind {
        Kind::Fenced { language } => language == "toml",
        // The page that `explain` prints has no fences.
        Kind::Indented => code.text.starts_with('['),
        Kind::Inline => false,
    }
}

fn load(snippet: &str) -> Result<(), String> {
    let table: toml::Table = snippet.parse().map_err(|error| format!("{error}"))?;
    if CARGO_TABLES.iter().any(|name| table.contains_key(*name)) {
        return Ok(());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, snippet).unwrap();
    let image = testkit::image("c-interrupts-gcc-v6m-os").elf();
    attempt(tool(repository(), ["analyze", "--config"]).args([file.path(), image])).map(drop)
}

#[test]
fn every_snippet_loads() {
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages::all() {
        for code in page.code.iter().filter(|code| is_toml(code)) {
            count += 1;
            let fault = |error| format!("{}:\n{}{error}", page.path.display(), code.text);
            faults.extend(load(&code.text).err().map(fault));
        }
    }
    assert_none(faults);
    assert!(count >= 10, "only {count} snippets were found");
}

#[test]
fn a_misspelt_key_is_found() {
    assert!(load("[[recursion]]\nfunction = 'f'\ndeep = 8").is_err());
}
