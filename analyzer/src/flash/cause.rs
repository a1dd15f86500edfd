//! Why a byte exists, and what a function's name says about that.

use hopter_kernel_abi::symbol;

use crate::names;

/// Why a byte is in the image. Where several apply to shared bytes, the earliest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// Code that no other cause explains.
    Code,
    /// Read-only data that no other cause explains.
    Constants,
    /// Variables. In flash, their initial values.
    Variables,
    /// The vector table.
    VectorTable,
    /// The vtables of traits and classes.
    Vtables,
    /// Drop glue and `Drop::drop`.
    DropGlue,
    /// `core::fmt`, implementations of its traits, and `printf`.
    Formatting,
    /// What the compiler calls for arithmetic and for copying memory.
    Builtins,
    /// The checks and calls that lead to a panic, with its messages and locations.
    Panics,
    /// The same for indexing and slicing.
    BoundsChecks,
    /// `.ARM.exidx`.
    UnwindIndex,
    /// `.ARM.extab`: unwind instructions and LSDAs.
    UnwindTables,
    /// Code that only unwinding leads to.
    LandingPads,
    /// The unwinder, and what only it uses.
    Unwinder,
    /// Checks for room on the stack.
    StackGuards,
    /// Code that notes when a drop is running, so that an overflow does not panic in it.
    DropGuards,
    /// What a guard calls on to extend the stack.
    GuardRuntime,
    /// Filler for alignment.
    Padding,
    /// Bytes that have no symbol and that nothing was found to use.
    Unknown,
}

impl Cause {
    /// Every cause.
    pub const ALL: &[Self] = &[
        Self::Code,
        Self::Constants,
        Self::Variables,
        Self::VectorTable,
        Self::Vtables,
        Self::DropGlue,
        Self::Formatting,
        Self::Builtins,
        Self::Panics,
        Self::BoundsChecks,
        Self::UnwindIndex,
        Self::UnwindTables,
        Self::LandingPads,
        Self::Unwinder,
        Self::StackGuards,
        Self::DropGuards,
        Self::GuardRuntime,
        Self::Padding,
        Self::Unknown,
    ];

    /// Its name in reports and in the configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Constants => "constants",
            Self::Variables => "variables",
            Self::VectorTable => "vector-table",
            Self::Vtables => "vtables",
            Self::DropGlue => "drop-glue",
            Self::Formatting => "formatting",
            Self::Builtins => "builtins",
            Self::Panics => "panics",
            Self::BoundsChecks => "bounds-checks",
            Self::UnwindIndex => "unwind-index",
            Self::UnwindTables => "unwind-tables",
            Self::LandingPads => "landing-pads",
            Self::Unwinder => "unwinder",
            Self::StackGuards => "stack-guards",
            Self::DropGuards => "drop-guards",
            Self::GuardRuntime => "guard-runtime",
            Self::Padding => "padding",
            Self::Unknown => "unknown",
        }
    }

    /// Whether it is there for unwinding or for guarding the stack.
    pub fn is_instrumentation(self) -> bool {
        (Self::UnwindIndex..=Self::GuardRuntime).contains(&self)
    }

    /// Whether it is instrumentation that does not grow with the code.
    pub fn is_runtime(self) -> bool {
        matches!(self, Self::Unwinder | Self::GuardRuntime)
    }

    pub(super) fn is_panic(self) -> bool {
        matches!(self, Self::Panics | Self::BoundsChecks)
    }

    /// The cause of the function with this demangled name, and of all that is inlined into it.
    pub(super) fn of_function(name: &str) -> Self {
        let plain = names::plain(name);
        let path = plain.trim_start_matches('<');
        let last = path.rsplit("::").next().unwrap_or(path);
        let is_standard = names::is_standard_library(name);
        if is_unwinder(path, last) {
            Self::Unwinder
        } else if is_guard_runtime(path, last) {
            Self::GuardRuntime
        } else if is_standard && is_failed_index(path, last) {
            Self::BoundsChecks
        } else if is_panic(path, last, is_standard) {
            Self::Panics
        } else if names::dropped_type(name).is_some() {
            Self::DropGlue
        } else if names::is_formatter(name) || names::is_writer(name) || is_formatting(path) {
            Self::Formatting
        } else if is_builtin(path) {
            Self::Builtins
        } else {
            Self::Code
        }
    }
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

