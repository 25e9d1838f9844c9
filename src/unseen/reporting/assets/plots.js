// The breakdown of one benchmark: where its matches are, and how firm they are.

const CERTAINTIES = [["certain", "certain"], ["likely", "likely"]];

function figure(title, control, ...body) {
  return html("figure", "card", html("div", "heading", html("h3", "", title), control), ...body);
}

// A figure with a menu of `views`, which are [name, function that draws it].
function switchable(title, label, views, foot) {
  const menu = html("select", "", views.map(([name]) => new Option(name)));
  const body = html("div", "");
  menu.ariaLabel = label;
  menu.onchange = () => body.replaceChildren(views[menu.selectedIndex][1]());
  menu.onchange();
  return figure(title, menu, body, foot);
}

function barRow(name, detail, certain, all, full) {
  return html("div", "",
    html("div", "label", named(name), html("span", "quiet", detail)),
    bar([["certain", certain], ["likely", all - certain]], full));
}

function originRows(origins, more = 0) {
  const most = Math.max(...origins.map((origin) => origin.matches));
  const rows = origins.map(({ name, matches, certain_matches: certain, items, documents }) => {
    const detail = `${counted(matches, "match", "matches")}, ${counted(items, "item")}`;
    const row = barRow(name || "no stage", detail, certain, matches, most);
    row.title = `In ${counted(documents, "document")}`;
    return row;
  });
  const rest = more && html("p", "quiet", `Left out: ${number(more)} with no more than these.`);
  return html("div", "rows", rows, rest);
}

function groupRows({ groups, more }) {
  const full = roundUp(Math.max(...groups.map((group) => group.seen / group.items)));
  const rows = groups.map(({ value, items, seen, seen_certain: certain }) => {
    const detail = `${percent(seen / items)}, ${number(seen)} of ${number(items)}`;
    return barRow(value || "none", detail, certain / items, seen / items, full);
  });
  const rest = more && html("p", "quiet", `Left out: ${counted(more, "value")} seen no more often.`);
  return html("div", "rows", rows, rest);
}

function fileFigure({ by_folder: folders, by_file: files }) {
  const view = (name, { shown, more }) => [name, () => originRows(shown, more)];
  const views = [view("file", files)];
  if (folders.shown.length > 1) views.unshift(view("folder", folders));
  const foot = legend(CERTAINTIES);
  if (views.length === 1) return figure("Matches by file", null, views[0][1](), foot);
  return switchable("Matches by", "Folder or file", views, foot);
}

function judgedFigure(judged) {
  const rest = judged.without_cosine ? ` ${number(judged.without_cosine)} more have no cosine.` : "";
  const words = `${counted(sum(judged.pairs), "pair")} decided by the judge or a review.${rest}`;
  return figure("Duplicates by cosine", null, judgedChart(judged), html("p", "quiet", words));
}

function showPlots() {
  const benchmark = data.benchmarks[byId("plotted").selectedIndex];
  const { by_stage: stages, by_field: fields, scores, judged } = benchmark;
  const views = fields.map((each) => [each.field, () => groupRows(each)]);
  const uncounted = sum(scores.not_counted) ? [["uncounted", "not counted"]] : [];
  const figures = [
    stages.length && figure("Matches by stage", null, originRows(stages), legend(CERTAINTIES)),
    fileFigure(benchmark),
    views.length && switchable("Items seen by", "Item field", views, legend(CERTAINTIES)),
    figure("Pairs by score", null, scoreChart(scores),
      legend([...CERTAINTIES, ...uncounted])),
    figure("Items seen by threshold", null, thresholdChart(benchmark),
      legend([["certain", "certain"], ["likely", "certain and likely"]])),
    sum(judged.pairs) && judgedFigure(judged),
  ];
  byId("plots").replaceChildren(...figures.filter(Boolean));
}

function startPlots() {
  const menu = byId("plotted");
  const shares = data.benchmarks.map((each) => each.seen.share);
  menu.append(...data.benchmarks.map((each) => new Option(each.name)));
  menu.selectedIndex = shares.indexOf(Math.max(...shares));
  menu.hidden = shares.length === 1;
  menu.onchange = showPlots;
  showPlots();
}
