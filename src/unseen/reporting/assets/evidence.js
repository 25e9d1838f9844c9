// Pairs side by side. Only one page of them is ever in the document.

const PAGE_SIZE = 25;
const PARTS = ["question", "passage", "choices", "answer"];
// Scripts without spaces are compared a character at a time.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");

const folded = (text) => text.normalize("NFKC").toLowerCase();
const wordsOf = (text) => new Set((text.match(WORD) ?? []).map(folded));
const compare = new Intl.Collator("en", { numeric: true }).compare;

const withItem = (pair) => ({ ...pair, item: data.evidence.items[pair.item] });
const [pairs, sample, nearest] =
  ["pairs", "sample", "nearest"].map((name) => data.evidence[name].map(withItem));
const MARKS = [["right", "Right"], ["variant", "Variant, not the same"], ["wrong", "Wrong"]];
const ORDERS = {
  highest: (a, b) => compare(a.problem, b.problem) || b.score - a.score,
  lowest: (a, b) => a.score - b.score,
  item: (a, b) => compare(a.item.benchmark, b.item.benchmark) || compare(a.item.id, b.item.id),
  place: (a, b) => compare(a.file, b.file) || a.row - b.row,
};
const view = { listed: [], page: 0, current: -1 };

// Shared words with only spaces between them make one mark.
function withSharedMarked(text, shared) {
  const runs = [];
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (!shared.has(folded(word))) continue;
    const last = runs.at(-1);
    if (last && /^ *$/.test(text.slice(last.end, index))) last.end = index + word.length;
    else runs.push({ start: index, end: index + word.length });
  }
  const nodes = runs.flatMap(({ start, end }, n) => [
    text.slice(runs[n - 1]?.end ?? 0, start),
    html("mark", "", text.slice(start, end)),
  ]);
  return fill(html("p", "text"), { dir: "auto" }, [nodes, text.slice(runs.at(-1)?.end ?? 0)]);
}

function sides(pair) {
  const { item, excerpt } = pair;
  const id = pair.doc_id === null ? [] : [", id ", named(pair.doc_id)];
  const left = html("div", "", html("p", "quiet", named(item.benchmark), ", item ", named(item.id)));
  const right = html("div", "",
    html("p", "quiet", named(pair.file), `, row ${pair.row}`, id, ", in ", named(pair.field)));
  if (!data.redacted) {
    // The excerpt is of the question, unless only another part was found.
    const found = pair.parts.includes("question") ? ["question"] : ["question", ...pair.parts];
    const inExcerpt = wordsOf(excerpt);
    for (const part of PARTS.filter((name) => item[name])) {
      const text = withSharedMarked(item[part], found.includes(part) ? inExcerpt : new Set());
      const folder = html("details", "", html("summary", "quiet", part), text);
      folder.open = found.includes(part);
      left.append(part === "question" ? text : folder);
    }
    right.append(withSharedMarked(excerpt, wordsOf(found.map((part) => item[part]).join(" "))));
  }
  return html("div", "sides", left, right);
}

function card(pair, position) {
  const facts = [
    pair.score > 0 && `score ${pair.score.toFixed(2)}`,
    typeof pair.cosine === "number" && `cosine ${pair.cosine.toFixed(2)}`,
    pair.answer_seen && "answer seen",
    pair.verdict && `judge: ${pair.verdict}`,
  ];
  const buttons = MARKS.map(([value, label]) => {
    const button = fill(html("button", "", label), { type: "button", value }, []);
    button.ariaPressed = markOf(pair) === value;
    button.onclick = () => mark(position, markOf(pair) === value ? null : value);
    return button;
  });
  const node = html("article", "pair card",
    html("div", "heading",
      html("div", "tags", html("strong", `key ${pair.kind}`, pair.kind),
        html("span", "", pair.problem === "same" ? "same problem" : "variant"),
        html("span", "", pair.certainty), html("span", "quiet", facts.filter(Boolean).join(" · "))),
      html("div", "marks", buttons)),
    sides(pair),
    pair.reason && html("p", "reason quiet", "Judge: ", named(pair.reason)));
  node.tabIndex = -1;
  node.addEventListener("focusin", () => (view.current = position));
  return node;
}

const cardAt = (position) => byId("pairs").children[position % PAGE_SIZE];

// Repeats of one text share a key, and so a mark.
function mark(position, value) {
  setMark(view.listed[position], value);
  [...byId("pairs").children].forEach((node, n) => {
    const now = markOf(view.listed[view.page * PAGE_SIZE + n]);
    for (const button of node.querySelectorAll(".marks button")) {
      button.ariaPressed = button.value === now;
    }
  });
}

