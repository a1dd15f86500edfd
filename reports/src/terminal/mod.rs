//! Text for people, with ANSI styles. The caller strips those where they are not wanted.

mod diff;
mod findings;
mod flash;
mod gaps;
mod ladder;
mod measure;
mod overview;
mod page;
mod table;
mod why;

pub use crate::text::printable;
pub use diff::diff;
pub use findings::findings;
pub use flash::{Tables, flash, flash_reasons, flash_warnings};
pub use ladder::ladder;
pub use measure::{measurement, measurement_with_tasks};
pub use overview::analysis;
pub use why::why;

use hopter_stack_analyzer::{Stack, Status, shorten};

use crate::Subject;
use page::{Page, WARNING};

/// What the analysis could not tell, and configuration that has no effect. It belongs on stderr.
pub fn warnings(subject: &Subject<'_>) -> String {
    let mut page = Page::default();
    for warning in subject.warnings() {
        page.labelled(WARNING, "warning", &warning);
    }
    page.finish()
}

/// A stack's limit, or nothing.
fn limit(stack: &Stack) -> String {
    stack
        .limit
        .map(|limit| limit.to_string())
        .unwrap_or_default()
}

/// What is left of the limit. It is unknown for an unbounded stack, unless that is over already.
fn headroom(stack: &Stack) -> Option<i128> {
    let left = i128::from(stack.limit?) - i128::from(stack.total());
    (stack.status != Status::Unbounded || left < 0).then_some(left)
}

/// A type needs no module to be recognised.
fn type_name(name: &str) -> String {
    shorten(&format!(" {name}")).trim_start().to_owned()
}
