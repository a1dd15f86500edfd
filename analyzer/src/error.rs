//! Why a file cannot be analyzed. Each message gives the cause and what to do about it.

/// A file that is not a usable firmware image.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The file is in another format, named here.
    #[error("it is {0}, not an ELF file; pass the ELF file that the linker wrote")]
    NotElf(&'static str),
    /// The ELF structures are cut short or contradict each other.
    #[error("the ELF file is truncated or damaged ({0}); build or copy it again")]
    Damaged(String),
    /// The code is for another processor, named here.
    #[error(
        "it is built for {0}, not for ARM Cortex-M; build for a Cortex-M target \
         (--target thumbv7em-none-eabihf for cargo, -mcpu=cortex-m4 for C)"
    )]
    Architecture(String),
    /// The file has not been through the linker.
    #[error("it is an object file, whose calls have no targets yet; pass the linked firmware")]
    NotLinked,
    /// Without symbols, code cannot be told from data.
    #[error(
        "it has no function symbols; pass the image as it was before stripping \
         (`strip = false` in the cargo profile, no `-s` for the linker), or its debug file too"
    )]
    NoSymbols,
    /// Without local symbols, a pointer to a static function cannot be told from a number.
    #[error(
        "its local symbols were discarded, which hides static functions; pass the image as it was \
         before `strip -x`, or link without `-x` (`--discard-all`)"
    )]
    NoLocalSymbols,
    /// The file holds no machine code.
    #[error(
        "it holds no code; pass the firmware itself rather than its debug file, and check that \
         it is linked with its linker script (`-C link-arg=-Tlink.x` for cortex-m-rt)"
    )]
    NoCode,
    /// The image has more than this number of what is named here.
    #[error("it has more than the limit of {0} {1}; if it is not damaged, please report that")]
    TooLarge(u64, &'static str),
    /// The image and its debug file differ in what is named here.
    #[error("the debug file is of another build (its {0} differs); use the one of this build")]
    OtherBuild(&'static str),
}

/// A name that does not select exactly one function.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// Nothing has the name.
    #[error("no function is named `{name}`{}", advice_for_missing(.suggestions))]
    Missing {
        /// The name that was asked for.
        name: String,
        /// Similar names, best first.
        suggestions: Vec<String>,
    },
    /// Several functions have the name.
    #[error("`{name}` names several functions; choose one:{}", list(.candidates))]
    Ambiguous {
        /// The name that was asked for.
        name: String,
        /// A unique name for each match.
        candidates: Vec<String>,
    },
}

fn advice_for_missing(suggestions: &[String]) -> String {
    if suggestions.is_empty() {
        "; it may have been inlined into its callers, or removed as unused".to_owned()
    } else {
        format!("; did you mean:{}", list(suggestions))
    }
}

fn list(names: &[String]) -> String {
    names.iter().map(|name| format!("\n  {name}")).collect()
}
