//! The output of `why`: a root's deepest path, and what to shrink first.

use std::cmp::Reverse;

use hopter_stack_analyzer::{Frame, Location, Root, RootKind, shorten};

use super::page::{FAINT, PLAIN, Page, STRONG, WARNING};
use super::table::Column::{Left, Right};
use super::table::Table;
use super::{gaps, headroom, type_name};
use crate::text::need;
use crate::{Subject, words};

/// The longest run of frames that is recognised as repeating.
const LONGEST_PERIOD: usize = 12;

/// The deepest path of one root.
pub fn why(subject: &Subject<'_>, root: &Root) -> String {
    let (mut page, stack) = (Page::default(), &root.stack);
    let room = match (stack.limit, headroom(stack)) {
        (Some(limit), Some(left @ ..0)) => format!(", {} B over its limit of {limit} B", -left),
        (Some(limit), _) => format!(" of its {limit} B"),
        (None, _) => String::new(),
    };
    page.put(STRONG, &shorten(&root.name))
        .put(PLAIN, " needs ")
        .put(STRONG, &format!("{} B", need(stack.status, stack.total())));
    page.put(PLAIN, &room)
        .line(FAINT, &format!(" ({})", words::status(stack.status)));
    page.end_line();
    path(subject, root).write(&mut page);
    if let Some(dropped) = &root.deepest_drop {
        page.end_line();
        let outside = root.bytes_outside_drops + stack.reserve;
        page.line(
            PLAIN,
            &format!(
                "The deepest point is in the drop of {}. Outside any drop, it is at {outside} B.",
                type_name(dropped)
            ),
        );
    }
    savings(&mut page, &root.path);
    gaps::write(&mut page, subject, [(root.name.as_str(), &root.gaps[..])]);
    page.finish()
}

fn path(subject: &Subject<'_>, root: &Root) -> Table<5> {
    let mut table = Table::new([
        Right("frame"),
        Right("total"),
        Left("function"),
        Left("at"),
        Left(""),
    ]);
    let place = |location: &Option<Location>| {
        (
            FAINT,
            location
                .as_ref()
                .map(|own| subject.location(own))
                .unwrap_or_default(),
        )
    };
    let none = || (PLAIN, String::new());
    let first_drop = root.path.iter().position(|frame| frame.drops.is_some());
    let (mut total, mut index, mut shown_until) = (0u64, 0, 0);
    while let Some(frame) = root.path.get(index) {
        if let Some((period, times)) =
            repetition(&root.path, index).filter(|_| index >= shown_until)
        {
            let bytes: u64 = root.path[index..index + period * times]
                .iter()
                .map(|frame| u64::from(frame.bytes))
                .sum();
            (total, index) = (total + bytes, index + period * times);
            shown_until = index + 1;
            let what = if period == 1 {
                "that frame".to_owned()
            } else {
                format!("those {period} frames")
            };
            table.row([
                (PLAIN, bytes.to_string()),
                (PLAIN, total.to_string()),
                (FAINT, format!("{what}, {times} more times")),
                none(),
                none(),
            ]);
            continue;
        }
        total += u64::from(frame.bytes);
        let evidence: Vec<_> = frame
            .evidence
            .iter()
            .copied()
            .map(words::evidence)
            .collect();
        let remark = match first_drop == Some(index) {
            true => (WARNING, "<- drop starts".to_owned()),
            false if evidence.is_empty() => none(),
            false => (FAINT, format!("calls by {}", evidence.join(", "))),
        };
        table.row([
            (STRONG, frame.bytes.to_string()),
            (PLAIN, total.to_string()),
            (PLAIN, shorten(&frame.function)),
            place(&frame.location),
            remark,
        ]);
        for call in &frame.inlined {
            table.row([
                none(),
                none(),
                (FAINT, format!("  inlined {}", shorten(&call.function))),
                place(&call.location),
                none(),
            ]);
        }
        index += 1;
    }
    let reserve = match (root.kind, &root.host) {
        (RootKind::Task, None) => "exception frame and saved context",
        (RootKind::Task, Some(_)) => "exception frame and dispatcher",
        _ => "exception frame",
    };
    if root.stack.reserve > 0 {
        table.row([
            (STRONG, root.stack.reserve.to_string()),
            (PLAIN, root.stack.total().to_string()),
            (PLAIN, reserve.to_owned()),
            none(),
            none(),
        ]);
    }
    table
}

/// If the frames just before `index` come again at least twice: how many they are, and how often.
fn repetition(path: &[Frame], index: usize) -> Option<(usize, usize)> {
    (1..=LONGEST_PERIOD.min(index)).find_map(|period| {
        let is_same = |(a, b): &(&Frame, &Frame)| (a.address, a.bytes) == (b.address, b.bytes);
        let times = path[index..]
            .iter()
            .zip(&path[index - period..])
            .take_while(is_same)
            .count()
            / period;
        (times >= 2).then_some((period, times))
    })
}

fn savings(page: &mut Page, path: &[Frame]) {
    let mut frames: Vec<_> = path
        .iter()
        .filter_map(|frame| Some((frame.gain?, frame)))
        .collect();
    if frames.is_empty() {
        return;
    }
    frames.sort_by_key(|&(gain, frame)| Reverse((gain, frame.bytes)));
    page.end_line();
    page.put(STRONG, "Shrink first").line(
        FAINT,
        " (gain: the most that it saves before another path is deepest)",
    );
    let mut table = Table::new([
        Right("frame"),
        Right("gain"),
        Left("function"),
        Left("largest variables"),
    ]);
    for (gain, frame) in frames {
        let locals: Vec<_> = frame
            .locals
            .iter()
            .map(|local| format!("{} {}", local.name, local.bytes))
            .collect();
        table.row([
            (PLAIN, frame.bytes.to_string()),
            (STRONG, gain.to_string()),
            (PLAIN, shorten(&frame.function)),
            (PLAIN, locals.join(", ")),
        ]);
    }
    table.write(page);
}