fn is_unwinder(path: &str, last: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "hopter::unwind::",
        "hopter::task::restart::on_failure",
        "unwinding::",
        "_Unwind_",
        "___Unwind_",
        "__gnu_Unwind_",
        "__gnu_unwind_",
        "__aeabi_unwind_",
        "__gxx_personality",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_allocate_exception",
    ];
    // These run the application's own code, or stand in where there is no unwinder.
    const WRAPPERS: &[&str] = &["catch", "::contain", "::absent::"];
    starts_with_any(path, PREFIXES) && !WRAPPERS.iter().any(|part| path.contains(part))
        || last == "rust_eh_personality"
}

fn is_guard_runtime(path: &str, last: &str) -> bool {
    path.starts_with("hopter::") && path.contains("::segmented_stack::")
        || path.starts_with("__hopter_") && path.ends_with("_segmented_stack")
        || [symbol!(check_stack), symbol!(call_on_stacklet)].contains(&path)
        || matches!(last, "svc_less_stack" | "deferred_unwind")
}

fn is_failed_index(path: &str, last: &str) -> bool {
    last == "panic_bounds_check"
        || starts_with_any(path, &["core::slice::", "core::str::"])
            && (path.contains("_fail::") || last.ends_with("_fail") || last.ends_with("_fail_rt"))
}

fn is_panic(path: &str, last: &str, is_standard: bool) -> bool {
    const ANYWHERE: &[&str] = &[
        "rust_begin_unwind",
        "panic_cold_explicit",
        "panic_cold_display",
        "_defmt_panic",
        "__assert_func",
        "__stack_chk_fail",
    ];
    const STANDARD: &[&str] = &[
        "panic_",
        "capacity_overflow",
        "handle_alloc_error",
        "handle_error",
    ];
    ANYWHERE.contains(&last)
        || is_standard
            && (path.starts_with("core::panicking::")
                || path.contains("::do_panic::")
                || last.ends_with("_failed")
                || starts_with_any(last, STANDARD))
}

fn is_formatting(path: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "core::fmt::",
        "alloc::fmt::",
        "core::num::flt2dec::",
        "core::num::imp::flt2dec::",
        "core::num::bignum::",
        "core::num::fmt::",
        "core::unicode::printable::",
        "ufmt::",
        "defmt::",
        "_dtoa_r",
    ];
    starts_with_any(path, PREFIXES) || !path.contains("::") && path.contains("printf")
}

fn is_builtin(path: &str) -> bool {
    // libgcc names a routine after its operands' machine modes and their count: `__udivmoddi4`.
    const MODES: [&str; 5] = ["si", "di", "ti", "sf", "df"];
    let has_modes = path.strip_prefix("__").is_some_and(|rest| {
        let stem = rest.trim_end_matches(['2', '3', '4']);
        (stem != rest || starts_with_any(stem, &["fix", "float"]))
            && stem.bytes().all(|byte| byte.is_ascii_lowercase())
            && MODES.iter().any(|mode| stem.ends_with(mode))
    });
    has_modes
        || starts_with_any(path, &["compiler_builtins::", "__aeabi_", "__gnu_thumb1_"])
        || matches!(path, "memcpy" | "memmove" | "memset" | "memcmp" | "bcmp")
}

#[cfg(test)]
mod tests {
    use super::Cause;

    #[test]
    fn names_that_only_resemble_a_cause_are_code() {
        for name in [
            "app::panic_button",
            "app::login_failed",
            "app::run::<core::fmt::Error>",
            "<app::Net as app::Link>::drop",
            "hopter::unwind::machine::catch::<(), app::Task>",
            "hopter::unwind::contain",
            "__read_spi",
            "core::slice::index::into_range",
        ] {
            assert_eq!(Cause::of_function(name), Cause::Code, "{name}");
        }
    }
}
