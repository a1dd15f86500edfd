//! Links within the repository.

use std::path::{Path, PathBuf};

use crate::common::{assert_none, repository};
use crate::pages::{self, Page};

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |own: &char| own.is_alphanumeric() || " -_".contains(*own);
    let kept: String = heading.to_lowercase().chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

/// The file that a link on this page leads to, if there is one.
fn file(page: &Page, link: &str) -> Option<PathBuf> {
    let own = repository().join(&page.path);
    match link.split('#').next()? {
        "" => own.canonicalize().ok(),
        relative => own.with_file_name(relative).canonicalize().ok(),
    }
}

fn broken<'a>(page: &'a Page, all: &[Page]) -> Vec<&'a String> {
    let is_sound = |link: &str| {
        let Some(target) = file(page, link) else {
            return link.contains("://");
        };
        let target = all
            .iter()
            .find(|own| file(own, "").as_ref() == Some(&target));
        match (target, link.split_once('#')) {
            (Some(target), Some((_, wanted))) => {
                target.headings.iter().any(|own| anchor(own) == wanted)
            }
            _ => true,
        }
    };
    page.links.iter().filter(|link| !is_sound(link)).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (all, mut faults) = (pages::all(), Vec::new());
    for page in &all {
        let fault = |link| format!("{}: `{link}` leads nowhere", page.path.display());
        faults.extend(broken(page, &all).into_iter().map(fault));
    }
    assert_none(faults);
}

#[test]
fn a_missing_file_and_a_missing_heading_are_found() {
    let text = "[a](docs/gone.md) [b](docs/rules.md#gone) [c](docs/rules.md#stack-budget) [d](src)";
    let page = Page::parse("README.md".into(), text);
    assert_eq!(
        broken(&page, &pages::all()),
        ["docs/gone.md", "docs/rules.md#gone"]
    );
}

#[test]
fn the_readme_links_to_every_page() {
    let (readme, docs): (Vec<_>, Vec<_>) = pages::all()
        .into_iter()
        .partition(|page| page.path == Path::new("README.md"));
    let links = readme[0].links.iter();
    let linked: Vec<_> = links.map(|link| file(&readme[0], link)).collect();
    let unlinked = docs.iter().filter(|page| !linked.contains(&file(page, "")));
    let fault = |page: &Page| format!("README.md has no link to {}", page.path.display());
    assert_none(unlinked.map(fault));
}
