//! What each rung of the kernel's feature ladder adds, measured between real builds.

use hopter_stack_analyzer::Footprint;
use serde::Serialize;

/// The builds of one application, from the lowest rung up.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Ladder {
    pub(crate) rungs: Vec<Rung>,
}

/// It has no figures if the application does not build on it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Rung {
    pub name: String,
    pub flash: Option<u64>,
    pub ram: Option<u64>,
    /// As read from this build alone.
    pub instrumentation: Option<u64>,
}

impl Ladder {
    /// Adds the next rung, with its build if there is one.
    pub fn push(&mut self, name: &str, build: Option<&Footprint>) {
        self.rungs.push(Rung {
            name: name.to_owned(),
            flash: build.map(Footprint::flash_used),
            ram: build.map(Footprint::ram_used),
            instrumentation: build.map(|own| own.instrumentation().total()),
        });
    }

    /// The document of `flash --ladder`.
    pub fn json(&self) -> String {
        crate::json::document(self)
    }
}
