"""`python -m perf.plot`: recall against speed, from the results of perf.semantic and perf.speed."""

import orjson
from matplotlib import pyplot, ticker

from perf.cache import cache_folder
from perf.process import ROOT

# Each mix, with the recall that goes with it: a page hides an item, and a row is one.
PANELS = {"web": ("English web pages", "windows"), "fine-tuning": ("Fine-tuning data", "rows")}
NAMES = {
    "unseen semantic": "unseen",
    "unseen lexical": "unseen, lexical",
    "decon": "decon",
    "13-gram": "13-gram rule",
    "minilm-rows": "MiniLM, each row",
    "minilm-windows": "MiniLM, each window",
}


def main() -> None:
    speed, recall = (
        orjson.loads((cache_folder() / f"results/{name}.json").read_bytes())
        for name in ("speed", "semantic")
    )
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10})
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.1), sharey=True, layout="constrained")
    for axes, (mix, (title, unit)) in zip(panels, PANELS.items(), strict=True):
        for run in speed["streaming"]:
            if run["mix"] == mix and (tool := run["tool"]) in recall[unit]:
                point = run["megabytes"] / run["cpu_seconds"], 100 * recall[unit][tool]
                colour = "#1f5fbf" if tool.startswith("unseen") else "#555555"
                axes.plot(*point, "o", color=colour, clip_on=False)
                beside = {"xytext": (6, 2), "textcoords": "offset points"}
                axes.annotate(NAMES[tool], point, color=colour, **beside)
        axes.set(xscale="log", xlim=(0.005, 1000), ylim=(0, 100), title=title)
        axes.set_xlabel("MB a second on one core")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Rewritten items found, %")
    figure.savefig(ROOT / "docs/peers.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
