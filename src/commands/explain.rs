//! `explain`: what a rule checks, in the words of the manual.

use std::process::ExitCode;

use hopter_stack_linter::{RULES, Rule};

use crate::output;

const MANUAL: &str = include_str!("../../docs/rules.md");

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A rule of `check`. Without one, all are listed
    #[arg(value_parser = Rule::named)]
    rule: Option<&'static Rule>,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let line = |rule: &&Rule| format!("{:20} {:5}  {}\n", rule.name, rule.level, rule.summary);
    output::print(&match arguments.rule {
        None => RULES.iter().map(line).collect(),
        Some(rule) => format!("{} ({})\n\n{}\n", rule.name, rule.level, section(rule)),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn section(rule: &Rule) -> &'static str {
    let mut sections = MANUAL.split("\n## ");
    let own = sections.find_map(|section| section.strip_prefix(rule.name));
    own.map_or(rule.summary, str::trim)
}
