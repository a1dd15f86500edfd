//! Runs firmware, and collects the figures that `testdata/probe.s` prints.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

/// Bytes of stack written, by entry function or task. `system` is the whole main stack.
///
/// Paint does not show stack that is reserved but never written, so the true use may be higher.
pub type Measurements = BTreeMap<String, u64>;

/// A run takes under a second. This only turns a hang into a failure, even on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub(crate) fn measure(elf: &Path, board: &str) -> Result<Measurements> {
    let log = NamedTempFile::new()?;
    let mut qemu = Command::new("qemu-system-arm")
        .args(["-machine", board, "-display", "none", "-serial", "null"])
        .args(["-semihosting-config", "enable=on,target=native"])
        // Time follows the instruction count, so every run takes the same interrupts.
        .args(["-icount", "shift=0,sleep=off", "-kernel"])
        .arg(elf)
        .stdin(Stdio::null())
        .stderr(log.reopen()?)
        .spawn()
        .context("cannot run qemu-system-arm; scripts/setup.sh installs it")?;
    let status = qemu.wait_timeout(TIME_LIMIT)?;
    let printed = fs::read_to_string(&log);
    let Some(status) = status else {
        qemu.kill()?;
        qemu.wait()?;
        bail!("still running after {TIME_LIMIT:?}:\n{}", printed?);
    };
    ensure!(status.success(), "the firmware failed:\n{}", printed?);
    parse(&printed?)
}

fn parse(printed: &str) -> Result<Measurements> {
    let mut measurements = Measurements::new();
    for line in printed
        .lines()
        .filter_map(|line| line.strip_prefix("used "))
    {
        let (name, hex) = line.rsplit_once(' ').context("a figure is missing")?;
        let most = measurements.entry(name.into()).or_default();
        *most = u64::from_str_radix(hex, 16)?.max(*most);
    }
    Ok(measurements)
}
