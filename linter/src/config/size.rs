//! Numbers of bytes as people type them: `2048`, `"2 KiB"`, `"2K"`, `"0x800"`.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Size(pub u32);

/// As in linker scripts and data sheets, `K` and `KB` are 1024 bytes too.
fn parse(text: &str) -> Option<u32> {
    let text = text.trim().to_lowercase().replace('_', "");
    if let Some(digits) = text.strip_prefix("0x") {
        return u32::from_str_radix(digits, 16).ok();
    }
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let unit = match unit.trim_start() {
        "" | "b" | "byte" | "bytes" => 1.0,
        "k" | "kb" | "kib" => 1024.0,
        "m" | "mb" | "mib" => 1024.0 * 1024.0,
        _ => return None,
    };
    // `1.024` may be a thousand and twenty-four, so plain bytes take no point at all.
    let bytes = (number
        .parse::<f64>()
        .ok()
        .filter(|_| unit > 1.0 || !number.contains('.'))?
        * unit)
        .round();
    (bytes <= u32::MAX.into()).then_some(bytes as u32)
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SizeVisitor)
    }
}

struct SizeVisitor;

impl Visitor<'_> for SizeVisitor {
    type Value = Size;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a size such as 2048, "2 KiB" or "0x800""#)
    }

    fn visit_i64<E: de::Error>(self, bytes: i64) -> Result<Size, E> {
        u32::try_from(bytes)
            .map(Size)
            .map_err(|_| E::invalid_value(de::Unexpected::Signed(bytes), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Size, E> {
        parse(text)
            .map(Size)
            .ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// A size, or a part of some whole such as a stack's limit: `"80%"`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Share {
    Bytes(u32),
    Percent(f64),
}

impl Share {
    /// In bytes. `None` for a part of a whole that is not known.
    pub(crate) fn of(self, whole: Option<u64>) -> Option<u64> {
        match self {
            Self::Bytes(bytes) => Some(bytes.into()),
            Self::Percent(percent) => Some((whole? as f64 * percent / 100.0).round() as u64),
        }
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShareVisitor)
    }
}

struct ShareVisitor;

impl Visitor<'_> for ShareVisitor {
    type Value = Share;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a size such as 2048, "2 KiB" or "0x800", or a share such as "80%""#)
    }

    fn visit_i64<E: de::Error>(self, bytes: i64) -> Result<Share, E> {
        let Size(bytes) = SizeVisitor.visit_i64(bytes)?;
        Ok(Share::Bytes(bytes))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Share, E> {
        let share = match text.trim().strip_suffix('%') {
            Some(number) => (number.trim().parse().ok())
                .filter(|percent| (0.0..=100.0).contains(percent))
                .map(Share::Percent),
            None => parse(text).map(Share::Bytes),
        };
        share.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn sizes_read_as_people_type_them() {
        for text in [
            "2048",
            "2 KiB",
            "2K",
            "2kb",
            "0x800",
            "0X800",
            "2_048 bytes",
            " 2048 B ",
        ] {
            assert_eq!(parse(text), Some(2048), "{text}");
        }
        assert_eq!(parse("1.5 MiB"), Some(3 << 19));
    }

    #[test]
    fn a_doubtful_size_is_refused() {
        for text in ["", "K", "1.024", "1,024", "2 words", "-1", "4096M"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
