// What `check` found, and which calls the unwind tables cover.

const TONES = { error: "bad", warning: "warn", note: "plain" };

function finding(own, index) {
  const hasBytes = own.path.some((step) => step[2] != null);
  const step = ([name, location, size]) => [
    element("code", {}, name),
    element("span.faint", {}, location),
    ...(hasBytes ? [size != null && number(size)] : []),
  ];
  const [help, ...configuration] = own.help.split("\n");
  const severity = own.severity === "note" ? "allowed" : own.severity;
  return element(
    "details.finding",
    { open: index === 0 && own.severity !== "note" ? "" : null },
    element("summary", {}, element(`span.tag.${TONES[own.severity]}`, {}, `${severity}: ${own.rule}`), " ", prose(own.message)),
    own.location && element("p.faint", {}, own.location),
    own.path.length > 0 && table(["Path", "Source", ...(hasBytes ? [">Bytes"] : [])], own.path.map(step)),
    own.notes.map((note) => element("p.faint", {}, prose(note))),
    help && element("p", {}, element("strong", {}, "Help: "), prose(help)),
    configuration.length > 0 && element("pre", {}, configuration.join("\n")),
  );
}

function findings(data) {
  return [
    data.findings.length > 0 ? data.findings.map(finding) : element("p", {}, "No rule has a finding."),
    data.notes.map((note) => element("p.faint", {}, prose(note))),
  ];
}

function unwindCoverage({ covered, uncovered, exempt }) {
  const callers = [...new Set(uncovered)].map((name) => [" ", element("code", {}, name)]);
  const rows = [
    [[element("span.tag.good", {}, "covered"), " the tables describe them"], number(covered)],
    [[element(`span.tag.${uncovered.length ? "bad" : "plain"}`, {}, "not covered"), callers], number(uncovered.length)],
    ...exempt.map(([reason, count]) => [[element("span.tag.plain", {}, "exempt"), " ", prose(reason)], number(count)]),
  ];
  return table(["Calls that a root can reach", ">Count"], rows);
}
