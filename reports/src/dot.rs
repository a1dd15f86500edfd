//! The call graph below one root, for Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use hopter_stack_analyzer::{Analysis, CallEdge, CallGraph, Root, shorten};

use crate::text::{need, printable};
use crate::words;

/// One box for each function that the explained root can reach. The deepest path is red, a drop is
/// shaded, an indirect call is dashed, and each arrow has the caller's bytes during the call.
///
/// `None` unless the analysis has an explained root and its call graph.
pub fn why(analysis: &Analysis) -> Option<String> {
    let (index, graph) = analysis.explained.zip(analysis.call_graph.as_ref())?;
    let root: &Root = &analysis.roots[index];
    let on_path: BTreeSet<_> = root.path.iter().map(|frame| frame.address).collect();
    let steps = root.path.array_windows();
    let steps: BTreeSet<_> = steps.map(|[a, b]| (a.address, b.address)).collect();

    // A function's contexts share one box, which shows the deepest of them.
    let (mut boxes, mut arrows) = (BTreeMap::new(), BTreeMap::<_, &CallEdge>::new());
    for node in reachable(graph, graph.roots[index]).map(|id| &graph.nodes[id]) {
        let deepest = boxes.entry(node.address).or_insert(node);
        *deepest = std::cmp::max_by_key(*deepest, node, |own| own.bytes);
        for call in &node.calls {
            let ends = (node.address, graph.nodes[call.callee].address);
            let known = arrows.entry(ends).or_insert(call);
            *known = std::cmp::max_by_key(*known, call, |own| own.held);
        }
    }

    let mut text = heading(root);
    let option = |is_set: bool, attributes| if is_set { attributes } else { "" };
    for function in &analysis.functions {
        let (address, Some(node)) = (function.address, boxes.get(&function.address)) else {
            continue;
        };
        let frame = function
            .frame
            .map_or("unknown".to_owned(), |own| format!("{own} B"));
        _ = writeln!(
            text,
            "  f{address:x} [label=\"{}\\nframe {frame}\\nwith known calls {} B\"{}{}];",
            escape(&shorten(&function.name)),
            node.bytes,
            option(on_path.contains(&address), DEEPEST_FUNCTION),
            option(node.is_drop, ", style=filled, fillcolor=moccasin"),
        );
    }
    for (ends @ (from, to), call) in arrows {
        _ = writeln!(
            text,
            "  f{from:x} -> f{to:x} [label=\"{}\"{}{}];",
            call.held,
            option(steps.contains(&ends), DEEPEST_CALL),
            option(call.is_indirect, ", style=dashed"),
        );
    }
    Some(text + "}\n")
}

// The group and the weight keep the deepest path straight.
const DEEPEST_FUNCTION: &str = ", color=red, penwidth=2, group=deepest";
const DEEPEST_CALL: &str = ", color=red, penwidth=2, weight=100";

/// The picture is passed on without the manual, so it says what it shows and how certain that is.
fn heading(root: &Root) -> String {
    let (name, stack) = (escape(&shorten(&root.name)), &root.stack);
    format!(
        r#"digraph "{}" {{
  label="{name} needs {} B ({})\nRed: the deepest path. Shaded: a drop. Dashed: an indirect call.\nAn arrow has the bytes that the caller holds during the call.\n ";
  labelloc=t;
  fontname=monospace;
  ranksep=0.3;
  node [shape=box, fontname=monospace];
  edge [fontname=monospace];
"#,
        escape(&root.name),
        need(stack.status, stack.total()),
        words::status(stack.status),
    )
}

fn reachable(graph: &CallGraph, root: usize) -> impl Iterator<Item = usize> {
    let (mut found, mut pending) = (BTreeSet::from([root]), vec![root]);
    while let Some(node) = pending.pop() {
        let callees = graph.nodes[node].calls.iter().map(|call| call.callee);
        pending.extend(callees.filter(|&callee| found.insert(callee)));
    }
    found.into_iter()
}

/// Graphviz reads escapes and HTML entities in any label.
fn escape(text: &str) -> String {
    let text = printable(text).replace('\\', "\\\\").replace('"', "\\\"");
    text.replace('&', "&amp;")
}
