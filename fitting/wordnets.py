"""English words for foreign ones, from CC-CEDICT and the wordnets with Princeton's senses."""

import os
import re
from collections import defaultdict
from pathlib import Path

from fitting import cedict
from fitting.lexicon import PARTS_OF_SPEECH, wordnet_lines

WIKTIONARY = (
    "cmn rus deu spa fra jpn por arb kor ita tur hin ben ind nld pol ukr ces vie fas tha swa tel "
    "bul cat dan ell fin heb hun lit lav mkd nob ron hbs slk slv swe tam urd tgl"
)
# Built by machine or for coverage, so each counts by half.
OTHERS = (
    "jpn/wn-data-jpn",
    "tha/wn-data-tha",
    "mcr/wn-data-spa",
    "por/wn-data-por",
)


def translations() -> dict[str, dict[str, float]]:
    """For each word its English ones, each with how usual the senses are that the two share."""
    members = defaultdict(list)
    for part in PARTS_OF_SPEECH:
        for fields in (line.split() for line in wordnet_lines(f"index.{part}") if line[0] != " "):
            for rank, synset in enumerate(fields[-int(fields[2]) :]):
                members[f"{synset}-{fields[1]}"].append((fields[0], 1 / (1 + rank / 2)))
    corpora = Path(os.environ["NLTK_DATA"]) / "corpora"
    files = {corpora / f"extended_omw/wikt/wn-wikt-{code}.tab": 1.0 for code in WIKTIONARY.split()}
    files |= {corpora / f"omw-1.4/{name}.tab": 0.5 for name in OTHERS}
    found: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for path, trust in files.items():
        for fields in (line.split("\t") for line in path.read_text().splitlines()[1:]):
            # Stress marks and Chinese endings are not written in running text.
            word = re.sub(r"\u0301|\+.*", "", fields[-1].lower())
            if len(fields) == 3 and fields[1].endswith("lemma") and " " not in word:
                for english, share in members[fields[0].replace("-s", "-a")]:
                    found[word][english] += trust * share
    for word, senses in cedict.senses().items():
        own = found[word]
        for english in own:  # these may be of Japanese
            own[english] /= 2
        for rank, sense in enumerate(senses):
            own[sense[-1]] += 2 / (1 + rank) / len(sense) ** 2
    return dict(found)
