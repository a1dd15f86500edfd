//! What a panic would do if it came out of each call, where the program did not expect one.

use hopter_kernel_abi::guard::Reluctance;
use hopter_kernel_abi::{function, symbol};

use super::routines::Routines;
use super::survey::{Author, Site, Way};
use crate::ehabi::Action;
use crate::flow;
use crate::functions::FunctionId;
use crate::names;
use crate::program::Program;
use crate::thumb::{self, Op};

/// Every site, and for each function the index of its first.
pub(super) fn describe(program: &Program<'_>, routines: &Routines<'_>) -> (Vec<Site>, Vec<usize>) {
    let (mut sites, mut first) = (Vec::new(), Vec::new());
    for (id, flow) in program.flows() {
        first.push(sites.len());
        let in_drop = program.sites_within(id, "drop", |name| names::dropped_type(name).is_some());
        let in_section = program.sites_within(id, "hopter", |name| {
            names::plain(name) == function::NO_PANIC_SECTION
        });
        let (start, author) = (program.functions[id].address(), routines.author(id));
        let inlined = program.debug.inlined(start);
        // At opt-level 0 this is what catches a task's panic. It has no lines, and drops nothing.
        let is_try = names::without_clone_suffix(program.functions[id].name()) == "__rust_try";
        for (index, site) in flow.sites.iter().enumerate() {
            let action = action(routines, id, site);
            let calls_guard = |callee| routines.is_guard_frame(callee);
            let is_guards = routines.is_guard_frame(id)
                || matches!(site.callee, flow::Callee::Known(callee) if calls_guard(callee));
            let reluctance = match action {
                None | Some(Action::Terminate) => Reluctance::Forbidden,
                _ if in_section[index] => Reluctance::Forbidden,
                _ if is_guards || is_try => Reluctance::None,
                // Code that the compiler has merged may be a drop's on one of the ways there.
                _ if in_drop[index] || program.debug.is_merged(start, site.address) => {
                    Reluctance::LastResort
                }
                _ => Reluctance::None,
            };
            let innermost = inlined.iter().rfind(|own| own.contains(site.address));
            let author = innermost.map_or(author, |own| routines.author_of(own.origin));
            sites.push(Site {
                address: site.address,
                function: id.index(),
                way: way(program, id, site),
                is_tail: site.is_tail,
                is_by_application: author == Author::Application,
                reluctance,
                is_guards,
                catches: action == Some(Action::Catch),
            });
        }
    }
    (sites, first)
}

/// What the tables say of the call. `None` if the compiler held that it cannot unwind.
fn action(routines: &Routines<'_>, id: FunctionId, site: &flow::Site) -> Option<Action> {
    routines.has_table(id).then_some(())?;
    match &routines.index.find(site.address)?.table()?.lsda {
        Some(lsda) if !site.is_tail => Some(lsda.row(site.address)?.action),
        _ => Some(Action::Continue),
    }
}

fn way(program: &Program<'_>, id: FunctionId, site: &flow::Site) -> Way {
    let image = program.image;
    let instruction = thumb::decode(image.bytes_at(site.address), site.address);
    let guards = image.symbol_value(symbol!(plan)).unwrap_or_default();
    // With a margin for the guards themselves. Code in RAM is too far.
    let reaches = |range: u32| guards.abs_diff(site.address) < range - (1 << 16);
    match instruction.map(|own| (own.op, own.length)) {
        // The linker leaves no relocation in its own code.
        _ if program.functions[id].is_thunk() => Way::Fixed,
        _ if site.is_indirect => Way::Pointer,
        Some((
            Op::Branch {
                conditional: true, ..
            },
            4,
        )) if !reaches(1 << 20) => Way::Fixed,
        Some((Op::Call(_) | Op::Branch { .. }, 4)) if reaches(1 << 24) => Way::Branch,
        _ => Way::Fixed,
    }
}
