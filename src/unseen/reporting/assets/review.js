// A reader's marks, and the file that `--review` reads.

const STORE = `unseen-review-${data.review.key}`;

// From a pair's key to its row in the file. It starts from the review that the report was made
// with, so saving keeps the marks of pairs that are not on the page.
const marks = new Map(storedMarks() ?? data.review.marks.map((row) => [row.key, row]));
const markOf = (pair) => marks.get(pair.key)?.mark;

function storedMarks() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null; // a sandboxed frame has no storage
  }
}

function setMark({ key, item, file, row }, mark) {
  if (mark) marks.set(key, { benchmark: item.benchmark, item_id: item.id, file, row, mark, key });
  else marks.delete(key);
  try {
    localStorage.setItem(STORE, JSON.stringify([...marks]));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
  showMarkCount();
}

function showMarkCount() {
  const said = ["right", "variant", "wrong"].map((name) =>
    `${number([...marks.values()].filter(({ mark }) => mark === name).length)} ${name}`);
  byId("marked").textContent = marks.size
    ? `${said.join(", ")}. Apply with --review review.json`
    : "Mark pairs, then save";
  byId("save").disabled = !marks.size;
}

function saveReview() {
  const rows = [...marks.values()];
  const review = { format: data.review.format, format_version: data.review.version, marks: rows };
  const link = html("a", "");
  const text = `${JSON.stringify(review, null, 2)}\n`;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = "review.json";
  link.click();
  window.onbeforeunload = null;
}

function startReview() {
  byId("save").onclick = saveReview;
  showMarkCount();
}
