// The table of all functions, and the callers and callees of one. Only a page of rows is drawn.

const PAGE_OF_FUNCTIONS = 15;

function listFunctions(data) {
  const all = data.functions.map(([name, fullName, frame, flash, callees, hasUnknownCall]) => ({
    name, fullName, frame, flash, callees, hasUnknownCall,
    callers: [],
    searched: `${fullName} ${name}`.toLowerCase(),
  }));
  all.forEach((own, index) => own.callees.forEach((callee) => all[callee].callers.push(index)));
  return all;
}

function functionTable(data) {
  const all = listFunctions(data);
  const [results, detail] = [element("div.results"), element("aside.detail", { tabindex: -1 })];
  const count = element("span.faint", { role: "status" });
  const orders = [
    (a, b) => (b.flash ?? 0) - (a.flash ?? 0),
    (a, b) => (b.frame ?? Number.MAX_VALUE) - (a.frame ?? Number.MAX_VALUE),
    (a, b) => (a.name > b.name) - (a.name < b.name),
  ];
  let sorted = [...all].sort(orders[0]);
  const search = element("input", {
    type: "search",
    placeholder: "Search functions (press /)",
    "aria-label": "Search functions",
    oninput: () => list(PAGE_OF_FUNCTIONS),
  });
  const link = (own) => button(".link", () => open(own), own.name);
  const frame = (own) => (own.frame == null ? "unknown" : number(own.frame));
  // Outlined code counts for the functions that use it.
  const flash = (own) => (own.flash == null ? "–" : number(own.flash));

  function list(most) {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = sorted.filter((own) => words.every((word) => own.searched.includes(word)));
    const row = (own) => [link(own), flash(own), frame(own), number(own.callers.length), number(own.callees.length)];
    count.textContent = `${number(found.length)} of ${number(all.length)}`;
    fill(results, [
      table(["Function", ">Flash", ">Frame", ">Callers", ">Callees"], found.slice(0, most).map(row)),
      found.length > most && button(".link.more", () => list(most * 4), "Show more"),
    ]);
  }

  function describe(own) {
    const related = (title, indices) => [
      element("h3", {}, `${title} (${indices.length})`),
      element("ul", {}, indices.map((index) => element("li", {}, link(all[index])))),
    ];
    fill(detail, [
      element("code", {}, own.fullName),
      element("p.faint", {}, `flash ${flash(own)} · frame ${frame(own)}`),
      related("Callers", own.callers),
      related("Callees", own.callees),
      own.hasUnknownCall && element("p", {}, element("span.tag.bad", {}, "and a call whose targets are not known")),
    ]);
  }

  function open(own) {
    describe(own);
    detail.focus();
  }

  const order = choice("Sort by", ["Flash", "Frame", "Name"], (index) => {
    sorted = [...all].sort(orders[index]);
    list(PAGE_OF_FUNCTIONS);
  });
  list(PAGE_OF_FUNCTIONS);
  describe(sorted[0]);
  return {
    search,
    open: (index) => open(all[index]),
    content: [element("div.controls", {}, search, element("span.hint", {}, "Sort by"), order, count), element("div.split", {}, results, detail)],
  };
}
