// Sources by benchmarks, as a heat map. A cell opens its evidence.

// Shades by the share of a benchmark that a source holds. They grow by factors, since one item in
// a thousand must not look like none.
const HEATS = [[0, "under 0.1%"], [0.001, "from 0.1%"], [0.01, "1%"], [0.1, "10%"], [0.5, "50%"]];

function heatCell(source, { name, items }) {
  const count = source.items[name];
  if (!count) return html("td", "none", "·");
  const heat = HEATS.findLastIndex(([least]) => count / items >= least);
  const button = html("button", `heat${heat}`, number(count));
  button.title = `${source.name} holds ${counted(count, "item")} of ${name} (${percent(count / items)})`;
  button.name = name;
  button.ariaLabel = button.title;
  button.onclick = () => openEvidence({ source: source.name, benchmark: name });
  return html("td", "", button);
}

function showSources() {
  byId("sources").hidden = data.sources.length < 2;
  const heading = (scope, className, text) =>
    fill(html("th", className, named(text)), { scope, title: text }, []);
  const columns = data.benchmarks.toSorted((a, b) => b.seen.share - a.seen.share);
  const slant = columns.length > 6 ? "upright" : "";
  const head = html("tr", "",
    heading("col", "name", "Source"),
    ["Documents", "With a match"].map((text) => heading("col", `size ${slant}`, text)),
    columns.map(({ name }) => heading("col", slant, name)));
  const rows = data.sources.map((source) => html("tr", "",
    heading("row", "name", source.name),
    html("td", "size", number(source.documents)),
    html("td", "size", percent(source.share)),
    columns.map((benchmark) => heatCell(source, benchmark))));
  byId("heat").append(html("table", "", html("thead", "", head), html("tbody", "", rows)));
  byId("sources").append(legend(HEATS.map(([, label], n) => [`heat${n}`, label])));
}
