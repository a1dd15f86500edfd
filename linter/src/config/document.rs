//! Reads TOML as people save it: with a byte order mark, in UTF-16, with keys in any letter case.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{ConfigError, Source};

pub(super) const MANIFEST: &str = "Cargo.toml";
const LARGEST: u64 = 4 << 20;

pub(super) struct Document<'a> {
    path: &'a Path,
    text: String,
    /// The offset of each line feed.
    line_ends: Vec<usize>,
}

impl<'a> Document<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self, ConfigError> {
        Self::read_with(path, decode_text)
    }

    fn read_with(path: &'a Path, decode: fn(&[u8]) -> Option<String>) -> Result<Self, ConfigError> {
        let error = |message: String| ConfigError {
            path: path.to_owned(),
            line: None,
            message,
        };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
        if read.map_err(|cause| error(format!("cannot be read: {cause}")))? as u64 > LARGEST {
            return Err(error(format!("it may have {} MiB at most", LARGEST >> 20)));
        }
        let text = decode(&bytes)
            .ok_or_else(|| error("it is not UTF-8 text; save it as UTF-8".to_owned()))?;
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Ok(Self {
            path,
            text,
            line_ends,
        })
    }

    /// `None` for a manifest without our table.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, ConfigError> {
        let convert = |error: toml::de::Error| {
            self.error(
                error.span().map_or(0, |span| span.start),
                &with_suggestion(error.message()),
            )
        };
        let whole = DeTable::parse(&self.text).map_err(convert)?;
        let is_manifest = self.path.file_name().is_some_and(|name| name == MANIFEST);
        let Some(table) = (if is_manifest {
            metadata(whole.get_ref())
        } else {
            Some(whole)
        }) else {
            return Ok(None);
        };
        let table = Spanned::new(table.span(), self.lower_keys(table.into_inner())?);
        T::deserialize(toml::de::Deserializer::from(table))
            .map(Some)
            .map_err(convert)
    }

    /// The parser has already limited the depth of nesting.
    fn lower_keys<'t>(&self, table: DeTable<'t>) -> Result<DeTable<'t>, ConfigError> {
        let mut lowered = DeTable::new();
        for (key, mut value) in table {
            self.lower_keys_in(value.get_mut())?;
            let (span, name) = (key.span(), key.get_ref().to_lowercase().replace('_', "-"));
            let key = Spanned::new(span.clone(), name.clone().into());
            match (lowered.get_mut(&key).map(Spanned::get_mut), value.get_ref()) {
                (None, _) => _ = lowered.insert(key, value),
                (Some(DeValue::Array(earlier)), DeValue::Array(more)) => {
                    more.iter().for_each(|item| earlier.push(item.clone()))
                }
                (Some(_), _) => {
                    return Err(self.error(span.start, &format!("`{name}` is given twice")));
                }
            }
        }
        Ok(lowered)
    }

    fn lower_keys_in(&self, value: &mut DeValue<'_>) -> Result<(), ConfigError> {
        match value {
            DeValue::Table(table) => *table = self.lower_keys(std::mem::take(table))?,
            DeValue::Array(items) => items
                .iter_mut()
                .try_for_each(|item| self.lower_keys_in(item.get_mut()))?,
            _ => {}
        }
        Ok(())
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    pub(super) fn source(&self, offset: usize, reason: Option<String>) -> Source {
        Source {
            path: self.path.to_owned(),
            line: self.line(offset),
            reason,
        }
    }

    pub(super) fn error(&self, offset: usize, message: &str) -> ConfigError {
        ConfigError {
            path: self.path.to_owned(),
            line: Some(self.line(offset)),
            message: message.trim_end().to_owned(),
        }
    }
}

/// The text of any other file that people edit by hand.
pub(crate) fn read_text(path: &Path) -> Result<String, ConfigError> {
    Ok(Document::read(path)?.text)
}

/// A linker takes any encoding, and vendors' comments are often in a Windows code page.
pub(crate) fn read_script(path: &Path) -> Result<String, ConfigError> {
    let lossy =
        |bytes: &[u8]| decode_text(bytes).or_else(|| Some(String::from_utf8_lossy(bytes).into()));
    Ok(Document::read_with(path, lossy)?.text)
}

/// Text as editors and shells save it: UTF-8, or UTF-16 with a byte order mark.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(
            &rest
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
        .ok()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    }
}

fn metadata<'t>(manifest: &DeTable<'t>) -> Option<Spanned<DeTable<'t>>> {
    ["package", "workspace"].into_iter().find_map(|owner| {
        let ours = manifest
            .get(owner)?
            .get_ref()
            .get("metadata")?
            .get_ref()
            .get("hopter-stack")?;
        Some(Spanned::new(
            ours.span(),
            ours.get_ref().as_table()?.clone(),
        ))
    })
}

/// serde quotes the unknown word first, and then those that it expected.
pub(super) fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown "));
    let nearest = unknown.and_then(|unknown| {
        quoted
            .map(|known| (strsim::osa_distance(unknown, known), known))
            .min()
    });
    match nearest {
        Some((..=2, known)) => format!("{message}; did you mean `{known}`?"),
        _ => message.to_owned(),
    }
}
