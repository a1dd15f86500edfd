//! Random programs. `SEEDS=0..500` runs more than the usual few.

use std::{env, ops::Range};

use crate::{analysis::Analysis, assert_none, frames::frames_below_the_compilers};

fn seeds() -> Range<u64> {
    // One for each way of building Rust.
    let seeds = env::var("SEEDS").unwrap_or_else(|_| "0..5".into());
    let parse = |(from, to): (&str, &str)| Some(from.parse().ok()?..to.parse().ok()?);
    let seeds = seeds.split_once("..").and_then(parse);
    seeds
        .filter(|seeds| !seeds.is_empty())
        .expect("SEEDS should look like 0..500")
}

#[test]
fn random_programs_get_bounds_that_hold() {
    let (mut faults, mut unbounded, mut entries) = (Vec::new(), Vec::new(), 0);
    for seed in seeds() {
        let image = testkit::generated_image(seed);
        let analysis = Analysis::of(&image).unwrap();
        faults.extend(frames_below_the_compilers(&analysis));
        for entry in analysis.entries() {
            entries += 1;
            faults.extend(entry.underestimate());
            if entry.root.stack.bound().is_none() {
                unbounded.push(entry.fault("has no cycle"));
            }
        }
    }
    assert_none(faults);
    // Giving up is safe, but must not be the way to pass.
    if unbounded.len() * 10 > entries {
        assert_none(unbounded);
    }
}
