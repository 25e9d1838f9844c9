"""vault.json: all that is public about a vault."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from unseen.common.messages import UnseenError
from unseen.results.records import from_json

FORMAT, FORMAT_VERSION = "unseen-vault", 2
MANIFEST, LABELS, QUESTIONS, LEDGER = "vault.json", "labels.enc", "questions.jsonl", "ledger.sqlite"
CARD = "card.md"


@dataclass(frozen=True)
class Manifest:
    format: str
    format_version: int
    created: str
    items: int
    id_field: str
    label_field: str
    metric: str
    takes_whole_numbers: bool  # as classes; public, so that a refusal can go by it
    budget: int
    canary: str
    commitment: str  # of the sealed labels, which hold a secret salt and the questions' hash
    questions_hash: str
    salt: str  # for the key
    key_check: str
    submitters: list[str] = field(default_factory=list)  # if there are none, anyone may ask
    rarity: int = 1  # how many times less the items tell than if their classes were even

    @property
    def has_free_repeats(self) -> bool:
        return self.format_version >= 2

    def share(self, who: str) -> int:
        """Of the budget. What does not divide evenly goes to those who were named first."""
        if not self.submitters:
            return self.budget
        even, over = divmod(self.budget, len(self.submitters))
        return even + (self.submitters.index(who) < over)


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def read_manifest(folder: Path) -> tuple[Manifest, str]:
    """With a hash of all its values, to which the labels and the ledger are bound."""
    path = folder / MANIFEST
    if not path.is_file():
        raise UnseenError(f"no vault in {folder}: it has no {MANIFEST}")
    try:
        value = orjson.loads(path.read_bytes())
        if not isinstance(value, dict) or value.get("format") != FORMAT:
            raise UnseenError(f"{path} does not describe a vault")
        if (version := value.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            cause = (
                f"{path} has format version {version}; this release reads up to {FORMAT_VERSION}"
            )
            raise UnseenError(cause, fix="upgrade unseen")
        return from_json(Manifest, value), digest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))
    except (ValueError, OSError) as error:
        raise UnseenError(f"cannot read {path}: {error}") from None
