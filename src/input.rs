//! Reads a file whole. A large one is read in parts at once, because most of the time goes to the
//! system's setting up of fresh memory.

use std::fs::File;
use std::io::{self, Read};

/// `start`, which has been read from `file`, and up to `most` bytes that follow it.
pub(crate) fn read_rest(file: File, mut start: Vec<u8>, most: u64) -> io::Result<Vec<u8>> {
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
