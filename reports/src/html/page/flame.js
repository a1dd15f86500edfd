// The flame graph of stack depth. The stack grows downwards. A box is taller the larger its frame,
// and the callees share its width by how deep each goes, the deepest on the left.

const FLAME = { row: 20, scaled: 220, narrowest: 4, readable: 180, mostBoxes: 1500, mostRows: 60 };

// A function on a path, with the bytes above it.
function flameFrame(data, node, parent, above, isInDrop) {
  const [index, frame, deepest, isDrop, calls] = data.nodes[node];
  const [name, fullName, knownFrame] = data.functions[index];
  const isOnPath = (own) => own != null && (own.node === node || isOnPath(own.parent));
  const isRecursive = isOnPath(parent);
  return {
    node, parent, above, index, name, fullName, frame, deepest, isRecursive,
    isFrameKnown: knownFrame != null,
    isBounded: parent?.isBounded,
    startsDrop: (isDrop || isInDrop) && !parent?.isInDrop,
    isInDrop: isDrop || isInDrop || Boolean(parent?.isInDrop),
    calls: isRecursive ? [] : calls,
  };
}

function flameCallees(data, parent) {
  return parent.calls.map(([node, held, isInDrop, isDeepest]) => ({
    ...flameFrame(data, node, parent, parent.above + held, isInDrop),
    isDeepest: parent.isDeepest && isDeepest,
  }));
}

// Breadth first, so that the limit on boxes cuts off the bottom and not the right.
function flameLayout(data, top, width) {
  const height = (own) => FLAME.row + Math.round((FLAME.scaled * own.frame) / Math.max(1, top.deepest));
  const boxes = [{ own: top, left: 0, top: 0, width, height: height(top), depth: 0 }];
  for (const box of boxes) {
    if (box.depth === FLAME.mostRows) continue;
    const callees = flameCallees(data, box.own);
    const weights = callees.map((own) => 8 + own.above - box.own.above + own.deepest);
    // The deepest path stays readable however many calls branch off it.
    const others = weights.slice(1).reduce((sum, weight) => sum + weight, 0);
    const spare = Math.max(1, box.width - Math.min(FLAME.readable, width / 2)) / 4;
    if (callees[0]?.isDeepest) weights[0] = Math.max(weights[0], others * (box.width / spare - 1));
    let left = box.left;
    for (const [rank, own] of callees.entries()) {
      const width = (box.width * weights[rank]) / (weights[0] + others);
      if (!own.isDeepest && (width < FLAME.narrowest || boxes.length > FLAME.mostBoxes)) break;
      boxes.push({ own, left, top: box.top + box.height, width, height: height(own), depth: box.depth + 1 });
      left += width;
    }
  }
  return boxes;
}

function describeFrame(own) {
  const facts = [
    `frame ${own.isFrameKnown ? "" : "unknown, at least "}${bytes(own.frame)}`,
    `entered at ${bytes(own.above)}`,
    `${own.isBounded ? "goes" : "is known to go"} down to ${bytes(own.above + own.deepest)}`,
    own.isInDrop && "inside a drop",
    own.isRecursive && "recursion: it is on this path already",
  ];
  return facts.filter(Boolean).join(" · ");
}

function flameGraph(data, onfunction) {
  const roots = byUrgency(data.stacks).filter((stack) => stack.node != null);
  const graph = element("div.graph.flame", { role: "group", "aria-label": "Flame graph of stack depth" });
  const [trail, status, about] = ["div.trail", "p.status", "div.about"].map((selector) => element(selector));
  const picker = element(
    "select",
    { "aria-label": "Root", onchange: () => select(roots[picker.selectedIndex]) },
    roots.map((stack) => element("option", {}, `${stack.name} (${need(stack)} B)`)),
  );
  let top = null;
  const show = navigable(graph, () => zoom(top.parent ?? top));

  function tell(own) {
    fill(status, [button(".link", () => onfunction(own.index), own.fullName), element("span.faint", {}, describeFrame(own))]);
  }

  function box({ own, left, top: y, width, height }) {
    const kinds = [own.isDeepest && ".deepest", own.isInDrop && ".drop"].filter(Boolean).join("");
    const mark = (own.startsDrop ? "▼ " : "") + (own.isRecursive ? "↻ " : "");
    return element(
      `button.box${kinds}`,
      {
        type: "button",
        "aria-label": `${own.name}, ${describeFrame(own)}`,
        style: { left: `${left}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
        onclick: () => zoom(own === top ? (top.parent ?? top) : own),
        onmouseenter: () => tell(own),
        onfocus: () => tell(own),
      },
      width > 40 && element("span.label", {}, mark + own.name),
      width > 130 && element("span.size", {}, (own.isFrameKnown ? "" : "> ") + number(own.frame)),
    );
  }

  function draw() {
    const boxes = flameLayout(data, top, graph.clientWidth);
    graph.style.height = `${Math.max(...boxes.map((own) => own.top + own.height))}px`;
    show(boxes.map(box));
  }

  function zoom(own) {
    top = own;
    const path = [];
    for (let step = own; step; step = step.parent) path.unshift(step);
    fill(trail, path.map((step) => button(".link", () => zoom(step), step.name)));
    tell(own);
    draw();
  }

  function select(stack) {
    // The main stack is shown by the root that takes the most of it.
    const largest = [...stack.levels].sort((a, b) => b[1] - a[1])[0];
    const root = largest ? data.stacks[largest[0]] : stack;
    if (root.node == null) return;
    picker.selectedIndex = roots.indexOf(root);
    const nesting = stack.levels.map(([index, size]) => `${data.stacks[index].name} ${number(size)}`);
    const isBounded = root.status !== "unbounded";
    const reserve = root.reserve ? ` and ${bytes(root.reserve)} of exception frame and saved context` : "";
    const parts = `${isBounded ? "" : "At least "}${bytes(root.total - root.reserve)} of calls${reserve}.`;
    fill(about, [
      element("p.faint", {}, largest ? `The main stack nests ${nesting.join(" + ")}.` : parts),
      stack.gaps.length > 0 &&
        element(
          "details",
          { open: stack.status === "unbounded" ? "" : null },
          element("summary", {}, stack.status === "unbounded" ? "What is not known" : "What is assumed"),
          element("ul", {}, stack.gaps.map((gap) => element("li", {}, prose(gap)))),
        ),
    ]);
    zoom({ ...flameFrame(data, root.node, null, 0, false), isDeepest: true, isBounded });
  }

  if (roots.length === 0) return { select() {}, content: element("p.faint", {}, "The image has no root.") };
  const isTrouble = isOver(roots[0]) || roots[0].status === "unbounded";
  select(isTrouble ? roots[0] : roots.reduce((a, b) => (b.total >= a.total ? b : a)));
  onWidth(graph, draw);
  const key = (selector, text) => element("span", {}, element(`i${selector}`), text);
  const legend = element("div.legend", {}, key(".deepest", "deepest path"), key(".drop", "▼ in a drop"), key("", "other calls"));
  const hint = element("span.hint", {}, "Calls go down, and a taller box is a larger frame. Click to zoom.");
  return { select, content: [element("div.controls", {}, picker, hint, legend), trail, graph, status, about] };
}
