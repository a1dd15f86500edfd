// What has changed since the baseline.

function changes({ headline, tables }) {
  const tones = { better: "good", same: "faint", worse: "warn", broken: "bad" };
  const grouped = (text) => text.replace(/\d+/, number);
  const row = (own) => [
    [own.is_code ? element("code", {}, own.name) : own.name, element("span.faint.kind", {}, own.note)],
    grouped(own.old),
    grouped(own.new),
    element(`strong.change.${tones[own.tone]}`, {}, grouped(own.change)),
  ];
  const part = (own) => foldedTable("div", [own.title, ">Old", ">New", ">Change"], own.rows.map(row), 6);
  return [element("p", {}, `${headline}.`), element("div.changes", {}, tables.map(part))];
}
