//! One test image, and what is known about it without the analyzer.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{
    Expectation, Measurements,
    build::{c, rust},
    copies, expectations, frames, generator, or_panic, qemu,
};

pub(crate) enum Recipe {
    C(c::Program, c::Variant),
    Rust {
        program: &'static rust::Program,
        variant: &'static rust::Variant,
        dwarf: bool,
    },
    Generated {
        seed: u64,
        variant: &'static rust::Variant,
    },
}

/// A program as one toolchain builds it.
pub struct Image {
    name: String,
    recipe: Recipe,
    elf: OnceLock<PathBuf>,
    measurements: OnceLock<Measurements>,
}

impl Image {
    pub(crate) fn new(recipe: Recipe) -> Self {
        let name = match &recipe {
            Recipe::C(program, variant) => format!("{}-{}", program.name, variant.name()),
            Recipe::Rust {
                program,
                variant,
                dwarf,
            } => {
                let suffix = if *dwarf { "" } else { "-nodwarf" };
                format!("rust-{}-{}{suffix}", program.binary, variant.name)
            }
            Recipe::Generated { seed, variant } => format!("generated-{seed}-{}", variant.name),
        };
        Self {
            name,
            recipe,
            elf: OnceLock::new(),
            measurements: OnceLock::new(),
        }
    }

    /// `PROGRAM-VARIANT`, such as `rust-drops-v7m-oz-lto` or `c-frames-gcc-v6m-os`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The ELF file, built if need be.
    pub fn elf(&self) -> &Path {
        self.elf.get_or_init(|| {
            let built = match &self.recipe {
                Recipe::C(program, variant) => variant.elf(program),
                Recipe::Rust {
                    program,
                    variant,
                    dwarf,
                } => variant.elf(program, *dwarf),
                Recipe::Generated { seed, variant } => {
                    variant.elf_from_source(&self.name, &generator::program(*seed))
                }
            };
            or_panic(&self.name, built)
        })
    }

    /// An ELF file with `count` copies of this Rust program, for benchmarks. It cannot be run.
    pub fn copies(&self, count: usize) -> PathBuf {
        let Recipe::Rust {
            program, variant, ..
        } = &self.recipe
        else {
            panic!("{} is not one of the Rust programs", self.name);
        };
        or_panic(&self.name, copies::elf(program, variant, count))
    }

    /// The QEMU machine that it is linked for.
    pub fn board(&self) -> &'static str {
        match &self.recipe {
            Recipe::C(_, variant) => variant.target.board,
            Recipe::Rust { variant, .. } | Recipe::Generated { variant, .. } => {
                variant.target.board
            }
        }
    }

    pub fn has_dwarf(&self) -> bool {
        match &self.recipe {
            Recipe::C(_, variant) => variant.dwarf.is_some(),
            Recipe::Rust { dwarf, .. } => *dwarf,
            Recipe::Generated { .. } => true,
        }
    }

    pub fn is_optimised(&self) -> bool {
        match &self.recipe {
            Recipe::C(_, variant) => variant.level != '0',
            Recipe::Rust { variant, .. } | Recipe::Generated { variant, .. } => {
                variant.is_optimised()
            }
        }
    }

    /// What the `//@` comments in its source say that an analysis must find.
    pub fn expectations(&self) -> Vec<Expectation> {
        let read = |path: &str| fs::read_to_string(crate::testdata().join(path));
        let source = match &self.recipe {
            Recipe::C(program, _) => read(program.source),
            Recipe::Rust { program, .. } => read(&program.source()),
            Recipe::Generated { seed, .. } => Ok(generator::program(*seed)),
        };
        let parsed = source
            .map_err(Into::into)
            .and_then(|text| expectations::parse(&text));
        or_panic(&self.name, parsed)
    }

    /// The stack that it used in a run on QEMU.
    pub fn measure(&self) -> &Measurements {
        self.measurements
            .get_or_init(|| or_panic(&self.name, qemu::measure(self.elf(), self.board())))
    }

    /// The compiler's frame sizes, by function address with the Thumb bit clear.
    ///
    /// They can be too small, and there are none for assembly or prebuilt libraries.
    pub fn compiler_frames(&self) -> BTreeMap<u64, u64> {
        or_panic(&self.name, frames::read(self.elf()))
    }
}
