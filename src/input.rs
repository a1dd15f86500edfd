//! Reads an image or a snapshot whole. A large one is read in parts at once, because most of the time
//! goes to the system's setting up of fresh memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};

const LARGEST_FILE: u64 = 2 << 30;

/// Whether a brace comes first, after any byte order mark and in UTF-16 too.
pub(crate) fn may_be_json(bytes: &[u8]) -> bool {
    bytes.iter().take(64).find(|byte| byte.is_ascii_graphic()) == Some(&b'{')
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    ensure!(
        !metadata.is_dir(),
        "it is a folder; pass an ELF file, or `--manifest-path` with a Cargo.toml"
    );
    ensure!(
        metadata.len() <= LARGEST_FILE,
        "it is larger than the limit of {} GiB",
        LARGEST_FILE >> 30
    );
    // A pipe or a device has no length, so its start has to show that the rest is worth reading.
    let mut bytes = Vec::new();
    file.by_ref().take(64).read_to_end(&mut bytes)?;
    if bytes.starts_with(b"\x7fELF") || may_be_json(&bytes) {
        bytes = read_rest(file, bytes, LARGEST_FILE)?;
    }
    Ok(bytes)
}

/// `start`, which has been read from `file`, and up to `most` bytes that follow it.
fn read_rest(file: File, mut start: Vec<u8>, most: u64) -> io::Result<Vec<u8>> {
    #[cfg(unix)]
    if let Some(bytes) = read_in_parts(&file, most) {
        return Ok(bytes);
    }
    start.reserve(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut start)?;
    Ok(start)
}

/// `None` if the file is small or a pipe, or if anything fails. The file's position is unchanged.
#[cfg(unix)]
fn read_in_parts(file: &File, most: u64) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;
    use std::thread;

    const SMALLEST_PART: usize = 2 << 20;
    const MOST_PARTS: usize = 4;
    let length = usize::try_from(file.metadata().ok()?.len().min(most)).ok()?;
    let cores = thread::available_parallelism().ok()?.get();
    let count = Some((length / SMALLEST_PART).min(cores).min(MOST_PARTS)).filter(|&own| own > 1)?;
    let (mut bytes, size) = (vec![0; length], length.div_ceil(count));
    thread::scope(|scope| {
        let mut parts = bytes.chunks_mut(size).zip((0..).step_by(size));
        let read = |(part, offset): (&mut [u8], u64)| file.read_exact_at(part, offset).ok();
        let own = parts.next()?;
        let spawn = |part| thread::Builder::new().spawn_scoped(scope, move || read(part));
        let others: Vec<_> = parts.map(spawn).collect();
        read(own)?;
        others
            .into_iter()
            .try_for_each(|other| other.ok()?.join().ok()?)
    })?;
    Some(bytes)
}
