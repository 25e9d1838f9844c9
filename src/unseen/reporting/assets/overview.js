// The first screen: each benchmark's share seen, and what the scan did not cover.

function benchmarkRow(benchmark, remarks, scale) {
  const { seen, seen_certain: certain, items, estimate } = benchmark;
  const shareBar = (label, found) => [
    html("span", "quiet", label),
    bar(data.kinds.map((kind) => [kind, found.by_kind[kind] / items]), scale),
    html("span", "", percent(found.share)),
  ];
  const kinds = data.kinds.filter((kind) => seen.by_kind[kind] || certain.by_kind[kind]);
  const label = (kind) =>
    `${kind} ${number(seen.by_kind[kind])} (${percent(seen.by_kind[kind] / items)})`;
  const split = `${number(certain.items)} certain, ${number(seen.items - certain.items)} likely`;
  return html("div", "benchmark",
    html("div", "",
      html("h3", "", named(benchmark.name)),
      html("p", "", html("span", "share", percent(seen.same / items)), " same problem"),
      html("p", "", `${percent(seen.variant / items)} variant only, ${percent(seen.share)} seen`),
      estimate && html("p", "estimate", `${percent(estimate.share)} seen by the reviewed sample ` +
        `(${percent(estimate.low)} to ${percent(estimate.high)})`),
      html("p", "quiet", `${number(seen.items)} of ${counted(items, "item")}: ${split}`)),
    html("div", "",
      html("div", "shares", shareBar("Seen", seen), shareBar("Certain", certain)),
      legend(kinds.map((kind) => [kind, label(kind)])),
      html("p", "quiet", remarks.join(" "))));
}

function showStudy() {
  const [head, ...rows] = data.study.table;
  const line = (tag, cells) => html("tr", "", cells.map((text) => html(tag, "", named(text))));
  byId("study").hidden = !rows.length;
  byId("study").querySelector("h3").textContent = data.study.title;
  byId("study").append(html("table", "", line("th", head), rows.map((row) => line("td", row))));
}

function showOverview() {
  // Small shares are magnified, or their kinds could not be told apart.
  const most = Math.max(...data.benchmarks.map((each) => each.seen.share));
  const scale = most > 0.1 ? 1 : roundUp(2 * most);
  const rows = data.benchmarks.map((each, n) => benchmarkRow(each, data.remarks[n], scale));
  byId("benchmarks").append(...rows);
  if (scale < 1) {
    byId("benchmarks").append(html("p", "scale quiet", `A full bar is ${percent(scale)} of items.`));
  }
  for (const note of data.notes) {
    const topic = html("dt", note.is_warning ? "warning" : "", note.topic);
    byId("notes").append(topic, html("dd", "", note.text));
  }
  byId("method").textContent = data.method;
}