function showPage(page) {
  const [first, pages] = [page * PAGE_SIZE, Math.ceil(view.listed.length / PAGE_SIZE)];
  const cards = view.listed.slice(first, first + PAGE_SIZE).map((pair, n) => card(pair, first + n));
  Object.assign(view, { page, current: -1 });
  byId("pairs").replaceChildren(...cards);
  byId("pager").hidden = pages < 2;
  byId("page").textContent = `Page ${number(page + 1)} of ${number(pages)}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page >= pages - 1;
}

function goTo(position) {
  if (position < 0 || position >= view.listed.length) return;
  const page = Math.floor(position / PAGE_SIZE);
  if (page !== view.page) showPage(page);
  view.current = position;
  cardAt(position).focus({ preventScroll: true });
  cardAt(position).scrollIntoView({ block: "nearest" });
}

function searchable(pair) {
  const { item, file, doc_id: id, excerpt } = pair;
  item.text ??= folded([item.benchmark, item.id, ...PARTS.map((part) => item[part])].join("\n"));
  return (pair.text ??= [item.text, folded([file, id, excerpt].join("\n"))]);
}

function applyFilters() {
  const [benchmark, source, problem, kind, certainty, marked] =
    ["benchmark", "source", "problem", "kind", "certainty", "mark"].map((id) => byId(id).value);
  const terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const levels = certainty === "counted" ? ["certain", "likely"] : [certainty];
  // These lists stand apart, and keep their own order.
  const apart = { sample, nearest }[certainty];
  view.listed = (apart ?? pairs).filter((pair) =>
    (!benchmark || pair.item.benchmark === benchmark) &&
    (!source || pair.source === source) &&
    (!problem || pair.problem === problem) &&
    (!kind || pair.kind === kind) &&
    (apart || !certainty || levels.includes(pair.certainty)) &&
    (!marked || (markOf(pair) ?? "none") === marked) &&
    terms.every((term) => searchable(pair).some((text) => text.includes(term))),
  );
  if (!apart) view.listed.sort(ORDERS[byId("sort").value]);
  byId("sort").disabled = Boolean(apart);
  const { length } = apart ?? pairs;
  byId("count").textContent = length
    ? `${number(view.listed.length)} of ${counted(length, "pair")}`
    : "No pairs to show.";
  showPage(0);
}

// `chosen` is values of filters, by id. The others start afresh.
function openEvidence(chosen) {
  for (const filter of byId("filters").children) {
    filter.value = chosen[filter.id] ?? filter.options?.[0].value ?? "";
  }
  applyFilters();
  byId("evidence").scrollIntoView();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const first = view.page * PAGE_SIZE;
  const move = (by) => goTo(view.current < 0 ? first : view.current + by);
  const decide = (value) => {
    // The sample and the study's pairs are opened to be marked, from the first on.
    if (view.current < 0 && ["sample", "nearest"].includes(byId("certainty").value)) goTo(first);
    if (view.current < 0) return;
    mark(view.current, value);
    if (value) move(1);
  };
  const leave = () => {
    event.target.blur();
    goTo(first);
  };
  const actions = event.target.matches("input, select") ? { Escape: leave } : {
    j: () => move(1),
    k: () => move(-1),
    r: () => decide("right"),
    v: () => decide("variant"),
    w: () => decide("wrong"),
    u: () => decide(null),
    "/": () => byId("search").focus(),
  };
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
}

function showLeftOut() {
  const { counted: seen, uncounted } = data.evidence;
  const parts = [[seen, "matches"], [uncounted, "pairs that are not counted"]]
    .filter(([{ shown, of }]) => shown < of)
    .map(([{ shown, of }, name]) => `${number(of - shown)} of ${number(of)} ${name}`);
  byId("left-out").hidden = !parts.length;
  byId("left-out").textContent = `Left out of this list and its search: ${parts.join(", and ")}. ` +
    "Each item's strongest pair was kept first. The figures above cover every pair.";
}

function startEvidence() {
  const kinds = data.kinds.filter((kind) => pairs.some((pair) => pair.kind === kind));
  byId("benchmark").append(...data.benchmarks.map(({ name }) => new Option(name, name)));
  byId("benchmark").hidden = data.benchmarks.length === 1;
  byId("source").append(...data.sources.map(({ name }) => new Option(name, name)));
  byId("source").hidden = data.sources.length === 1;
  byId("kind").append(...kinds.map((kind) => new Option(kind, kind)));
  const lists = [[sample, "sample", "The random sample"], [nearest, "nearest", "The nearest texts"]];
  for (const [{ length }, value, label] of lists) {
    if (length) byId("certainty").append(new Option(label, value));
  }
  byId("read-nearest").onclick = () => openEvidence({ certainty: "nearest" });
  byId("offer").hidden = !sample.length;
  byId("draw").textContent = `Open the sample of ${counted(sample.length, "pair")}`;
  byId("draw").onclick = () => openEvidence({ certainty: "sample" });
  byId("filters").oninput = applyFilters;
  byId("previous").onclick = () => goTo((view.page - 1) * PAGE_SIZE);
  byId("next").onclick = () => goTo((view.page + 1) * PAGE_SIZE);
  document.addEventListener("keydown", onKey);
  showLeftOut();
  applyFilters();
}
