//! A task has no name of its own, so it is named after the application's code that it runs.

use hopter_kernel_abi::function;

use super::Seed;
use crate::flow::Callee;
use crate::functions::FunctionId;
use crate::program::Program;
use crate::{names, shorten};

/// The function that was spawned. A closure stands for the one function that it calls, if there is
/// only one, as in `move || worker(queue)`.
pub(super) fn task(program: &Program<'_>, entry: FunctionId) -> String {
    let function = &program.functions[entry];
    // Only the newer mangling has generic arguments in its symbols.
    let spawned = [
        Some(function.name()),
        program.debug.short_name(function.address()),
    ]
    .into_iter()
    .flatten()
    .find_map(|name| name.split_once('<')?.1.strip_suffix('>'))
    .unwrap_or_default();
    if spawned.starts_with(function::START) {
        return "main".to_owned();
    }
    let is_in_path = |c: char| c.is_alphanumeric() || "_:{}#".contains(c);
    let Some(own) = spawned
        .split(|c| !is_in_path(c))
        .find(|path| is_application(path))
    else {
        return format!("task<{}>", shorten(spawned));
    };
    if !is_closure(own) {
        return shorten(own);
    }
    let package = own.split("::").next().unwrap_or(own);
    let mut called = outermost_calls(program, entry, package);
    called.sort_unstable();
    called.dedup();
    match &called[..] {
        [only] => shorten(&names::plain(only)),
        _ => shorten(own),
    }
}

/// Numbers the tasks that have one name, so that each can be selected.
pub(super) fn tell_apart(seeds: &mut [Seed]) {
    let names: Vec<_> = seeds.iter().map(|seed| seed.name.clone()).collect();
    for (index, seed) in seeds.iter_mut().enumerate() {
        let earlier = names[..index].iter().filter(|name| **name == seed.name);
        match earlier.count() {
            0 => {}
            count => seed.name += &format!("#{}", count + 1),
        }
    }
}

/// The named functions of `package` that `caller` runs, inlined or not, other than from each other.
fn outermost_calls(program: &Program<'_>, caller: FunctionId, package: &str) -> Vec<String> {
    let is_wanted = |name: &str| {
        let path = name.trim_start_matches('<');
        path.split("::").next() == Some(package)
            && !is_closure(&names::plain(name))
            && names::trait_method(name).is_none()
    };
    let all = program.debug.inlined(program.functions[caller].address());
    let (mut found, mut outermost) = (Vec::new(), Vec::new());
    for inlined in all.iter() {
        let name = program.debug.name(inlined.origin);
        let start = inlined.ranges.first().map_or(0, |range| range.start);
        if is_wanted(&name) && !is_within(&outermost, start) {
            outermost.extend(inlined.ranges.iter().cloned());
            found.push(name.to_string());
        }
    }
    for site in &program.flow(caller).sites {
        if let Callee::Known(callee) = site.callee
            && is_wanted(program.functions[callee].name())
            && !is_within(&outermost, site.address)
        {
            found.push(program.functions[callee].name().to_owned());
        }
    }
    found
}

fn is_within(ranges: &[std::ops::Range<u32>], address: u32) -> bool {
    ranges.iter().any(|range| range.contains(&address))
}

fn is_application(path: &str) -> bool {
    path.contains("::")
        && !path.starts_with("::")
        && !path.starts_with("hopter::")
        && !names::is_standard_library(path)
}

fn is_closure(path: &str) -> bool {
    path.ends_with('}')
}
