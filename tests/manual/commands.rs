//! Every `cargo hopter-stack …` in the manual and in `--help` runs, in order, and exits with 0.

use std::fs;
use std::path::Path;

use crate::common::{Outcome, assert_none, repository, tool};
use crate::pages::{self, Code, Kind, NOT_RUN, Page};
use crate::sample::{Sample, attempt};

const TOOL: &str = "cargo hopter-stack ";

/// What stands in for a word in capitals.
const PLACEHOLDERS: [(&str, &str); 4] = [
    ("ELF", "app.elf"),
    ("FILE", "written"),
    ("RULE", "stack-budget"),
    ("SHELL", "bash"),
];

/// The word after one of these names a function of the reader's firmware.
const BEFORE_A_FUNCTION: [&str; 3] = ["why", "--why", "--entry"];

/// The tool's part of a shell's command line.
struct Invocation {
    arguments: Vec<String>,
    redirected_to: Option<String>,
}

impl Invocation {
    fn find(line: &str) -> Option<Self> {
        // In sample output, a command is quoted.
        let rest = line.split_once(TOOL)?.1.split('`').next()?;
        let words = shlex::split(rest).unwrap_or_else(|| panic!("bad quotes in `{line}`"));
        let end = words
            .iter()
            .position(|word| word.starts_with(['|', '>', '&']));
        let (given, rest) = words.split_at(end.unwrap_or(words.len()));
        let mut arguments = given.to_vec();
        for index in 1..given.len() {
            let placeholder = PLACEHOLDERS.iter().find(|(name, _)| *name == given[index]);
            if BEFORE_A_FUNCTION.contains(&&*given[index - 1]) && !given[index].starts_with('-') {
                arguments[index] = "Reset".to_owned();
            } else if let Some((_, value)) = placeholder {
                arguments[index] = (*value).to_owned();
            }
        }
        let redirected_to = match rest {
            [arrow, file, ..] if arrow == ">" && !file.contains('/') => Some(file.clone()),
            _ => None,
        };
        Some(Self {
            arguments,
            redirected_to,
        })
    }

    fn run(&self, sample: &Sample, folder: &Path) -> Result<(), String> {
        self.arguments.iter().for_each(|word| sample.supply(word));
        let printed = attempt(&mut tool(folder, &self.arguments))?;
        if let Some(file) = &self.redirected_to {
            fs::write(folder.join(file), printed).unwrap();
        }
        Ok(())
    }

    /// `--help` is reached only if every argument before it is known.
    fn parse(&self) -> Result<(), String> {
        attempt(tool(repository(), &self.arguments).arg("--help")).map(drop)
    }
}

/// A block starts in the sample project, and can `cd` into a project that it has made.
fn run_block(sample: &Sample, code: &Code) -> Vec<String> {
    let (mut folder, mut faults) = (sample.folder.clone(), Vec::new());
    for line in code.text.lines() {
        if let Some(name) = line.trim_start_matches("$ ").strip_prefix("cd ")
            && folder.join(name).join("Cargo.toml").exists()
        {
            folder.push(name);
        }
        let Some(invocation) = Invocation::find(line) else {
            continue;
        };
        let is_only_named = matches!(code.kind, Kind::Inline) && invocation.arguments.len() < 2;
        let outcome = match code.may_run && !is_only_named {
            true => invocation.run(sample, &folder),
            false => invocation.parse(),
        };
        faults.extend(outcome.err().map(|error| format!("`{line}`: {error}")));
    }
    faults
}

/// The help of the tool and of each subcommand, as pages with one block.
fn help_pages() -> Vec<Page> {
    let help = |line: &[&str]| Outcome::expecting(0, &mut tool(repository(), line)).stdout;
    let overview = help(&["--help"]);
    let list = overview.lines().skip_while(|line| *line != "Commands:");
    let names = list
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let page = |name: &str, help: &str| {
        let examples = help.split_once("Examples:");
        let (_, examples) = examples.unwrap_or_else(|| panic!("`{name}` has no examples"));
        assert!(examples.contains(&format!("{TOOL}{name}")), "{examples}");
        Page::parse(
            format!("{name} --help").into(),
            &format!("```{examples}```"),
        )
    };
    names
        .filter(|name| *name != "help")
        .map(|name| page(name, &help(&[name, "--help"])))
        .chain([page("", &overview)])
        .collect()
}

#[test]
fn every_command_runs() {
    let (sample, mut faults) = (Sample::build(), Vec::new());
    let stale = Page::parse(
        "stale".into(),
        "`cargo hopter-stack analyze app.elf --gone`",
    );
    assert_eq!(run_block(&sample, &stale.code[0]).len(), 1);

    for page in pages::all().into_iter().chain(help_pages()) {
        sample.reset();
        let own = page.code.iter().flat_map(|code| run_block(&sample, code));
        faults.extend(own.map(|fault| format!("{}: {fault}", page.path.display())));
    }
    if !faults.is_empty() {
        faults.push(format!(
            "If a block needs more than the sample project, put `{NOT_RUN}` on the line before it."
        ));
    }
    assert_none(faults);
}
