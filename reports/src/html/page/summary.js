// The first screen: the verdict, the memories, and each stack against its limit.

const isOver = (stack) => stack.limit != null && stack.total > stack.limit;
const need = (stack) => (stack.status === "unbounded" ? "> " : "") + number(stack.total);

function toneOf(part, whole) {
  if (part > whole) return "bad";
  return part > 0.9 * whole ? "warn" : "good";
}

function verdict(data) {
  const shown = data.findings.filter((finding) => finding.severity !== "note");
  const tone = data.passes ? (shown.length ? "warn" : "good") : "bad";
  const [unbounded, assumed] = ["unbounded", "assumed"].map((own) => data.stacks.filter((stack) => stack.status === own).length);
  const bounds = unbounded
    ? `${unbounded} of ${data.stacks.length} stacks have no bound.`
    : `All ${data.stacks.length} stacks have a bound${assumed ? `, ${assumed} under assumptions` : ""}.`;
  return element(
    `div.verdict.${tone}`,
    { id: "verdict" },
    element("strong", {}, data.passes ? "Check passed" : "Check failed"),
    element("span", {}, `${data.tally}. ${bounds}`, data.diff && ` ${data.diff.headline}.`),
    shown.length > 0 && element("a", { href: "#findings" }, prose(shown[0].message)),
  );
}

function card(title, figure, bar, caption) {
  return element("div.card", {}, element("h3", {}, title), element("p.figure", {}, figure), bar, element("p.faint", {}, caption));
}

function memoryCard(title, { used, capacity }) {
  if (capacity == null) return card(title, bytes(used), null, prose("capacity unknown; pass `--memory`"));
  const bar = meter(used, capacity, toneOf(used, capacity));
  return card(title, bytes(used), bar, `${percent(used, capacity)} of ${bytes(capacity)}`);
}

function safetyCard({ instrumentation: [fixed, growing], flash }) {
  const title = "Unwinding and guards";
  if (fixed + growing === 0) return card(title, "none", null, "the image has neither");
  const caption = `${percent(fixed + growing, flash.used)} of the image; ${bytes(growing)} grow with the code`;
  return card(title, bytes(fixed + growing), meter(fixed + growing, flash.used, "accent"), caption);
}

function coverageCard({ coverage }) {
  const title = "Unwind coverage";
  if (!coverage) return card(title, "no unwinding", null, "a panic aborts");
  const all = coverage.covered + coverage.uncovered.length;
  const bar = meter(coverage.covered, all, coverage.uncovered.length ? "bad" : "good");
  return card(title, `${number(coverage.covered)} of ${number(all)}`, bar, "calls that a panic can pass");
}

// A stack without a limit has a bar without a track, on the scale of the largest.
function stackRow(stack, largest, onselect) {
  const isKnown = stack.status !== "unbounded" || isOver(stack);
  const hasRoom = stack.limit != null && isKnown;
  const tone = isKnown ? toneOf(stack.total, stack.limit) : "unknown";
  const tags = [
    isOver(stack) && element("span.tag.bad", {}, "over its limit"),
    stack.status !== "bounded" && element(`span.tag.${stack.status === "assumed" ? "plain" : "bad"}`, {}, stack.status),
    stack.drop && element("span.tag.drop", { title: `drop of ${stack.drop}` }, "deepest in a drop"),
  ];
  return [
    [button(".link", onselect, stack.name), element("span.faint.kind", {}, stack.kind), tags],
    need(stack),
    stack.limit == null ? element("span.faint", {}, "–") : number(stack.limit),
    hasRoom ? number(stack.limit - stack.total) : element("span.faint", {}, stack.limit == null ? "–" : "unknown"),
    stack.limit == null ? meter(stack.total, largest, "unlimited") : meter(stack.total, stack.limit, tone),
  ];
}

// Trouble first, then the fullest. Roots without a limit of their own come last.
function byUrgency(stacks) {
  const urgency = (stack) =>
    2 * isOver(stack) + 2 * (stack.status === "unbounded") + (stack.limit ? Math.min(1, stack.total / stack.limit) : -1);
  return [...stacks].sort((a, b) => urgency(b) - urgency(a) || b.total - a.total);
}

function summary(data, onselect) {
  const largest = Math.max(...data.stacks.map((stack) => stack.total));
  const rows = byUrgency(data.stacks).map((stack) => stackRow(stack, largest, () => onselect(stack)));
  return [
    verdict(data),
    element("div.cards", {}, memoryCard("Flash", data.flash), memoryCard("Static RAM", data.ram), safetyCard(data), coverageCard(data)),
    foldedTable("div.stacks", ["Stack", ">Need", ">Limit", ">Headroom", "Use"], rows, 10),
    data.warnings.map((warning) => element("p.faint", {}, "Warning: ", prose(warning))),
  ];
}
