//! What the rules make of a firmware, for `check`, `init` and `report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hopter_stack_analyzer::Analysis;
use hopter_stack_linter::{Baseline, Verdict};

use crate::firmware::Firmware;

impl Firmware {
    /// The verdict under the configuration, before any baseline.
    pub(crate) fn judge(&self, analysis: &Analysis) -> Result<Verdict> {
        Ok(hopter_stack_linter::check(
            &self.image()?,
            analysis,
            &self.config,
        ))
    }

    /// Lets through what the baseline has. One that is named must exist, and the usual one need not.
    pub(crate) fn excuse(&self, verdict: &mut Verdict, named: Option<&Path>) -> Result<()> {
        let path = self.baseline_path(named);
        if named.is_some() || path.exists() {
            Baseline::load(&path)?.excuse(verdict);
        }
        Ok(())
    }

    /// The usual one lies beside the configuration.
    pub(crate) fn baseline_path(&self, named: Option<&Path>) -> PathBuf {
        let folder = self.config.path().and_then(Path::parent);
        let usual = || folder.unwrap_or(&self.project).join(Baseline::FILE_NAME);
        named.map_or_else(usual, Path::to_owned)
    }
}
