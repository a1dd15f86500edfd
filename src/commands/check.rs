//! `check`: may this be merged?

use std::process::ExitCode;

use hopter_stack_linter::{Level, Rule};
use hopter_stack_reports::{check, terminal};

use crate::{firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Fail on this rule's findings, whatever the configuration says
    #[arg(short = 'D', long, value_name = "RULE", value_parser = Rule::named)]
    deny: Vec<&'static Rule>,
    /// Only warn of this rule's findings
    #[arg(short = 'W', long, value_name = "RULE", value_parser = Rule::named)]
    warn: Vec<&'static Rule>,
    /// Let this rule's findings through
    #[arg(short = 'A', long, value_name = "RULE", value_parser = Rule::named)]
    allow: Vec<&'static Rule>,
    /// Also show the findings that are let through
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    firmware: firmware::Arguments,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut firmware = arguments.firmware.load()?;
    for (rules, level) in [
        (&arguments.allow, Level::Allow),
        (&arguments.warn, Level::Warn),
        (&arguments.deny, Level::Deny),
    ] {
        for rule in rules {
            firmware.config.set_level(rule, level);
        }
    }
    let analysis = firmware.analyze(|options| options.safety = true)?;
    let verdict = hopter_stack_linter::check(&firmware.image()?, &analysis, &firmware.config);
    let subject = firmware.subject(&analysis);
    let least = if arguments.verbose {
        Level::Allow
    } else {
        Level::Warn
    };
    output::print(&match arguments.format {
        Format::Text => terminal::findings(&subject, &verdict, least),
        Format::Json => check::json(&subject, &verdict),
    })?;
    Ok(ExitCode::from(u8::from(!verdict.passes())))
}
