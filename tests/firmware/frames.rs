//! Frames from the machine code, against the compilers' own figures.

use std::collections::BTreeMap;

use crate::{
    analysis::{Analysis, all},
    assert_none,
};

pub(crate) fn frames_below_the_compilers(analysis: &Analysis) -> Vec<String> {
    let functions = analysis.report.functions.iter();
    let functions: BTreeMap<_, _> = functions.map(|f| (f.address, f)).collect();
    let fault = |(address, least)| {
        let Some(function) = functions.get(&address) else {
            return Some(format!("no function at {address:#x}"));
        };
        let (name, frame) = (&function.name, function.frame?);
        (frame < least).then(|| format!("{name} has {frame} B, but the compiler says {least} B"))
    };
    let faults = analysis
        .image
        .compiler_frames()
        .into_iter()
        .filter_map(fault);
    faults.map(|fault| analysis.fault(fault)).collect()
}

#[test]
fn no_frame_is_below_the_compilers() {
    assert_none(all().flat_map(frames_below_the_compilers));
}

/// Or a report of nothing but `null` would pass the test above.
#[test]
fn frames_of_fixed_size_are_known() {
    assert_none(all().flat_map(|analysis| {
        let fixed = analysis.image.compiler_frames();
        let functions = analysis.report.functions.iter();
        functions
            .filter(move |f| f.frame.is_none() && fixed.contains_key(&f.address))
            .map(|f| analysis.fault(format!("{} has no frame", f.name)))
    }));
}
