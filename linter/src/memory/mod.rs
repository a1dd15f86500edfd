//! How much flash and RAM the chip has: from the configuration, or from the linker's `memory.x`.

mod expression;
mod script;
mod search;
mod tokens;

use std::path::{Path, PathBuf};

use hopter_stack_analyzer::{Footprint, Image};

pub use search::Link;

use crate::{Config, ConfigError};

/// The room that an image has.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Memory {
    /// That of the regions which the image is programmed into, unless the configuration says.
    pub flash_capacity: Option<u64>,
    /// That of the regions which hold statics or the stack, unless the configuration says.
    pub ram_capacity: Option<u64>,
    /// The linker script that declares the regions.
    pub script: Option<PathBuf>,
    /// In the script's order.
    pub regions: Vec<Region>,
    /// Why a script that was found has not been used.
    pub warnings: Vec<String>,
}

/// A region of a linker script, with what the image puts there.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// As the script has it.
    pub name: String,
    /// Its start.
    pub origin: u64,
    /// Its size.
    pub length: u64,
    /// The bytes that are programmed into it.
    pub flash_used: u64,
    /// The bytes of static RAM in it.
    pub ram_used: u64,
    /// Whether the main stack starts in it.
    pub holds_stack: bool,
}

impl Region {
    fn new(name: String, origin: u64, length: u64) -> Self {
        Self {
            name,
            origin,
            length,
            flash_used: 0,
            ram_used: 0,
            holds_stack: false,
        }
    }

    /// The bytes that are taken. An image that is loaded into RAM has its variables there once.
    pub fn used(&self) -> u64 {
        self.flash_used.max(self.ram_used)
    }
}

impl Memory {
    /// Reads the script that the configuration names, or else the one that was linked.
    ///
    /// # Errors
    /// If the configuration names a script that cannot be read, or that is not the image's.
    pub fn of(
        image: &Image<'_>,
        footprint: &Footprint,
        config: &Config,
    ) -> Result<Self, ConfigError> {
        let settings = &config.flash;
        let mut memory = match &settings.memory {
            Some(script) => Self::read(script, image, footprint)?,
            None => Self::search(&settings.link, image, footprint),
        };
        memory.flash_capacity = settings.capacity.or(memory.flash_capacity);
        memory.ram_capacity = settings.ram_capacity.or(memory.ram_capacity);
        Ok(memory)
    }

    fn search(link: &Link, image: &Image<'_>, footprint: &Footprint) -> Self {
        let mut warnings = Vec::new();
        for group in link.scripts() {
            let mut fitting = Vec::<Self>::new();
            for script in group {
                match Self::read(&script, image, footprint) {
                    Ok(memory) => fitting.push(memory),
                    Err(error) => warnings.push(error.to_string()),
                }
            }
            fitting.dedup_by(|a, b| a.regions == b.regions);
            if fitting.len() > 1 {
                let scripts = fitting.iter().flat_map(|own| &own.script);
                let scripts: Vec<_> = scripts.map(|own| own.display().to_string()).collect();
                warnings = vec![format!(
                    "any of {} may have been linked; name one with `--memory`",
                    scripts.join(", ")
                )];
                break;
            }
            if let Some(memory) = fitting.pop() {
                return memory;
            }
        }
        warnings.dedup();
        Self {
            warnings,
            ..Self::default()
        }
    }

    fn read(script: &Path, image: &Image<'_>, footprint: &Footprint) -> Result<Self, ConfigError> {
        let mut regions = script::regions(script, &|name| image.symbol_value(name))?;
        for extent in &footprint.extents {
            let (address, bytes) = (extent.address.into(), extent.bytes.into());
            let region = holder(&mut regions, address, bytes).ok_or_else(|| {
                let message = format!(
                    "no region holds the {bytes} B at {address:#010x}, so the image was linked \
                     with another script"
                );
                ConfigError::new(script, None, message)
            })?;
            if extent.is_flash {
                region.flash_used += bytes;
            } else {
                region.ram_used += bytes;
            }
        }
        // The stack grows down from its initial SP, which may be the end of its region.
        let top = footprint.initial_sp.and_then(|sp| sp.checked_sub(1));
        if let Some(region) = top.and_then(|top| holder(&mut regions, top.into(), 1)) {
            region.holds_stack = true;
        }
        let capacity = |is_used: fn(&&Region) -> bool| {
            let lengths = regions.iter().filter(is_used).map(|own| own.length);
            lengths.reduce(|a, b| a + b)
        };
        Ok(Self {
            flash_capacity: capacity(|own| own.flash_used > 0),
            ram_capacity: capacity(|own| own.ram_used > 0 || own.holds_stack),
            script: Some(script.to_owned()),
            regions,
            warnings: Vec::new(),
        })
    }
}

/// Regions may overlap. The smallest is the one that was meant.
fn holder(regions: &mut [Region], address: u64, bytes: u64) -> Option<&mut Region> {
    let holds = |own: &Region| own.origin <= address && address + bytes <= own.origin + own.length;
    let holding = regions.iter_mut().filter(|own| holds(own));
    holding.min_by_key(|own| own.length)
}
