// Makes elements. A string among the children is always text, never markup.

function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach(([key, own]) => made.style.setProperty(key, own));
    else if (value != null) made.setAttribute(name, value);
  }
  fill(made, children);
  return made;
}

// Replaces the children. Those that are false or missing are left out.
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of [children].flat(Infinity)) {
    if (child) parent.append(child);
  }
}

function button(selector, onclick, ...children) {
  return element(`button${selector}`, { type: "button", onclick }, ...children);
}

// A heading that starts with ">" is that of a column of numbers.
function table(headings, rows) {
  const kind = (column) => (String(headings[column]).startsWith(">") ? ".number" : "");
  const heading = (text, column) => element(`th${kind(column)}`, { scope: "col" }, text.replace(">", ""));
  const row = (cells) => element("tr", {}, cells.map((cell, column) => element(`td${kind(column)}`, {}, cell)));
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, headings.map(heading))),
    element("tbody", {}, rows.map(row)),
  );
}

// A table that shows its first rows, and the rest on request.
function foldedTable(selector, headings, rows, most) {
  const holder = element(selector);
  const show = (count) =>
    fill(holder, [
      table(headings, rows.slice(0, count)),
      rows.length > count && button(".link.more", () => show(rows.length), `Show all ${rows.length}`),
    ]);
  show(rows.length > most + 1 ? most : rows.length);
  return holder;
}

// Buttons of which one is pressed.
function choice(label, options, onchoose) {
  const choose = (index) => {
    buttons.forEach((own, at) => own.setAttribute("aria-pressed", at === index));
    onchoose(index);
  };
  const buttons = options.map((text, index) => button("", () => choose(index), text));
  buttons.forEach((own, at) => own.setAttribute("aria-pressed", at === 0));
  return element("div.choice", { role: "group", "aria-label": label }, buttons);
}

// `part` of `whole`, drawn over the full width.
function meter(part, whole, tone) {
  const width = `${Math.min(100, (100 * part) / whole)}%`;
  return element("span.meter", { "aria-hidden": true }, element(`span.${tone}`, { style: { width } }));
}

// A message in which backticks enclose names.
function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

// Makes a graph one stop for the Tab key. The arrow keys move between its buttons, and Escape
// zooms out.
function navigable(graph, zoomOut) {
  graph.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    const all = [...graph.querySelectorAll("button")];
    if (step) all[all.indexOf(document.activeElement) + step]?.focus();
    else if (event.key === "Escape") zoomOut();
    else return;
    event.preventDefault();
  });
  return function show(boxes) {
    const hadFocus = graph.contains(document.activeElement);
    fill(graph, boxes);
    const all = graph.querySelectorAll("button");
    all.forEach((own, index) => (own.tabIndex = index === 0 ? 0 : -1));
    if (hadFocus) all[0]?.focus({ preventScroll: true });
  };
}

// Calls `draw` once the element has a width, and whenever that changes.
function onWidth(target, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (target.clientWidth !== width) requestAnimationFrame(draw);
    width = target.clientWidth;
  }).observe(target);
}

const NUMBERS = new Intl.NumberFormat("en");
const number = (value) => NUMBERS.format(value);
const bytes = (value) => `${number(value)} B`;

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}
