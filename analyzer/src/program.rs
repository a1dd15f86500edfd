//! Every function of an image with its flow.

use crate::debug::DebugInfo;
use crate::flow::{self, Flow};
use crate::functions::{FunctionId, Functions};
use crate::image::Image;
use crate::parallel;
use crate::plan::Plan;
use crate::vectors::VectorTable;

pub(crate) struct Program<'a> {
    pub image: &'a Image<'a>,
    pub debug: DebugInfo<'a>,
    pub vectors: VectorTable,
    pub plan: Plan,
    pub functions: Functions,
    #[expect(clippy::vec_box, reason = "flows are large, and would be copied")]
    flows: Vec<Box<Flow>>,
    /// Each function's direct callers, with the index of the site.
    callers: Vec<Vec<(FunctionId, usize)>>,
    /// Callees before their callers, as far as recursion allows.
    pub bottom_up: Vec<FunctionId>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(image: &'a Image<'a>) -> Self {
        let plan = Plan::read(image);
        let walk = || {
            let mut functions = Functions::from_symbols(image);
            for (address, guard) in &plan.guards {
                functions.add_guard(*address, guard.target);
            }
            let vectors = VectorTable::read(image, &mut functions);
            let walked = flow::walk_all(image, &mut functions, vectors.initial_sp);
            (functions, vectors, walked)
        };
        let ((functions, vectors, (flows, bottom_up)), mut debug) =
            parallel::join(walk, || DebugInfo::read(image));
        debug.keep_only(&functions);
        let mut callers = vec![Vec::new(); flows.len()];
        for (caller, _) in functions.iter() {
            for (index, site) in flows[caller.index()].sites.iter().enumerate() {
                if let flow::Callee::Known(callee) = site.callee {
                    callers[callee.index()].push((caller, index));
                }
            }
        }
        Self {
            image,
            debug,
            vectors,
            plan,
            functions,
            flows,
            callers,
            bottom_up,
        }
    }

    pub(crate) fn flow(&self, function: FunctionId) -> &Flow {
        &self.flows[function.index()]
    }

    pub(crate) fn flows(&self) -> impl Iterator<Item = (FunctionId, &Flow)> {
        self.functions.ids().zip(self.flows.iter().map(Box::as_ref))
    }

    /// For each site of the function, whether it belongs to code whose name passes `test`: the
    /// function itself, or one that was inlined there. All such names contain the identifier `word`.
    pub(crate) fn sites_within(
        &self,
        id: FunctionId,
        word: &str,
        test: impl Fn(&str) -> bool,
    ) -> Vec<bool> {
        let test = |name: &str| name.contains(word) && test(name);
        let (function, sites) = (&self.functions[id], &self.flow(id).sites);
        let mut within = vec![function.any_name(test); sites.len()];
        if sites.is_empty() {
            return within;
        }
        for inlined in self.debug.inlined(function.address()).iter() {
            let position = |address| sites.partition_point(|site| site.address < address);
            let spans = inlined
                .ranges
                .iter()
                .map(|range| position(range.start)..position(range.end));
            let mut spans = spans.filter(|span| !span.is_empty()).peekable();
            // Most fail before they are demangled.
            if spans.peek().is_some()
                && self.debug.symbol(inlined.origin).contains(word)
                && test(&self.debug.name(inlined.origin))
            {
                spans.for_each(|span| within[span].fill(true));
            }
        }
        within
    }

    /// [`Self::sites_within`] for every function.
    pub(crate) fn all_sites_within(
        &self,
        word: &str,
        test: impl Fn(&str) -> bool + Sync,
    ) -> Vec<Vec<bool>> {
        self.map_functions(|id| self.sites_within(id, word, &test))
    }

    /// Does `work` for each function, on all cores.
    pub(crate) fn map_functions<T: Send>(&self, work: impl Fn(FunctionId) -> T + Sync) -> Vec<T> {
        parallel::map(&Vec::from_iter(self.functions.ids()), |&id| work(id))
    }

    pub(crate) fn callers(&self, function: FunctionId) -> &[(FunctionId, usize)] {
        &self.callers[function.index()]
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        parallel::discard(std::mem::take(&mut self.flows));
    }
}
