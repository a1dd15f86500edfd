//! The main stack: reset, and on top of it the deepest handler of each priority.
//!
//! A handler is preempted only by a more urgent one, so each priority holds one at a time. For
//! RTIC this is the bound of the Stack Resource Policy.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::gap;
use super::results::{Level, Root, RootKind, Stack, System};
use crate::image::Image;
use crate::program::Program;
use crate::roots::{Roots, Urgency};
use crate::{Annotation, Architecture, Gap, GapKind};

/// Also gives reset the main stack's limit.
pub(super) fn bound(
    program: &Program<'_>,
    found: &Roots,
    annotations: &[Annotation],
    roots: &mut [Root],
) -> System {
    let region = region(program.image, program.vectors.initial_sp);
    let configured = annotations.iter().find_map(|annotation| match annotation {
        Annotation::SystemLimit(limit) => Some(u64::from(*limit)),
        _ => None,
    });
    let limit = configured.or(region.as_ref().map(|region| region.len() as u64));
    let (mut levels, mut gaps) = (Vec::new(), Vec::new());
    for (index, root) in roots
        .iter_mut()
        .enumerate()
        .filter(|(_, root)| root.kind == RootKind::Reset)
    {
        root.stack.limit = root.stack.limit.or(limit);
        levels.push(Level {
            root: index,
            bytes: root.stack.total(),
            is_priority_known: true,
        });
    }
    levels.extend(nesting(program, found, roots, &mut gaps));
    gaps.extend(
        roots
            .iter()
            .filter(|root| root.kind <= RootKind::Handler)
            .flat_map(|root| root.gaps.iter().cloned()),
    );
    let names_handlers = |annotation: &Annotation| {
        matches!(
            annotation,
            Annotation::Root {
                kind: Some(RootKind::Handler),
                ..
            }
        )
    };
    let annotation = annotations.iter().position(names_handlers);
    gaps.extend(found.installers.iter().map(|&installer| {
        let kind = annotation.map_or(GapKind::UnknownHandler, GapKind::Annotation);
        Gap::new(
            program,
            installer,
            program.functions[installer].address(),
            kind,
        )
    }));
    let mut status = gap::settle(&mut gaps);
    if levels.is_empty() {
        status = crate::Status::Unbounded;
    }
    let bytes = levels.iter().map(|level| level.bytes).sum();
    System {
        stack: Stack {
            status,
            bytes,
            reserve: 0,
            limit,
        },
        region,
        levels,
        gaps,
    }
}

fn nesting(
    program: &Program<'_>,
    found: &Roots,
    roots: &[Root],
    gaps: &mut Vec<Gap>,
) -> Vec<Level> {
    let mut by_urgency = BTreeMap::<Urgency, Vec<usize>>::new();
    for (index, seed) in found.seeds.iter().enumerate() {
        seed.urgencies
            .iter()
            .for_each(|&urgency| by_urgency.entry(urgency).or_default().push(index));
    }
    let (mut fixed, mut configurable) = (Vec::new(), Vec::new());
    for (urgency, sharing) in by_urgency.into_iter().rev() {
        let Some(root) = sharing
            .iter()
            .copied()
            .max_by_key(|&root| roots[root].stack.total())
        else {
            continue;
        };
        let gap = |&root: &usize, kind| {
            Gap::new(
                program,
                found.seeds[root].function,
                roots[root].address,
                kind,
            )
        };
        match urgency {
            Urgency::Stored(_) if sharing.len() > 1 && !found.is_rtic => {
                gaps.extend(sharing.iter().map(|root| gap(root, GapKind::Priority)))
            }
            Urgency::Annotated(_) if sharing.len() > 1 => {
                let annotated = sharing.iter().filter_map(|root| {
                    Some(gap(
                        root,
                        GapKind::Annotation(found.seeds[*root].annotation?),
                    ))
                });
                gaps.extend(annotated);
            }
            Urgency::Unexpected if program.flow(found.seeds[root].function).summary.returns() => {
                gaps.push(gap(&root, GapKind::DefaultHandler))
            }
            _ => {}
        }
        let level = Level {
            root,
            bytes: roots[root].stack.total(),
            is_priority_known: !matches!(urgency, Urgency::Unknown(_)),
        };
        if matches!(urgency, Urgency::Fixed(_) | Urgency::Unexpected) {
            &mut fixed
        } else {
            &mut configurable
        }
        .push(level);
    }
    // These cores implement two bits of priority.
    if matches!(
        program.image.architecture(),
        Architecture::V6M | Architecture::V8MBaseline
    ) {
        configurable.sort_by_key(|level| Reverse(level.bytes));
        configurable.truncate(4);
    }
    configurable.into_iter().chain(fixed).collect()
}

/// The memory that the stack can grow into without meeting anything else.
fn region(image: &Image<'_>, initial_sp: Option<u32>) -> Option<Range<u32>> {
    /// RAM further away than this is another bank.
    const LARGEST_BANK: u32 = 1 << 24;
    let top = initial_sp?;
    let is_below = |bottom: &u32| *bottom < top && top - bottom <= LARGEST_BANK;
    let declared = image.symbols.first_of(&[
        "_stack_end",
        "__StackLimit",
        "__stack_limit",
        "_sstack",
        "__stack_start__",
    ]);
    let after_variables = || {
        let last = image
            .sections
            .iter()
            .rfind(|section| section.writable && section.range.start < top)?;
        match last.name {
            // ST's scripts reserve a minimum for the heap and for the stack in one section.
            "._user_heap_stack" => last
                .range
                .start
                .checked_add(image.symbols.first_of(&["_Min_Heap_Size"]).unwrap_or(0)),
            name if name.contains("stack") => Some(last.range.start),
            _ if last.range.end >= top => {
                image.symbols.object_at(top - 1).map(|array| array.address)
            }
            _ => Some(last.range.end),
        }
    };
    declared
        .filter(is_below)
        .or_else(after_variables)
        .filter(is_below)
        .map(|bottom| bottom..top)
}
