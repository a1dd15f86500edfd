//! Reads README.md and docs/.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::common::repository;

/// Put before a block whose commands need more than the sample project. Only their flags are checked.
pub(crate) const NOT_RUN: &str = "<!-- not run -->";

#[derive(Default)]
pub(crate) struct Page {
    /// From the top of the repository.
    pub path: PathBuf,
    pub code: Vec<Code>,
    pub headings: Vec<String>,
    pub links: Vec<String>,
}

pub(crate) struct Code {
    pub kind: Kind,
    pub text: String,
    pub may_run: bool,
}

pub(crate) enum Kind {
    Inline,
    Indented,
    Fenced { language: String },
}

pub(crate) fn all() -> Vec<Page> {
    let docs = fs::read_dir(repository().join("docs")).unwrap();
    let docs = docs.map(|entry| Path::new("docs").join(entry.unwrap().file_name()));
    let mut paths: Vec<_> = docs.chain(["README.md".into()]).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == "md"));
    paths.sort();
    let read = |path: PathBuf| {
        let text = fs::read_to_string(repository().join(&path)).unwrap();
        Page::parse(path, &text)
    };
    paths.into_iter().map(read).collect()
}

impl Page {
    pub(crate) fn parse(path: PathBuf, markdown: &str) -> Self {
        let mut page = Self {
            path,
            ..Self::default()
        };
        // The text since the start of the last heading or block.
        let mut text = String::new();
        let (mut block, mut may_run) = (Kind::Indented, true);
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Html(html) if html.trim() == NOT_RUN => may_run = false,
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    if let CodeBlockKind::Fenced(language) = kind {
                        let language = language.into_string();
                        block = Kind::Fenced { language };
                    }
                }
                Event::End(TagEnd::CodeBlock) => page.code.push(Code {
                    kind: std::mem::replace(&mut block, Kind::Indented),
                    text: text.clone(),
                    may_run: std::mem::replace(&mut may_run, true),
                }),
                Event::Code(code) => {
                    text += &code;
                    page.code.push(Code {
                        kind: Kind::Inline,
                        text: code.into_string(),
                        may_run: true,
                    });
                }
                Event::Text(own) => text += &own,
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        page
    }
}
