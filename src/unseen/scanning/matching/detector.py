"""All that decides what a batch holds. The corpus and the self-test go through the same one."""

from dataclasses import replace

from unseen.corpus.batch import TextBatch
from unseen.inference.bi_encoders import IN_FLOATS, MULTILINGUAL, BiEncoder
from unseen.inference.embedders import Embedder
from unseen.scanning.index.tables import Index
from unseen.scanning.matching.evidence import Findings
from unseen.scanning.matching.ignored_texts import Ignored
from unseen.scanning.matching.matcher import Depth, Matcher
from unseen.scanning.matching.nearest import NearestForms, OnCosines
from unseen.scanning.matching.selection import document_id
from unseen.scanning.matching.text import Text
from unseen.scanning.matching.top_k import TopK

# A deep search's windows count from this cosine up. Our own encoder sets texts further apart.
DEEP_COSINE, OWN_COSINE = 0.55, 0.4


class Detector:
    """Safe to share between threads."""

    def __init__(
        self,
        index: Index,
        depth: Depth,
        ignored: list[str],
        embedder: Embedder | None = None,
        workers: int = 1,
        top_k: int | None = None,
        on_gpu: bool = False,
    ) -> None:
        self.index, self._embedder = index, embedder
        self.matcher = Matcher(index, depth, on_gpu)
        if isinstance(embedder, BiEncoder):
            self.matcher.load_encoder(embedder)
        self._ignored = Ignored(ignored, index.vocabulary) if ignored else None
        self._nearest = NearestForms(index, embedder, workers) if embedder else None
        late = {MULTILINGUAL.repo: MULTILINGUAL.revision + IN_FLOATS * on_gpu}
        self._late_models = {} if depth == "lexical" else late
        self.top_k = None
        if self._nearest and top_k:
            self.top_k = TopK(index, self._nearest.forms, top_k)

    @property
    def models(self) -> dict[str, str]:
        """The multilingual model is named whether or not it has been needed, since that turns on
        benchmarks that may since have been taken away."""
        deep = {self._embedder.name: self._embedder.revision} if self._embedder else {}
        return self._late_models | self.matcher.models | deep

    def read(self, batch: TextBatch) -> Text:
        text = Text.of(batch, self.index)
        return self._ignored.cut_from_text(text) if self._ignored else text

    def find(self, text: Text, on_cosines: OnCosines | None = None) -> Findings:
        if self._nearest is None:
            return self.matcher.findings(text)
        places, cosines = self._nearest.search(text, on_cosines)
        is_near = cosines >= (OWN_COSINE if isinstance(self._embedder, BiEncoder) else DEEP_COSINE)
        return self.matcher.findings(text, (places[is_near], cosines[is_near]))

    def find_in_each(self, batches: list[TextBatch]) -> list[Findings]:
        """Small batches are matched as one, since each pass has a fixed cost."""
        found = self.find(self.read(TextBatch.joined(batches))) if len(batches) > 1 else None
        if found is None or found.passages:  # these do not say where they are from
            return [self.find(self.read(batch)) for batch in batches]
        each = [Findings() for _ in batches]
        places = [
            (n, document) for n, batch in enumerate(batches) for document in range(len(batch))
        ]
        for side in ("matches", "borderline"):
            for match in getattr(found, side):
                n, document = places[match.row]
                row, name = int(batches[n].rows[document]), document_id(batches[n], document)
                getattr(each[n], side).append(
                    replace(match, file=batches[n].file, row=row, doc_id=name)
                )
        return each
