// What has changed since the baseline.

function changes({ headline, tables }) {
  const tones = { better: "good", same: "faint", worse: "warn", broken: "bad" };
  const row = (own) => [
    [own.is_code ? element("code", {}, own.name) : own.name, element("span.faint.kind", {}, own.note)],
    own.old,
    own.new,
    element(`strong.change.${tones[own.tone]}`, {}, own.change),
  ];
  const part = (own) => foldedTable("div", [own.title, ">Old", ">New", ">Change"], own.rows.map(row), 6);
  return [element("p", {}, `${headline}.`), element("div.changes", {}, tables.map(part))];
}
