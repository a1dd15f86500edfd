//! Build products that are made once, however many tests ask for them at the same time.

use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use walkdir::WalkDir;

pub(crate) fn root() -> PathBuf {
    let in_target = || {
        let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
        Path::new(&target).join("testdata")
    };
    let folder = env::var_os("HOPTER_STACK_TESTDATA").map_or_else(in_target, PathBuf::from);
    crate::repository().join(folder)
}

/// The cache's folder `name`, filled by `build` unless it was last built from the same inputs.
///
/// The inputs are `recipe`, the given `sources` in `testdata/`, and the code that builds them.
pub(crate) fn folder(
    name: &str,
    recipe: &str,
    sources: &[&str],
    build: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = root().join(name);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;

    let stamp = folder.join("stamp");
    let fingerprint = fingerprint(recipe, sources)?;
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&fingerprint) {
        // A build that is cut short must not pass for the one before it.
        fs::write(&stamp, "")?;
        build(&folder)?;
        fs::write(&stamp, fingerprint)?;
    }
    Ok(folder)
}

fn fingerprint(recipe: &str, sources: &[&str]) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    let shared = ["boards", "probe.s", "../testkit/src/build"];
    for source in sources.iter().chain(&shared) {
        let tree = WalkDir::new(crate::testdata().join(source)).sort_by_file_name();
        for entry in tree
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target")
        {
            let entry = entry?;
            if entry.file_type().is_file() {
                fs::read(entry.path())?.hash(&mut hasher);
            }
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}
