"""The report of a boundary's filter: one page, with no script."""

from html import escape

from unseen.reporting.page import static_page
from unseen.results.boundary import FilterResult, Sample, Step

_MEANINGS = {
    "input": "Empty, not English, or unreadable",
    "phrases": "Has a phrase that was carved out",
    "vocabulary": "Too many words that are learned late, or unknown",
    "notation": "Symbols from a later grade",
    "frequency": "Words and ideas that are typical beyond the boundary",
    "classifier": "The linear model is sure that it is beyond",
    "transformer": "The linear model was unsure, and the transformer put it beyond",
    "budget": "Within the boundary, and over the token budget",
}
_KEPT = (
    '<section><div class="heading"><h2>Some that were kept</h2></div>'
    '<div class="card">{}</div></section>'
)


def funnel_page(result: FilterResult) -> bytes:
    total = max(result.documents, 1)
    notes = [*result.notes, *(f"Skipped: {place}" for place in result.skipped)]
    if more := result.skipped_count - len(result.skipped):
        notes.append(f"Skipped: {more:,} more places")
    kept = "".join(map(_sample, result.kept_examples))
    settings = (f"{flag} {value}" for flag, value in result.settings.items() if value)
    body = f"""<section><p class="share">{result.kept / total:.1%} kept</p>
<p>{result.kept:,} of {result.documents:,} documents, with {result.kept_tokens:,} tokens.</p>
</section>
<section>{"".join(f'<p class="callout">{escape(note)}</p>' for note in notes)}
<div class="heading"><h2>The funnel</h2><span class="legend"><span class="key certain">passed</span>
<span class="key exact">dropped</span></span></div>
<div class="card">{"".join(_step(step, total) for step in result.funnel)}</div></section>
{_KEPT.format(kept) if kept else ""}
<footer class="quiet"><p>{escape("; ".join(settings))}</p><p>{escape(result.notice)}</p></footer>
"""
    return static_page("unseen-boundary", f"Boundary: {result.boundary}", body, "funnel.css")


def _step(step: Step, total: int) -> str:
    shares = (("certain", step.seen - step.dropped), ("exact", step.dropped))
    bar = "".join(
        f'<span class="{c}" style="width:{n / total:.2%}"></span>' for c, n in shares if n
    )
    examples = "".join(map(_sample, step.examples))
    count = f"{step.dropped:,} of {step.seen:,} dropped" if step.seen else "None got this far"
    return (
        f'<div class="benchmark"><div><h3>{escape(step.stage)}</h3>'
        f'<p class="quiet">{_MEANINGS[step.stage]}</p></div><div><div class="bar">{bar}</div>'
        f"<p>{count}</p>"
        + (f"<details><summary>Examples</summary>{examples}</details>" if examples else "")
        + "</div></div>"
    )


def _sample(sample: Sample) -> str:
    reason = f"<p><mark>{escape(sample.reason)}</mark></p>" if sample.reason else ""
    return (
        f'<div class="reason"><p class="quiet">{escape(sample.file)}, row {sample.row:,}</p>'
        f'{reason}<p class="text">{escape(sample.text)}</p></div>'
    )
