// Puts the page together.

function main() {
  const data = JSON.parse(document.getElementById("data").textContent);
  document.title = `${data.name} · hopter-stack`;
  fill(document.getElementById("name"), [data.name, element("span.faint.kind", {}, data.architecture)]);

  const functions = functionTable(data);
  const flame = flameGraph(data, functions.open);
  const showStack = (stack) => {
    flame.select(stack);
    document.querySelector("#depth select")?.focus({ preventScroll: true });
    document.getElementById("depth").scrollIntoView();
  };
  const sections = [
    data.diff && ["changes", "Changes", changes(data.diff)],
    ["depth", "Stack depth", flame.content],
    ["flash", "Flash", treemap(data)],
    ["findings", "Findings", findings(data)],
    data.coverage && ["unwinding", "Unwind coverage", unwindCoverage(data.coverage)],
    ["functions", "Functions", functions.content],
  ].filter(Boolean);
  fill(document.querySelector("nav"), sections.map(([id, title]) => element("a", { href: `#${id}` }, title)));
  fill(document.querySelector("main"), [
    summary(data, showStack),
    sections.map(([id, title, content]) => element("section", { id }, element("h2", {}, title), content)),
  ]);

  document.getElementById("theme").addEventListener("click", () => {
    const { style } = document.documentElement;
    const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
    style.colorScheme = isDark ? "light" : "dark";
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === functions.search) return;
    event.preventDefault();
    functions.search.focus();
  });
}

main();
