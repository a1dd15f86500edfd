//! Calls that can block, from a handler or from under a spin lock.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::Reach;
use super::results::{BlockingCall, Runtime};
use super::scene::{Layer, Scene};
use super::{spin, unwind};
use crate::functions::FunctionId;
use crate::graph::{Edge, NodeId};
use crate::{Root, RootKind};

/// Every blocking call of our kernel starts with this test, which may end in the refusal.
const TEST: &str = "hopter::sched::assert_may_block";
const REFUSAL: &str = "hopter::sched::refuse_to_block";

/// The calls of FreeRTOS that wait, or that have a `FromISR` twin. The last two are what is left
/// of those once they are inlined.
const FREERTOS: [&str; 31] = [
    "ulTaskGenericNotifyTake",
    "ulTaskNotifyTake",
    "vTaskDelay",
    "vTaskDelayUntil",
    "vTaskResume",
    "vTaskSuspend",
    "vTaskSuspendAll",
    "xEventGroupClearBits",
    "xEventGroupSetBits",
    "xEventGroupSync",
    "xEventGroupWaitBits",
    "xQueueGenericReceive",
    "xQueueGenericSend",
    "xQueueGiveMutexRecursive",
    "xQueuePeek",
    "xQueueReceive",
    "xQueueSelectFromSet",
    "xQueueSemaphoreTake",
    "xQueueTakeMutexRecursive",
    "xStreamBufferReceive",
    "xStreamBufferSend",
    "xTaskDelayUntil",
    "xTaskGenericNotify",
    "xTaskGenericNotifyWait",
    "xTaskNotifyWait",
    "xTimerGenericCommandFromTask",
    "xTimerPendFunctionCall",
    "pvPortMalloc",
    "vPortFree",
    "prvAddCurrentTaskToDelayedList",
    "vTaskPlaceOnEventList",
];
/// Before FreeRTOS 11 it serves tasks and handlers alike, and tells them apart by an argument.
const SERVES_BOTH: &str = "xTimerGenericCommand";

struct Entry {
    site: usize,
    /// An instruction that belongs to this use of the site.
    address: u32,
    /// The outermost of the kernel's functions.
    callee: String,
}

struct Blocking<'s, 'a> {
    scene: &'s Scene<'a>,
    /// The kernel's functions that can block by themselves, without calling the application.
    functions: FxHashSet<FunctionId>,
    /// For each function, the places where the application calls one of them.
    entries: FxHashMap<FunctionId, Vec<Entry>>,
}

pub(super) fn gather(scene: &Scene<'_>, roots: &[Root], runtime: Runtime) -> Vec<BlockingCall> {
    let blocking = Blocking::new(scene);
    if blocking.entries.is_empty() {
        return Vec::new();
    }
    let mut calls = blocking.in_handlers(roots);
    if runtime == Runtime::Hopter {
        let held = spin::calls_under_lock(scene).into_iter();
        calls.extend(held.filter_map(|(id, site)| blocking.under_lock(id, site)));
    }
    calls
}

/// The compiler merges a function's calls to the refusal, and the merged call belongs to none of the
/// inlined functions that made them. The tests that lead to it still do.
fn uses(
    scene: &Scene<'_>,
    id: FunctionId,
    site: usize,
    callee: FunctionId,
) -> Vec<(FunctionId, usize, u32)> {
    let (debug, call) = (
        &scene.program.debug,
        scene.program.flow(id).sites[site].address,
    );
    let mut addresses = Vec::new();
    if scene.function(callee).is_one_of(&[REFUSAL])
        && !scene.is_within(id, call, |name| name == TEST)
    {
        let inlined = debug.inlined(scene.function(id).address());
        let tests = inlined
            .iter()
            .filter(|own| &*debug.name(own.origin) == TEST);
        addresses.extend(tests.filter_map(|own| Some(own.ranges.first()?.start)));
    }
    addresses.extend(addresses.is_empty().then_some(call));
    addresses
        .into_iter()
        .map(|address| (id, site, address))
        .collect()
}

fn is_kernel(layer: &Layer) -> bool {
    layer.is_standard() || layer.is_in(&["hopter"])
}

/// Whether it takes a mutex whose holder keeps handlers from running, so that they find it free.
fn is_lock_for_handlers(name: &str) -> bool {
    name.starts_with("<hopter::sync::lock::Lock<")
        && name.ends_with(">::lock")
        && name.contains("hopter::sync::lock::Interrupts<")
}

