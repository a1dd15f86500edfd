//! The output of `check`, in the manner of the compiler's diagnostics.

use hopter_stack_analyzer::shorten;
use hopter_stack_linter::{Finding, Level, Step, Verdict};

use super::page::{ERROR, FAINT, GOOD, HELP, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::Subject;
use crate::check::wording::{abridge, outcome, severity, tally};

/// The findings from level `least` upwards, and the outcome.
pub fn findings(subject: &Subject<'_>, verdict: &Verdict, least: Level) -> String {
    let mut page = Page::default();
    for finding in verdict.findings.iter().filter(|own| own.level >= least) {
        diagnostic(&mut page, subject, finding);
        page.end_line();
    }
    for note in &verdict.notes {
        page.labelled(HELP, "note", note);
    }
    let style = if verdict.passes() { GOOD } else { ERROR };
    page.put(STRONG, &subject.path(subject.elf)).put(PLAIN, " ");
    page.labelled(style, outcome(verdict), &tally(verdict));
    page.finish()
}

fn diagnostic(page: &mut Page, subject: &Subject<'_>, finding: &Finding) {
    let style = match finding.level {
        Level::Deny => ERROR,
        Level::Warn => WARNING,
        Level::Allow => HELP,
    };
    let label = format!("{}[{}]", severity(finding.level), finding.rule.name);
    page.put(style, &label).put(PLAIN, ": ");
    page.line(STRONG, &finding.message);
    let line = finding.location.as_ref().map(|own| subject.location(own));
    if let Some(place) = line.or(finding.address.map(|address| format!("{address:#x}"))) {
        page.put(HELP, "  --> ").line(PLAIN, &place);
    }
    if !finding.path.is_empty() {
        path(subject, &finding.path).write(page);
    }
    for note in subject.notes(finding) {
        page.labelled(HELP, "  note", &note);
    }
    let mut help = finding.help.split('\n');
    page.labelled(HELP, "  help", help.next().unwrap_or_default());
    help.for_each(|line| page.line(PLAIN, &format!("      {line}")));
}

fn path(subject: &Subject<'_>, steps: &[Step]) -> Table<4> {
    let mut table = Table::new([Right("frame"), Right("total"), Left("path"), Left("at")]);
    let (head, hidden, _) = abridge(steps);
    let hidden = head.len()..head.len() + hidden;
    let number = |bytes: Option<u64>| bytes.map(|own| own.to_string()).unwrap_or_default();
    let mut total = 0;
    for (index, step) in steps.iter().enumerate() {
        total += step.bytes.unwrap_or(0);
        let place = step.location.as_ref().map(|own| subject.location(own));
        if !hidden.contains(&index) {
            table.row([
                (STRONG, number(step.bytes)),
                (PLAIN, number(step.bytes.map(|_| total))),
                (PLAIN, shorten(&step.function)),
                (FAINT, place.unwrap_or_default()),
            ]);
        } else if index == hidden.start {
            let more = format!("({} more)", hidden.len());
            table.row(["", "", &more, ""].map(|text| (FAINT, text.to_owned())));
        }
    }
    table
}
