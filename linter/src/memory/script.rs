//! The `MEMORY` command of a linker script (GNU ld's manual, section 3.7), and what it relies on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Region;
use super::expression::Value;
use super::tokens::{Failure, Tokens};
use crate::ConfigError;
use crate::config::read_script;

/// The linkers nest no deeper either.
const MOST_INCLUDES: usize = 10;
const MOST_REGIONS: usize = 256;

pub(super) struct Script<'a> {
    /// The symbols of the linked image. The command line may have defined some.
    linked: &'a dyn Fn(&str) -> Option<u32>,
    symbols: HashMap<String, Value>,
    aliases: HashMap<String, String>,
    regions: Vec<Region>,
    files: Vec<PathBuf>,
}

/// The regions that the file and those that it includes declare.
pub(super) fn regions(
    path: &Path,
    linked: &dyn Fn(&str) -> Option<u32>,
) -> Result<Vec<Region>, ConfigError> {
    let mut script = Script {
        linked,
        symbols: HashMap::new(),
        aliases: HashMap::new(),
        regions: Vec::new(),
        files: Vec::new(),
    };
    script.file(path, false)?;
    if script.regions.is_empty() {
        let message = "it declares no region; pass the script that has `MEMORY { … }`";
        return Err(ConfigError::new(path, None, message.to_owned()));
    }
    Ok(script.regions)
}

impl Script<'_> {
    fn file(&mut self, path: &Path, mut in_memory: bool) -> Result<(), ConfigError> {
        let error = |(line, message): Failure| ConfigError::new(path, Some(line), message);
        let mut tokens = Tokens::new(&read_script(path)?).map_err(error)?;
        self.files.push(path.to_owned());
        while tokens.peek().is_some() {
            let word = tokens.take().map_err(error)?;
            let done = match word.to_uppercase().as_str() {
                "INCLUDE" => {
                    let included = path.with_file_name(tokens.take_path().map_err(error)?);
                    if self.files.len() > MOST_INCLUDES {
                        let message = format!("{MOST_INCLUDES} files may be included at most");
                        return Err(error(tokens.failure(message)));
                    }
                    // One on the linker's search path, such as `device.x`, seldom has regions.
                    if in_memory || included.is_file() {
                        self.file(&included, in_memory)?;
                    }
                    Ok(())
                }
                "MEMORY" if !in_memory => tokens.expect("{").map(|()| in_memory = true),
                "}" if in_memory => {
                    in_memory = false;
                    Ok(())
                }
                "," | ";" => Ok(()),
                _ if in_memory => self.declare_region(word, &mut tokens),
                _ => self.command(word, &mut tokens),
            };
            done.map_err(error)?;
        }
        Ok(())
    }

    /// Takes note of symbols and aliases, and skips any other command.
    fn command(&mut self, word: String, tokens: &mut Tokens) -> Result<(), Failure> {
        if let Some(operator) = ["=", "+=", "-="].into_iter().find(|own| tokens.accept(own)) {
            let mut value = self.value(tokens.take_until(";")?);
            if let Some(before) = self.symbol(&word).filter(|_| operator != "=") {
                value = value.and_then(|by| match operator {
                    "+=" => Ok(before?.wrapping_add(by)),
                    _ => Ok(before?.wrapping_sub(by)),
                });
            }
            self.symbols.insert(word, value);
        } else if tokens.accept("{") {
            tokens.take_until("}")?;
        } else if tokens.accept("(") {
            let mut inside = tokens.take_until(")")?;
            let name = inside.take().unwrap_or_default();
            if word == "REGION_ALIAS" && inside.accept(",") {
                self.aliases.insert(name, inside.take()?);
            } else if inside.accept("=") && (word == "HIDDEN" || self.symbol(&name).is_none()) {
                let value = self.value(inside);
                self.symbols.insert(name, value);
            }
        }
        Ok(())
    }

    /// A symbol that cannot be worked out is no error until a region uses it.
    fn value(&self, mut tokens: Tokens) -> Value {
        self.expression(&mut tokens, 0).flatten()
    }

    fn declare_region(&mut self, mut name: String, tokens: &mut Tokens) -> Result<(), Failure> {
        while tokens.accept("-") {
            name = format!("{name}-{}", tokens.take()?);
        }
        if tokens.accept("(") {
            tokens.take_until(")")?;
        }
        tokens.expect(":")?;
        let origin = self.property(["ORIGIN", "org", "o"], tokens)?;
        tokens.accept(",");
        let length = self.property(["LENGTH", "len", "l"], tokens)?;
        let problem = if origin.checked_add(length).is_none_or(|end| end > 1 << 32) {
            format!("`{name}` ends past the address space")
        } else if self.regions.iter().any(|own| own.name == name) {
            format!("`{name}` is declared twice")
        } else if self.regions.len() == MOST_REGIONS {
            format!("there may be {MOST_REGIONS} regions at most")
        } else {
            self.regions.push(Region::new(name, origin, length));
            return Ok(());
        };
        Err(tokens.failure(problem))
    }

    fn property(&self, spellings: [&str; 3], tokens: &mut Tokens) -> Value {
        let word = tokens.take()?;
        if !spellings.iter().any(|own| own.eq_ignore_ascii_case(&word)) {
            return Err(tokens.failure(format!("expected `{}`, found `{word}`", spellings[0])));
        }
        tokens.expect("=")?;
        self.expression(tokens, 0)?
    }

    pub(super) fn symbol(&self, name: &str) -> Option<Value> {
        let linked = || (self.linked)(name).map(|value| Ok(value.into()));
        match self.symbols.get(name) {
            Some(Err(failure)) => linked().or_else(|| Some(Err(failure.clone()))),
            own => own.cloned().or_else(linked),
        }
    }

    pub(super) fn region(&self, name: &str) -> Option<&Region> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.regions.iter().find(|own| own.name == name)
    }
}
