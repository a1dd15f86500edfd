//! The output of `measure`: what a run used, beside the bound.

use hopter_stack_analyzer::{Stack, shorten};

use super::limit;
use super::page::{FAINT, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::measure::{Ending, Run, TaskUse, caveats};
use crate::text::need;
use crate::{Subject, words};

/// The high-water mark of the main stack.
pub fn measurement(subject: &Subject<'_>, run: &Run) -> String {
    measurement_with_tasks(subject, run, &[])
}

/// The high-water marks of the main stack and of the tasks.
pub fn measurement_with_tasks(subject: &Subject<'_>, run: &Run, tasks: &[TaskUse]) -> String {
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

    let mut table = Table::new([
        Left("stack"),
        Right("observed"),
        Right("bound"),
        Right("limit"),
        Left("status"),
    ]);
    let mut row = |name: String, observed: Option<u32>, stack: &Stack, remark: &str| {
        table.row([
            (STRONG, name),
            match observed {
                Some(bytes) => (STRONG, bytes.to_string()),
                None => (FAINT, "not run".to_owned()),
            },
            (STRONG, need(stack.status, stack.total())),
            (PLAIN, limit(stack)),
            (PLAIN, format!("{}{remark}", words::status(stack.status))),
        ]);
    };
    let main_stack = &subject.analysis.system.stack;
    row("main stack".to_owned(), Some(run.observed), main_stack, "");
    for task in tasks {
        let root = task.root(subject);
        let remark = if root.is_guarded { ", guarded" } else { "" };
        row(shorten(&root.name), task.observed, &root.stack, remark);
    }
    table.write(&mut page);
    page.end_line();

    for warning in run.warnings(subject, tasks) {
        page.labelled(WARNING, "warning", &warning);
    }
    for caveat in caveats(subject, tasks) {
        page.line(FAINT, caveat);
    }
    page.finish()
}
