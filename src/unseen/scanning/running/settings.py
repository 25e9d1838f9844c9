"""What a scan is told. `ScanSettings` declares each setting's type, default, flag and help.

The command's flags, the keywords of `scan` and the keys of unseen.toml are made from it.
"""

# ruff: noqa: RUF009  (`flag` is `dataclasses.field`)

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args

from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.storage.shard import printable
from unseen.engine.control import Engine, Workers
from unseen.inference.endpoint import public_url
from unseen.inference.runtime import Device
from unseen.items.layout import ItemFields
from unseen.scanning.matching import Depth

_NOT_FURTHER = "depth workers text_fields doc_id_field item_fields engine ray_address".split()


def flag(default: Any, metavar: str | None, help: str, name: str | None = None) -> Any:
    """`name` is the flag's, where that is not the setting's own."""
    return field(default=default, metadata={"metavar": metavar, "help": help, "name": name})


@dataclass(frozen=True)
class ScanSettings:
    against: tuple[str | Path, ...]
    depth: Depth = flag(
        "semantic", None, "lexical needs no model; deep also embeds every window, and is slow."
    )
    workers: int | None = flag(None, "N", "Cores to use; by default all.")
    engine: Engine = flag("local", None, "local is this machine; ray is a cluster.")
    ray_address: str | None = flag(None, "ADDRESS", "A running Ray cluster: auto, or HOST:PORT.")
    text_fields: tuple[str, ...] = flag(
        (), "NAME", "A field of the corpus to read. Dotted; repeatable.", "text_field"
    )
    doc_id_field: str | None = flag(None, "NAME", "The corpus's id field.")
    source_field: str | None = flag(None, "NAME", "The field that names each document's source.")
    tokenizer: str | None = flag(
        None, "NAME", "Decodes rows of input_ids: a model, folder or file."
    )
    item_fields: ItemFields = field(default_factory=ItemFields)
    roles: tuple[str, ...] = flag((), "ROLES", "Of chats, read only these turns: user,assistant.")
    sample: float | None = flag(None, "SHARE", "Scan this share of the documents.")
    seed: int = flag(0, "N", "For all that is drawn at random.")
    ignore: tuple[str | Path, ...] = flag((), "FILE", "Texts that never count.")
    forms: tuple[str | Path, ...] = flag((), "FILE", "Duplicates of the items to look for too.")
    ngram: int | None = flag(None, "N", "Also report the plain N-gram rule.")
    canaries: tuple[str, ...] = flag(
        (), "TEXT", "A string to look for, beside BIG-bench's; repeatable.", "canary"
    )
    decoys: bool | str | Path = True  # whether to estimate false matches, or the items to do it by
    max_false_share: float | None = flag(
        None, "SHARE", "Set the threshold for this share of false likely matches."
    )
    self_test: bool = flag(False, None, "Measure recall on duplicates planted in memory.")
    probes: tuple[str | Path, ...] = flag((), "FILE", "The duplicates to plant.")
    embedder: str | None = flag(None, "NAME", "For --depth deep: a model, local or served.")
    embedder_url: str | None = flag(None, "URL", "An OpenAI-compatible server of the embedder.")
    top_k: int | None = flag(None, "K", "For --depth deep: keep each item's K nearest windows.")
    judge: str | None = flag(None, "URL", "An OpenAI-compatible server, to decide uncertain pairs.")
    judge_model: str | None = flag(None, "NAME", "The judge's model.")
    # A large corpus has no end of uncertain pairs, and a call may cost money.
    judge_budget: int = flag(1000, "N", "The most calls to the judge.")
    judge_all: bool = flag(False, None, "Judge the windows of --top-k too.")
    device: Device = flag(
        "auto", None, "Where the encoders run; auto takes a GPU for --depth deep."
    )
    lines: bool = flag(False, None, "Take each line of a plain text for a document.")

    @classmethod
    def of(cls, against: Paths, options: Mapping[str, Any]) -> "ScanSettings":
        if unknown := options.keys() - cls.__dataclass_fields__.keys():
            raise TypeError(f"scan() got an unexpected keyword argument {min(unknown)!r}")
        given: dict = {name: value for name, value in options.items() if value is not None}
        given |= {f.name: as_tuple(given.get(f.name)) for f in fields(cls) if f.default == ()}
        roles = (role.strip() for each in given["roles"] for role in each.split(","))
        given["roles"] = tuple(filter(None, roles))
        if "tokenizer" in given:
            given["tokenizer"] = str(given["tokenizer"])
        return cls(as_tuple(against), **given)

    def __post_init__(self) -> None:
        for name, known in (("depth", get_args(Depth)), ("device", get_args(Device))):
            if (value := getattr(self, name)) not in known:
                raise UnseenError(f"unknown {name} {value!r}", fix=" or ".join(known))
        Workers(self.workers, self.engine)
        for name, least in (("ngram", 1), ("top_k", 1), ("judge_budget", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise UnseenError(f"{flag_of(name)} must be at least {least}, not {value}")
        for name in ("sample", "max_false_share"):
            if (value := getattr(self, name)) is not None and not 0 < value <= 1:
                raise UnseenError(f"{flag_of(name)} must be over 0 and at most 1, not {value}")
        if not all(canary.strip() for canary in self.canaries):
            raise UnseenError("a canary is empty")
        for name, is_met, needed in (
            ("judge", self.judge_model, "--judge-model NAME"),
            ("judge_model", self.judge, "--judge URL"),
            ("judge_all", self.judge and self.top_k, "--judge URL and --top-k K"),
            ("top_k", self.depth == "deep", "--depth deep"),
            ("embedder", self.depth == "deep", "--depth deep"),
            ("embedder_url", self.embedder, "--embedder NAME"),
            ("probes", self.self_test, "--self-test"),
            ("max_false_share", self.decoys, "decoys"),
        ):
            if getattr(self, name) not in (None, False, ()) and not is_met:
                raise UnseenError(f"{flag_of(name)} needs {needed}")

    def open_fields(self) -> CorpusFields:
        """Loads the tokenizer, if there is one."""
        from unseen.corpus.fields.token_ids import Decoder  # --help reads this module

        decoder = Decoder(self.tokenizer) if self.tokenizer else None
        named = self.text_fields, self.doc_id_field
        return CorpusFields(*named, True, self.lines, self.source_field, decoder)

    @property
    def cores(self) -> int:
        return self.where.cores

    @property
    def where(self) -> Workers:
        return Workers(self.workers, self.engine, self.ray_address)

    def further_options(self) -> dict[str, object]:
        """Those that were given and have no field of their own in the summary."""
        usual, options = vars(ScanSettings(self.against)), dict[str, object]()
        for name, value in vars(self).items():
            if value == usual[name] or name in _NOT_FURTHER:
                continue
            if name in ("judge", "embedder_url"):
                value = public_url(value)
            elif isinstance(value, tuple):
                value = [printable(each) for each in value]
            options[name] = printable(value) if isinstance(value, str | Path) else value
        return options | {f"{role}_field": v for role, v in vars(self.item_fields).items() if v}


def flag_of(name: str) -> str:
    own = ScanSettings.__dataclass_fields__[name].metadata.get("name")
    return "--" + (own or name).replace("_", "-")
