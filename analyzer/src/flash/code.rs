//! The items that are functions, with a cause and an origin for each instruction.

use std::ops::Range;
use std::sync::Arc;

use super::cold::{Callee, Paths};
use super::item::{Item, Kind, Reference, Run};
use super::listing::Listing;
use super::origin::{Heritage, Origin, Origins};
use super::{Cause, hopter};
use crate::functions::{Function, FunctionId};
use crate::image::SymbolKind;
use crate::program::Program;
use crate::thumb::Op;
use crate::{ehabi, flow, names};

struct Reader<'a> {
    program: &'a Program<'a>,
    origins: &'a Origins<'a>,
    /// For each function.
    heritage: Vec<Heritage>,
    /// Sorted.
    pads: Vec<u32>,
}

/// Sorted by address. Where functions overlap, the first one has the bytes.
pub(super) fn items<'a>(program: &'a Program<'a>, origins: &'a Origins<'a>) -> Vec<Item> {
    let mut functions: Vec<_> = program.functions.iter().collect();
    let pads = ehabi::landing_pads(program.image);
    let mut reader = Reader {
        program,
        origins,
        heritage: Vec::from_iter(functions.iter().map(|(_, own)| origins.of_function(own))),
        pads: pads.iter().map(|pad| pad.address).collect(),
    };
    reader.pads.sort_unstable();
    functions.sort_by_key(|(_, function)| function.address());
    let (mut items, mut next) = (Vec::new(), 0);
    for (id, function) in functions {
        let range = function.address().max(next)..reader.end_of(function);
        if !range.is_empty() {
            next = range.end;
            items.push(reader.item(id, range));
        }
    }
    items
}

impl Reader<'_> {
    /// A function without a size reaches no further than the next data object.
    fn end_of(&self, function: &Function) -> u32 {
        let after = self.program.image.symbols.from(function.address()).iter();
        after
            .take_while(|symbol| !function.has_size && symbol.address < function.range.end)
            .find(|symbol| symbol.kind == SymbolKind::Object && symbol.size > 0)
            .map_or(function.range.end, |object| object.address)
    }

    fn item(&self, id: FunctionId, range: Range<u32>) -> Item {
        let (program, function) = (self.program, &self.program.functions[id]);
        let (cause, crate_name) = &self.heritage[id.index()];
        let mut listing = Listing::read(program.image, range.clone(), *cause);
        let own = Origin {
            crate_name: crate_name.clone(),
            file: None,
        };
        let mut origins = vec![own; listing.0.len()];
        let authors = self.follow_sources(function, &mut listing, &mut origins);

        let (mut callees, mut references) = (vec![None; listing.0.len()], Vec::new());
        for site in &program.flow(id).sites {
            if let (flow::Callee::Known(callee), Some(index)) =
                (site.callee, listing.find(site.address))
            {
                callees[index] = Some(self.callee(callee));
                references.push(Reference {
                    site: site.address,
                    target: program.functions[callee].address(),
                    is_call: true,
                });
            }
        }
        let position = |address| self.pads.partition_point(|&pad| pad < address);
        let pads = &self.pads[position(range.start)..position(range.end)];
        hopter::mark(program.image, &mut listing);
        let mut paths = Paths::new(&mut listing, &callees, pads.iter().copied());
        paths.mark_landing_pads();
        paths.mark_panics();
        charge_literals(&mut listing, &mut origins);

        for (index, address) in listing.addresses(program.image) {
            references.push(Reference::pointer(listing.0[index].range.start, address));
        }
        let is_outlined = function.is_outlined() || function.name().starts_with("0x");
        let name = names::without_clone_suffix(function.name());
        Item {
            range,
            kind: if is_outlined {
                Kind::Outlined
            } else {
                Kind::Named
            },
            symbol: (!is_outlined).then(|| name.into()),
            runs: runs(&listing, origins, authors),
            references,
        }
    }

    fn callee(&self, id: FunctionId) -> Callee {
        let (function, flow) = (&self.program.functions[id], self.program.flow(id));
        let returns = flow.summary.returns();
        // A thunk stands for its target, and so does a fragment that ends in a call.
        let stands_in = function.is_thunk() || function.is_outlined() && !returns;
        let target = flow.known_callees().last().filter(|_| stands_in);
        let cause = self.heritage[target.unwrap_or(id).index()].0;
        Callee {
            cause,
            returns: returns && !cause.is_panic(),
            is_outlined: function.is_outlined(),
        }
    }

    /// A line has the crate of the innermost function that it was inlined from, and the cause of
    /// the outermost one that has any. Returns each line's [`Run::author`].
    fn follow_sources(
        &self,
        function: &Function,
        listing: &mut Listing,
        origins: &mut [Origin],
    ) -> Vec<Option<Origin>> {
        let debug = &self.program.debug;
        let mut authors = vec![None; origins.len()];
        for inlined in debug.inlined(function.address()).iter() {
            let (cause, crate_name) = self.origins.of_inlined(inlined.origin);
            let caller_file = is_standard(&crate_name)
                .then(|| debug.call_file(inlined))
                .flatten();
            for range in &inlined.ranges {
                for index in listing.within(range) {
                    let line = &mut listing.0[index];
                    if line.cause == Cause::Code || cause.is_instrumentation() {
                        line.cause = cause;
                    }
                    if !is_standard(&crate_name) {
                        authors[index] = None;
                    } else if !is_standard(&origins[index].crate_name) {
                        authors[index] = Some(Origin {
                            crate_name: origins[index].crate_name.clone(),
                            file: caller_file.clone(),
                        });
                    }
                    if crate_name.is_some() {
                        origins[index].crate_name.clone_from(&crate_name);
                    }
                }
            }
        }
        let addresses = listing.0.iter().map(|line| line.range.start);
        for (origin, file) in origins
            .iter_mut()
            .zip(debug.files_at(function.address(), addresses))
        {
            origin.file = file;
        }
        authors
    }
}

fn is_standard(crate_name: &Option<Arc<str>>) -> bool {
    matches!(crate_name.as_deref(), Some("core" | "alloc"))
}

/// A literal counts for the instruction that loads it, and a trap for the call that it follows.
fn charge_literals(listing: &mut Listing, origins: &mut [Origin]) {
    let mut is_charged = vec![false; origins.len()];
    for index in 0..origins.len() {
        let line = &listing.0[index];
        let next = listing.0.get(index + 1);
        let is_trapped =
            matches!(line.op, Some(Op::Call(_))) && next.is_some_and(|it| it.op == Some(Op::Trap));
        let literal = line.literal().and_then(|address| listing.find(address));
        let (cause, Some(owned)) = (line.cause, literal.or(is_trapped.then_some(index + 1))) else {
            continue;
        };
        if !std::mem::replace(&mut is_charged[owned], true) || cause < listing.0[owned].cause {
            listing.0[owned].cause = cause;
            origins[owned] = origins[index].clone();
        }
    }
}

fn runs(listing: &Listing, origins: Vec<Origin>, authors: Vec<Option<Origin>>) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for ((line, origin), author) in listing.0.iter().zip(origins).zip(authors) {
        match runs.last_mut() {
            Some(last)
                if last.cause == line.cause && last.origin == origin && last.author == author =>
            {
                last.range.end = line.range.end;
            }
            _ => runs.push(Run {
                range: line.range.clone(),
                cause: line.cause,
                origin,
                author,
            }),
        }
    }
    runs
}
