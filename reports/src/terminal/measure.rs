//! The output of `measure`: what a run used, beside the bound.

use super::limit;
use super::page::{FAINT, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::measure::{CAVEATS, Ending, Run};
use crate::text::need;
use crate::{Subject, words};

/// The high-water mark of the main stack.
pub fn measurement(subject: &Subject<'_>, run: &Run) -> String {
    let until = match run.ending {
        Ending::Exit { status } => format!("until it exited with status {status}"),
        Ending::HardFault => "until a HardFault".to_owned(),
        Ending::TimeLimit { seconds } => format!("for {seconds} s"),
    };
    let mut page = Page::default();
    page.put(STRONG, &subject.path(subject.elf)).line(
        FAINT,
        &format!(" ran on {} {until}, stack in bytes", run.board),
    );
    page.end_line();

    let stack = subject.analysis.system.stack;
    let mut table = Table::new([
        Left("stack"),
        Right("observed"),
        Right("bound"),
        Right("limit"),
        Left("status"),
    ]);
    table.row([
        (STRONG, "main stack".to_owned()),
        (STRONG, run.observed.to_string()),
        (STRONG, need(stack.status, stack.total())),
        (PLAIN, limit(&stack)),
        (PLAIN, words::status(stack.status).to_owned()),
    ]);
    table.write(&mut page);
    page.end_line();

    for warning in run.warnings(subject) {
        page.labelled(WARNING, "warning", warning);
    }
    for caveat in CAVEATS {
        page.line(FAINT, caveat);
    }
    page.finish()
}
