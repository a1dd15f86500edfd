//! What a firmware takes of its memories, for `flash`, `diff` and `report`.

use anyhow::{Context, Result};
use hopter_stack_analyzer::{Footprint, footprint};
use hopter_stack_linter::Memory;
use hopter_stack_reports::diff::Snapshot;
use hopter_stack_reports::flash::Usage;
use hopter_stack_reports::terminal;

use crate::firmware::Firmware;
use crate::{input, output};

pub(crate) struct Account<'a> {
    firmware: &'a Firmware,
    footprint: Footprint,
    memory: Memory,
}

impl Firmware {
    /// Accounts for flash and RAM, and prints any warnings.
    pub(crate) fn account(&self) -> Result<Account<'_>> {
        let image = self.image()?;
        self.account_for(output::with_progress("Accounting", || footprint(&image)))
    }

    pub(crate) fn account_for(&self, footprint: Footprint) -> Result<Account<'_>> {
        self.account_with(footprint, |memory| memory)
    }

    fn account_with(
        &self,
        footprint: Footprint,
        mend: fn(Result<Memory>) -> Result<Memory>,
    ) -> Result<Account<'_>> {
        let image = self.image()?;
        let account = Account {
            firmware: self,
            memory: mend(Memory::of(&image, &footprint, &self.config).map_err(Into::into))?,
            footprint,
        };
        output::note(&terminal::flash_warnings(&account.usage()));
        Ok(account)
    }

    /// The figures to compare. The file may be a saved report instead of an image.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        if input::may_be_json(self.bytes()) {
            let context = || format!("cannot compare {}", self.path.display());
            return Snapshot::parse(self.bytes()).with_context(context);
        }
        let (analysis, footprint) = self.analyze_with_footprint(|_| {})?;
        // An earlier build may have had other regions than the configuration names today.
        let account = self.account_with(footprint, |memory| {
            Ok(memory.unwrap_or_else(|error| {
                let mut unknown = Memory::default();
                unknown.warnings.push(error.to_string());
                unknown
            }))
        })?;
        Ok(Snapshot::new(&account.usage(), &analysis))
    }
}

impl Account<'_> {
    pub(crate) fn usage(&self) -> Usage<'_> {
        let Firmware {
            path,
            working_folder,
            ..
        } = self.firmware;
        Usage::new(path, &self.footprint, &self.memory, working_folder)
    }
}
