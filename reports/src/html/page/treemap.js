// The flash treemap: by cause or by crate, then by the other of the two, then by symbol.

const TREEMAP = { heading: 22, mostTiles: 150, hues: [215, 160, 275, 95, 330, 190, 245, 130, 300, 5], safetyHue: 38 };

// The groups of the shares that have one key, the largest first.
function groupShares(shares, keyOf) {
  const groups = new Map();
  for (const share of shares) {
    const name = keyOf(share);
    if (!groups.has(name)) groups.set(name, { name, size: 0, shares: [] });
    groups.get(name).size += share[3];
    groups.get(name).shares.push(share);
  }
  return [...groups.values()].sort((a, b) => b.size - a.size);
}

// Bruls, Huizing and van Wijk's layout: a row takes groups while its tiles get more square.
function squarify(groups, { x, y, width, height }) {
  const tiles = [];
  let rest = groups.reduce((sum, group) => sum + group.size, 0);
  for (let start = 0; start < groups.length && width > 0 && height > 0; ) {
    const [side, area] = [Math.min(width, height), (width * height) / rest];
    const worst = (end, sum) => {
      const square = (sum * sum * area) / (side * side);
      return Math.max(groups[start].size / square, square / groups[end - 1].size);
    };
    let [end, sum] = [start + 1, groups[start].size];
    while (end < groups.length && worst(end + 1, sum + groups[end].size) <= worst(end, sum)) sum += groups[end++].size;
    const [thickness, isColumn] = [(sum * area) / side, width >= height];
    let along = 0;
    for (const group of groups.slice(start, end)) {
      const length = (side * group.size) / sum;
      tiles.push(
        isColumn
          ? { group, x, y: y + along, width: thickness, height: length }
          : { group, x: x + along, y, width: length, height: thickness },
      );
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
    [start, rest] = [end, rest - sum];
  }
  return tiles;
}

// Groups too small to see become one.
function withRest(groups) {
  if (groups.length <= TREEMAP.mostTiles) return groups;
  const rest = groups.slice(TREEMAP.mostTiles);
  const size = rest.reduce((sum, group) => sum + group.size, 0);
  return [...groups.slice(0, TREEMAP.mostTiles), { name: `${number(rest.length)} more`, size, shares: [] }];
}

function treemap(data) {
  const [byCause, byCrate, bySymbol] = [(share) => data.causes[share[0]][0], (share) => share[1], (share) => share[2]];
  const causes = new Map(data.causes.map(([name, meaning, isSafety]) => [name, { meaning, isSafety }]));
  const graph = element("div.graph.treemap", { role: "group", "aria-label": "Treemap of flash" });
  const [trail, status, list] = ["div.trail", "p.status", "div.groups"].map((selector) => element(selector));
  let keys = [byCause, byCrate, bySymbol];
  let path = [{ name: "all flash", shares: data.shares }];
  const show = navigable(graph, () => zoom(path.slice(0, Math.max(1, path.length - 1))));
  const amount = (group) => `${bytes(group.size)} · ${percent(group.size, data.flash.used)}`;
  const canZoom = (group) => path.length < keys.length && group.shares.length > 0;
  const enter = (group) => canZoom(group) && zoom([...path, group]);
  const causeOf = (group) => (keys[path.length - 1] === byCause ? causes.get(group.name) : null);
  const hueOf = (group, rank) => (causeOf(group)?.isSafety ? TREEMAP.safetyHue : TREEMAP.hues[rank % TREEMAP.hues.length]);
  const tell = (name, group) => fill(status, [element("code", {}, name), element("span.faint", {}, amount(group))]);
  const place = ({ x, y, width, height }) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

  function tile({ group, ...area }, rank) {
    const inside = { x: 2, y: TREEMAP.heading, width: area.width - 6, height: area.height - TREEMAP.heading - 4 };
    const hasRoom = canZoom(group) && inside.width > 40 && inside.height > 16;
    const symbols = hasRoom ? squarify(withRest(groupShares(group.shares, bySymbol)), inside) : [];
    const symbol = (own) =>
      element(
        "span.symbol",
        { style: place(own), onmouseenter: () => tell(`${group.name} › ${own.group.name}`, own.group) },
        own.width > 48 && own.height > 17 && own.group.name,
      );
    return element(
      "button.tile",
      {
        type: "button",
        "aria-label": `${group.name}, ${amount(group)}`,
        style: { ...place(area), "--hue": hueOf(group, rank) },
        onclick: () => enter(group),
        onmouseenter: () => tell(group.name, group),
        onfocus: () => tell(group.name, group),
      },
      area.width > 40 && area.height > 18 && element("span.label", {}, group.name),
      area.width > 150 && area.height > 18 && element("span.size", {}, number(group.size)),
      symbols.filter((own) => own.width > 2 && own.height > 2).map(symbol),
    );
  }

  function row(group, rank) {
    const swatch = element("i", { style: { "--hue": hueOf(group, rank) } });
    const name = canZoom(group) ? button(".link", () => enter(group), group.name) : element("code", {}, group.name);
    return [element("span", { title: causeOf(group)?.meaning }, swatch, name), number(group.size), percent(group.size, data.flash.used)];
  }

  function draw() {
    const groups = withRest(groupShares(path.at(-1).shares, keys[path.length - 1]));
    show(squarify(groups, { x: 0, y: 0, width: graph.clientWidth, height: graph.clientHeight }).map(tile));
    fill(list, table(["Name", ">Bytes", ">Share"], groups.map(row)));
  }

  function zoom(to) {
    path = to;
    fill(trail, path.map((step, index) => button(".link", () => zoom(path.slice(0, index + 1)), step.name)));
    tell(path.at(-1).name, { size: data.flash.used, ...path.at(-1) });
    draw();
  }

  const grouping = choice("Group by", ["By cause", "By crate"], (index) => {
    keys = index === 0 ? [byCause, byCrate, bySymbol] : [byCrate, byCause, bySymbol];
    zoom(path.slice(0, 1));
  });
  zoom(path);
  onWidth(graph, draw);
  const generic = ([name, copies, size]) => [element("code", {}, name), number(copies), number(size)];
  return [
    element("div.controls", {}, grouping, element("span.hint", {}, "Area is bytes. Click to zoom."), trail),
    element("div.split", {}, element("div", {}, graph, status), list),
    data.generics.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, "Generic functions whose copies cost most"),
        table(["Function", ">Copies", ">Bytes"], data.generics.map(generic)),
      ),
  ];
}
