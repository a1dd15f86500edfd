//! Where a code host, such as GitHub, is to show a finding.

use std::path::Path;

use hopter_stack_analyzer::Location;
use hopter_stack_linter::Finding;

use crate::Subject;

impl Subject<'_> {
    /// The file as a code host knows it, if it is in the repository.
    pub(super) fn in_repository(&self, repository: &Path, location: &Location) -> Option<String> {
        let file = self.base.join(&location.file);
        let parts = file.strip_prefix(repository).ok()?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// Where a code host is to show the finding: at its own line if that is in the repository,
    /// and else at the last line on its path that is.
    pub(super) fn anchor(&self, repository: &Path, finding: &Finding) -> Option<(String, u32)> {
        let on_path = finding.path.iter().rev().flat_map(|step| &step.location);
        let mut locations = finding.location.iter().chain(on_path);
        locations.find_map(|own| Some((self.in_repository(repository, own)?, own.line.max(1))))
    }
}