impl<'s, 'a> Blocking<'s, 'a> {
    fn new(scene: &'s Scene<'a>) -> Self {
        let is_known = |&id: &FunctionId| {
            scene.function(id).is_one_of(&FREERTOS) || scene.function(id).is_one_of(&[REFUSAL])
        };
        let mut pending: Vec<_> = scene.reached().filter(is_known).collect();
        let mut blocking = Self {
            scene,
            functions: pending.iter().copied().collect(),
            entries: FxHashMap::default(),
        };
        while let Some(callee) = pending.pop() {
            let calls = scene.program.callers(callee).iter();
            for (caller, site, address) in
                calls.flat_map(|&(id, site)| uses(scene, id, site, callee))
            {
                let function = scene.function(caller);
                // A handler may take a spin lock. It panics only if it finds the lock held.
                if scene.is_within(caller, address, spin::is_protocol) {
                    continue;
                }
                let layers = scene.layers(caller, address);
                match layers.iter().rposition(|layer| !is_kernel(layer)) {
                    Some(last) if !function.is_thunk() && !function.is_outlined() => {
                        let inlined = layers[last + 1..].iter().find(|own| !own.is_standard());
                        let name = inlined.map(|own| own.hop.function.as_str());
                        let name = name.unwrap_or(scene.function(callee).name());
                        let entries = blocking.entries.entry(caller).or_default();
                        entries.push(Entry {
                            site,
                            address,
                            callee: name.to_owned(),
                        });
                    }
                    _ => pending.extend(blocking.functions.insert(caller).then_some(caller)),
                }
            }
        }
        blocking
    }

    /// What `starts` reach outside the kernel's blocking calls and short of a panic.
    fn reach(&self, starts: impl IntoIterator<Item = NodeId>, only_certain: bool) -> Reach {
        let scene = self.scene;
        let follows = |node, edge: &Edge| {
            let callee = scene.id(edge.callee);
            !self.functions.contains(&callee)
                && !scene
                    .function(callee)
                    .any_name(crate::names::is_panic_entry)
                && !unwind::is_unwinder(scene.function(callee))
                && !scene.function(callee).is_one_of(&[SERVES_BOTH])
                && (!only_certain || scene.is_certain(node, edge))
        };
        Reach::new(scene.graph, starts, follows)
    }

    /// The blocking calls that the node makes, if no annotation has ruled them out.
    fn entries_of(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &Entry)> {
        let edges = &self.scene.graph.nodes[node].edges;
        let entries = self.entries.get(&self.scene.id(node)).into_iter().flatten();
        entries
            .filter(|entry| edges.iter().any(|edge| edge.site == entry.site))
            .map(move |entry| (node, entry))
    }

    fn in_handlers(&self, roots: &[Root]) -> Vec<BlockingCall> {
        let (scene, mut found) = (self.scene, BTreeMap::new());
        for is_certain in [true, false] {
            for root in (0..roots.len()).filter(|&root| roots[root].kind == RootKind::Handler) {
                let reach = self.reach([scene.roots[root]], is_certain);
                for (node, entry) in reach.nodes.iter().flat_map(|&node| self.entries_of(node)) {
                    let (id, address, callee) = (scene.id(node), entry.address, &entry.callee);
                    if scene.is_within(id, address, is_lock_for_handlers)
                        || is_lock_for_handlers(callee)
                    {
                        continue;
                    }
                    let own = found.entry(address).or_insert_with(|| BlockingCall {
                        place: scene.place_after(&reach.calls_to(node), id, address, is_kernel),
                        callee: callee.clone(),
                        is_under_lock: false,
                        is_certain,
                    });
                    if !own.place.roots.contains(&root) {
                        own.place.roots.push(root);
                    }
                }
            }
        }
        found.into_values().collect()
    }

    fn under_lock(&self, id: FunctionId, site: usize) -> Option<BlockingCall> {
        let (scene, nodes) = (self.scene, self.scene.nodes(id));
        // A condition variable lets go of the lock while it waits.
        let keeps_lock = |(_, entry): &(NodeId, &Entry)| !entry.callee.contains("::CondVar");
        let own = nodes.iter().flat_map(|&node| self.entries_of(node));
        let own = own.filter(|(_, entry)| entry.site == site).find(keeps_lock);
        let deeper = |is_certain: bool| {
            let callees = nodes.iter().flat_map(|&node| {
                let edges = scene.graph.nodes[node].edges.iter();
                edges.filter(move |edge| {
                    edge.site == site && (!is_certain || scene.is_certain(node, edge))
                })
            });
            let reach = self.reach(callees.map(|edge| edge.callee), is_certain);
            let mut entries = reach.nodes.iter().flat_map(|&node| self.entries_of(node));
            let (node, entry) = entries.find(keeps_lock)?;
            let calls = [reach.calls_to(node), vec![(node, entry.site)]].concat();
            Some((calls, entry, is_certain))
        };
        let (onward, entry, is_certain) = own
            .map(|(_, entry)| (Vec::new(), entry, true))
            .or_else(|| deeper(true))
            .or_else(|| deeper(false))?;
        let address = match onward.is_empty() {
            true => entry.address,
            false => scene.program.flow(id).sites[site].address,
        };
        let mut place = scene.place_in(id, nodes, address, is_kernel);
        place.path.extend(scene.hops(&onward));
        Some(BlockingCall {
            place,
            callee: entry.callee.clone(),
            is_under_lock: true,
            is_certain,
        })
    }
}
