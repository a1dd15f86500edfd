//! `check`: may this be merged?

use std::path::PathBuf;
use std::process::ExitCode;

use hopter_stack_linter::{Baseline, Level, Rule, Verdict};
use hopter_stack_reports::{Subject, check, terminal};

use crate::{files, firmware, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Write that to this file, and print the findings for people
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The findings to put up with [default: hopter-stack-baseline.json beside the configuration]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Make today's findings the baseline
    #[arg(long)]
    update_baseline: bool,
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
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for test reports
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// For a job summary
    Markdown,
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
    for output in arguments.output.iter().chain(&arguments.baseline) {
        files::spare(&firmware.path, output)?;
    }
    let analysis = firmware.analyze(|options| options.safety = true)?;
    let mut verdict = firmware.judge(&analysis)?;
    if arguments.update_baseline {
        let path = firmware.baseline_path(arguments.baseline.as_deref());
        let baseline = Baseline::of(&verdict);
        files::replace(&path, baseline.to_text())?;
        output::note(&format!("Wrote {}\n", path.display()));
        baseline.excuse(&mut verdict);
    } else {
        firmware.excuse(&mut verdict, arguments.baseline.as_deref())?;
    }
    let render = |format| arguments.render(format, &firmware.subject(&analysis), &verdict);
    match arguments.output.as_ref().filter(|path| *path != "-") {
        None => output::print(&render(arguments.format))?,
        Some(path) => {
            let plain = anstream::adapter::strip_str(&render(arguments.format)).to_string();
            files::replace(path, &plain)?;
            output::print(&render(Format::Text))?;
        }
    }
    Ok(ExitCode::from(u8::from(!verdict.passes())))
}

impl Arguments {
    fn render(&self, format: Format, subject: &Subject<'_>, verdict: &Verdict) -> String {
        let mut folders = subject.base.ancestors();
        let repository = folders.find(|folder| folder.join(".git").exists());
        let repository = repository.unwrap_or(subject.base);
        match format {
            Format::Text if self.verbose => terminal::findings(subject, verdict, Level::Allow),
            Format::Text => terminal::findings(subject, verdict, Level::Warn),
            Format::Json => check::json(subject, verdict),
            Format::Sarif => check::sarif(subject, verdict, repository),
            Format::Junit => check::junit(subject, verdict),
            Format::Github => check::github(subject, verdict, repository),
            Format::Markdown => check::markdown(subject, verdict),
        }
    }
}
