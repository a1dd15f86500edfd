//! Writes files and folders whole or not at all.
//!
//! Each is made under a temporary name beside its place, and then renamed. A failure removes the
//! temporary one, and an interrupt waits for the rename.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::interrupt;

/// An old file passes its permissions on. Other hard links to it, such as cargo's, keep its contents.
pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = match path.metadata() {
        // A device or a pipe, such as /dev/stdout, must stay what it is.
        Ok(old) if !old.is_file() => fs::write(path, contents),
        old => stage(|| {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = path.parent().unwrap_or(&path);
            let mut file = temporary().make_in(folder, |path| File::create_new(path))?;
            file.as_file_mut().write_all(contents.as_ref())?;
            if let Ok(old) = old {
                // Not every file system has them.
                _ = file.as_file().set_permissions(old.permissions());
            }
            // Some report a full disk only now.
            file.as_file().sync_data()?;
            file.persist(path)?;
            Ok(())
        }),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses an output that is one of the inputs, by whatever path.
pub(crate) fn spare(input: &Path, output: &Path) -> Result<()> {
    let existing = output.canonicalize().ok();
    ensure!(
        existing.is_none() || existing != input.canonicalize().ok(),
        "the output would replace {}; give it another name",
        input.display()
    );
    Ok(())
}

/// Creates a folder with these files, each a relative path and a text. An empty one may exist.
pub(crate) fn create_folder(folder: &Path, files: &[(&str, String)]) -> Result<()> {
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_empty || !folder.exists(), "it exists already");
    let parent = Path::new(".").join(folder.parent().unwrap_or(folder));
    Ok(stage(|| {
        fs::create_dir_all(&parent)?;
        let private = temporary().tempdir_in(&parent)?;
        // A temporary folder is private to the user, which the result should not be.
        let staged = private.path().join("folder");
        for (path, text) in files {
            let path = staged.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&staged))?;
            fs::write(path, text)?;
        }
        fs::rename(staged, folder)
    })?)
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".hopter-stack-");
    builder
}

fn stage(write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    // Passing `ulimit -f` is then an error like a full disk, and does not end the process.
    #[cfg(unix)]
    nix::sys::signal::SigSet::from(nix::sys::signal::SIGXFSZ).thread_block()?;
    // The library's message names the temporary file, which would only puzzle.
    interrupt::defer(write).map_err(|error| match error.get_ref() {
        Some(_) => error.kind().into(),
        None => error,
    })
}
