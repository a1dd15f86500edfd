//! Library code that recurses, but only to a depth that follows from its design.

/// A limit on how often each of some functions is on the stack at once.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Model {
    pub name: &'static str,
    /// Patterns.
    pub functions: &'static [&'static str],
    pub depth: u32,
    /// Patterns for the functions that the recursion passes through. A cycle through any other
    /// function, such as a comparison that sorts again, is the program's own and stays unbounded.
    pub through: &'static [&'static str],
    pub argument: &'static str,
}

/// A slice has fewer than 2^31 elements, so the integer logarithm of its length is at most this.
const LOG2_LENGTH: u32 = 30;

pub(super) static MODELS: &[Model] = &[
    Model {
        name: "panic",
        functions: &["__rustc::rust_begin_unwind", "rust_begin_unwind"],
        depth: 1,
        through: &["*"],
        argument: "the panic handler does not panic itself, nor does the formatting of its message",
    },
    Model {
        name: "nounwind",
        functions: &["core::panicking::panic_nounwind_fmt"],
        depth: 2,
        through: &["*"],
        argument: "a panic that may not unwind reaches its own landing pad only if its report panics, and it is not reported twice",
    },
    Model {
        name: "assert",
        functions: &["__assert_func"],
        depth: 1,
        through: &["*"],
        argument: "no assertion fails while newlib prints a failed assertion",
    },
    Model {
        name: "str-index",
        functions: &[
            "core::str::slice_error_fail_rt",
            "core::str::slice_error_fail",
        ],
        depth: 1,
        through: &["*"],
        argument: "the message for a bad index into a `str` cuts that text only at character boundaries, which cannot fail",
    },
    Model {
        name: "quicksort",
        functions: &[
            "core::slice::sort::*::quicksort::quicksort",
            "core::slice::sort::recurse",
        ],
        depth: 2 * LOG2_LENGTH + 3,
        through: &[
            "core::slice::sort::stable::drift::*",
            "core::slice::sort::stable::quicksort::*",
        ],
        argument: "each level of quicksort uses up one of 2 log2(length) tries, after which it \
                   changes to a sort that does not recurse, and a length is below 2^31",
    },
    Model {
        name: "driftsort",
        functions: &["core::slice::sort::stable::drift::sort"],
        depth: 2,
        through: &[],
        argument: "quicksort falls back on driftsort only in eager mode, which sorts runs too \
                   short to fall back again",
    },
    Model {
        name: "pivot",
        functions: &["core::slice::sort::shared::pivot::median3_rec"],
        depth: LOG2_LENGTH / 3,
        through: &[],
        argument: "each level of the choice of a pivot looks at an eighth of the slice, and a \
                   length is below 2^31",
    },
    Model {
        name: "select",
        functions: &["core::slice::sort::select::median_of_*"],
        depth: LOG2_LENGTH / 3,
        through: &[],
        argument: "each level of the median of medians looks at a twelfth of the slice or less, \
                   and a length is below 2^31",
    },
    Model {
        name: "b-tree",
        functions: &[
            "alloc::collections::btree::*::clone_subtree",
            "*alloc::collections::btree::*clone_subtree",
            "*alloc::collections::btree::*calc_split_length",
        ],
        depth: 13,
        through: &[],
        argument: "it recurses once for each level of the tree, every inner node but the root has \
                   at least 6 children, and 2^32 bytes hold fewer than 6^12 nodes",
    },
    Model {
        name: "qsort",
        functions: &["qsort", "qsort_r", "__bsd_qsort_r"],
        depth: LOG2_LENGTH,
        through: &[],
        argument: "newlib's qsort recurses only into the smaller part, and a length is below 2^31",
    },
    Model {
        name: "printf",
        functions: &["_vfprintf_r", "_vfiprintf_r", "_vfwprintf_r"],
        depth: 2,
        through: &["__sbprintf", "__sbwprintf"],
        argument: "newlib prints to an unbuffered stream by calling itself once on a buffered copy",
    },
    Model {
        name: "strftime",
        functions: &["__strftime"],
        depth: 3,
        through: &[],
        argument: "newlib expands `%c` and its like into formats that are at most one more level deep",
    },
    Model {
        name: "semihosting",
        functions: &["_swiopen"],
        depth: 2,
        through: &["_stat"],
        argument: "newlib opens a file a second time only to see whether it exists",
    },
    Model {
        name: "stdio",
        functions: &["__sinit", "__sfp"],
        depth: 2,
        through: &["global_stdio_init"],
        argument: "newlib marks its streams as set up before it opens them, so set-up runs once",
    },
];
