//! A linker's command line. If it is too long for the system, rustc passes `@FILE` in its place.
//!
//! That file has an argument on each line. On Windows it stands in quotes, and a backslash escapes
//! only a quote. Elsewhere a backslash escapes a space or another backslash.

use std::ffi::OsString;
use std::{fs, io};

use anyhow::{Context, Result};

pub(crate) struct CommandLine<'a>(Vec<Part<'a>>);

enum Part<'a> {
    Argument(&'a OsString),
    /// The text of a response file.
    File(String),
}

impl<'a> CommandLine<'a> {
    pub(crate) fn read(arguments: &'a [OsString]) -> Result<Self> {
        let part = |argument: &'a OsString| {
            let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
                return Ok(Part::Argument(argument));
            };
            let text = fs::read_to_string(path).map(Part::File);
            text.with_context(|| format!("cannot read the linker's arguments from {path}"))
        };
        arguments.iter().map(part).collect::<Result<_>>().map(Self)
    }

    /// As the linker sees them.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = OsString> {
        self.0.iter().flat_map(|part| match part {
            Part::Argument(argument) => vec![(*argument).clone()],
            Part::File(text) => text.lines().map(|line| unescape(line).into()).collect(),
        })
    }

    /// Gives `run` the command line with `new`, which must need no escape, in place of `old`. What
    /// came in a file is too long to pass without one, so it goes into a temporary one.
    pub(crate) fn with_replaced<T>(
        &self,
        old: &str,
        new: &str,
        run: impl FnOnce(&[OsString]) -> io::Result<T>,
    ) -> io::Result<T> {
        let (mut arguments, mut files) = (Vec::new(), Vec::new());
        for part in &self.0 {
            arguments.push(match part {
                Part::Argument(argument) if *argument == old => new.into(),
                Part::Argument(argument) => (*argument).clone(),
                Part::File(text) => {
                    let replace = |line| if unescape(line) == old { new } else { line };
                    let lines: Vec<_> = text.lines().map(replace).collect();
                    let file = tempfile::NamedTempFile::new()?.into_temp_path();
                    fs::write(&file, lines.join("\n"))?;
                    let mut argument = OsString::from("@");
                    argument.push(&file);
                    files.push(file);
                    argument
                }
            });
        }
        run(&arguments)
    }
}

fn unescape(line: &str) -> String {
    if let Some(quoted) = line
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        return quoted.replace(r#"\""#, "\"");
    }
    let pieces = line.split(r"\\").map(|piece| piece.replace(r"\ ", " "));
    pieces.collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_of_rustcs_escapes_are_undone() {
        assert_eq!(unescape(r"/my\ apps/a\\\ b\\\\c"), r"/my apps/a\ b\\c");
        assert_eq!(unescape(r#""\\?\C:\my apps\""#), r"\\?\C:\my apps\");
        assert_eq!(unescape(r#""say \"it\"""#), r#"say "it""#);
    }
}
