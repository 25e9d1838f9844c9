"""The vault's five jobs."""

import getpass
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from unseen.common.arguments import as_tuple
from unseen.common.messages import UnseenError, reading, some_of
from unseen.corpus.storage.encoding import without_surrogates
from unseen.corpus.storage.staging import whole_file, whole_folder
from unseen.guard.vault import manifest as files
from unseen.guard.vault import sealing
from unseen.guard.vault.answers import (
    Answer,
    is_fraction,
    misses_the_classes,
    predictions_in,
    read_table,
    replies_in,
)
from unseen.guard.vault.creating import KEY_CHECK, read_holdout, write_vault
from unseen.guard.vault.ladder import Ladder
from unseen.guard.vault.ledger import BrokenLedgerError, Entry, Ledger, open_ledger
from unseen.guard.vault.manifest import digest, read_manifest
from unseen.guard.vault.metrics import METRICS, math_library, metric_name
from unseen.guard.vault.sealing import Seal
from unseen.items.final_answers import choice_in
from unseen.reporting import vault_card
from unseen.results.vault import SubmitterStatus, VaultCheck, VaultScore, VaultStatus

_NEARLY_SPENT = 0.8
_MAX_NOTE = 1000  # characters of `who` and `tuning`
_RESTORE = "`unseen vault verify`, and a copy from before the change"


class Vault:
    """A holdout whose labels are encrypted. The key is `key`, else in `key_file`, else in the
    environment's UNSEEN_VAULT_KEY; only `status` needs none."""

    def __init__(
        self, folder: str | Path, *, key: str | None = None, key_file: str | Path | None = None
    ) -> None:
        self.folder = Path(folder).expanduser()
        self._manifest, self._origin = read_manifest(self.folder)
        self._metric = METRICS[metric_name(self._manifest.metric)]
        thinning = self._metric.thinning * self._manifest.rarity
        self._ladder = Ladder(replace(self._metric, thinning=thinning), self._manifest.items)
        self._key = sealing.find_key(key, key_file)
        self.notes: list[str] = []  # from `create`

    @classmethod
    def create(
        cls,
        data: Any,
        out: str | Path,
        *,
        id_field: str,
        label_field: str,
        metric: str,
        budget: int,
        drop_fields: str | Sequence[str] = (),
        keep_fields: str | Sequence[str] = (),
        submitters: str | Sequence[str] = (),
        key: str | None = None,
        key_file: str | Path | None = None,
    ) -> "Vault":
        """All fields but the label and `drop_fields` are published. One that gives the labels away
        is refused, unless it is in `keep_fields`. A `key_file` that does not exist is made, with a
        random key. If there are `submitters`, only they may ask, and each has a ladder and a share
        of the budget."""
        out, metric = Path(out).expanduser(), metric_name(metric)
        if not isinstance(budget, int) or not 0 < budget < 2**63:
            raise UnseenError(f"--budget must be a whole number from 1, not {budget}")
        names = [_note(each.strip()) for each in as_tuple(submitters)]
        if not all(names) or len(set(names)) < len(names):
            raise UnseenError("each --submitter needs a name of their own")
        if len(names) > budget:
            raise UnseenError(
                f"--budget {budget} leaves nothing for some of {len(names)} submitters"
            )
        if metric == "math":
            math_library()  # so that a vault is not made where it cannot be used
        file = Path(key_file).expanduser() if key_file and key is None else None
        if file and file.resolve().is_relative_to(out.resolve()):
            raise UnseenError(f"the key file {file} is inside the vault", fix="a place outside it")
        drop, keep = as_tuple(drop_fields), as_tuple(keep_fields)
        holdout = read_holdout(data, id_field, label_field, drop, metric, keep)
        with whole_folder(out) as folder:
            if file and not file.exists():
                sealing.write_new_key(file)
            if not (found := sealing.find_key(key, file)):
                raise sealing.no_key()
            sealing.refuse_guessable(found)
            write_vault(folder, holdout, metric, budget, names, found, _who(None))
        vault = cls(out, key=key, key_file=file)
        vault.notes = holdout.notes
        return vault

    def score(
        self, predictions: Any, *, who: str | None = None, tuning: str | None = None
    ) -> VaultScore:
        """Spends one query. `predictions` is a table of ids and predictions, a dict by id, or the
        logs of a harness. Predictions that `who` has had scored before cost nothing."""
        manifest, seal = self._manifest, self._seal()
        who, tuning = _who(who), _note(tuning or "not stated")
        if manifest.submitters and who not in manifest.submitters:
            fix = f"--who NAME, with one of: {', '.join(manifest.submitters)}"
            raise UnseenError(f"{who!r} is not a submitter of the vault {self.folder}", fix=fix)
        sealed = orjson.loads(self._labels(seal))
        labels, neutral = list(sealed["labels"].values()), sealed.get("ids", {})
        ids = (neutral or sealed["labels"]).keys()
        guesses, notes = self._predictions(predictions, ids, neutral.values())
        submission, share = digest(orjson.dumps(guesses)), manifest.share(who)
        with self._ledger(seal, write=True) as ledger:
            if ledger.is_retired:
                raise UnseenError(f"the vault {self.folder} is retired, and gives no more scores")
            queries = ledger.queries(who if manifest.submitters else None)
            earlier = [each.submission for each in queries if manifest.has_free_repeats]
            if not (is_repeat := submission in earlier):
                if len(queries) >= share:
                    whose = f"{who}'s share" if manifest.submitters else "the vault's budget"
                    cause = f"{whose} of {share:,} queries is spent"
                    raise UnseenError(cause, fix="a new vault, of fresh items")
                self._refuse_unscorable(labels, guesses)
                exact = float(self._metric.score(labels, guesses))
                best = queries[-1].score if queries else None
                score, improved = self._ladder.release(exact, best, len(queries) + 1)
                ledger.append(seal, "score", who, tuning, submission, score, int(improved))
                queries.append(ledger.entries[-1])
        number = earlier.index(submission) + 1 if is_repeat else len(queries)
        answer = queries[number - 1]
        holder = [each for each in queries[:number] if each.improved][-1]
        if holder.who != who:
            notes.append(
                f"this score is {holder.who}'s: a vault with no --submitter has one ladder"
            )
        return VaultScore(
            metric=manifest.metric,
            score=answer.score or 0.0,
            interval=self._ladder.interval(answer.score or 0.0),
            improved=bool(answer.improved) and not is_repeat,
            query=number,
            budget_left=share - len(queries),
            head=ledger.head,
            unanswered=guesses.count(""),
            repeated=is_repeat,
            notes=notes,
        )

    def _predictions(
        self, source: Any, ids: Collection[str], sealed_ids: Collection[str]
    ) -> tuple[list[Answer], list[str]]:
        """With notes on how they were read."""
        manifest = self._manifest
        fields, questions = (manifest.id_field, manifest.label_field), self.folder / files.QUESTIONS
        cells = replies_in(source, questions, manifest.id_field, manifest.metric == "choice")
        cells = cells or read_table(source, *fields)
        guesses = predictions_in(cells, *fields, ids, self._metric, sealed_ids)
        if manifest.takes_whole_numbers and sum(map(is_fraction, guesses)) > len(guesses) / 2:
            cause = f"{manifest.metric} needs classes, and most of these predictions are fractions"
            raise UnseenError(cause, fix="the class itself, where these are probabilities")
        if manifest.metric == "choice" and (
            vague := sum(not choice_in(str(g)) for g in guesses if g)
        ):
            cells.notes.append(f"{vague:,} predictions settle on no one letter, and count as wrong")
        return guesses, cells.notes

    def _refuse_unscorable(self, labels: list[Any], guesses: list[Answer]) -> None:
        """A slip of spelling must not cost a query. The message names no label."""
        metric = self._manifest.metric
        if self._metric.takes_text and not any(guesses):
            raise UnseenError("every prediction is null or empty, so no query was spent")
        if metric == "choice":
            # Only whether the labels are numbers counts, and never which letters they have.
            fits = str.isalnum if any(each[0].isdecimal() for each in labels) else str.isalpha
            is_off = not any(fits(choice_in(str(each)) or "") for each in guesses)
        else:
            is_off = metric in ("accuracy", "macro_f1") and misses_the_classes(labels, guesses)
        if is_off:
            raise UnseenError(
                "these predictions are not spelt as the vault's classes, so no query was spent",
                f"predictions: {some_of(repr(str(each)[:40]) for each in dict.fromkeys(guesses))}",
                fix=f"the classes as {self._manifest.label_field} spells them, in the same case",
            )

    def status(self, *, card: bool | str | Path = True) -> VaultStatus:
        """Also writes the benchmark card: to card.md in the vault, or to the file `card`."""
        manifest, ladder = self._manifest, self._ladder
        with self._ledger(self._seal() if self._key else None) as ledger:
            queries = ledger.queries()
        # Submitters can pool what they are told, so their looks count together.
        rises = sorted(
            (each for each in queries if each.improved), key=lambda each: each.score or 0
        )
        top = rises[0 if self._metric.is_error else -1] if rises else None
        best, used = top.score if top else None, len(queries)
        looks = len(ledger.queries(top.who)) if top and manifest.submitters else used
        submitters = {}
        for name in manifest.submitters:
            own = ledger.queries(name)
            submitters[name] = SubmitterStatus(
                manifest.share(name), len(own), own[-1].score if own else None
            )
        status = VaultStatus(
            folder=str(self.folder),
            created=manifest.created,
            items=manifest.items,
            metric=manifest.metric,
            budget=manifest.budget,
            used=used,
            budget_left=0 if ledger.is_retired else manifest.budget - used,
            score=best,
            interval=None if best is None else ladder.interval(best),
            step=None if best is None else float(f"{ladder.step(best, looks + 1):.3g}"),
            optimism=ladder.optimism(best or 0, used, len(rises)),
            refresh=[],
            retired=ledger.is_retired,
            tuned=dict(Counter(each.tuning for each in queries).most_common()),
            askers=dict(Counter(each.who for each in queries).most_common()),
            canary=manifest.canary,
            commitment=manifest.commitment,
            head=ledger.head,
            questions=str(self.folder / files.QUESTIONS),
            submitters=submitters,
        )
        status = replace(status, refresh=list(self._reasons_to_refresh(status)))
        if card is False:
            return status
        path = self.folder / files.CARD if card is True else Path(card).expanduser()
        with whole_file(path, "a benchmark card", vault_card.is_card) as draft:
            draft.write_text(vault_card.to_card(status), "utf-8")
        return replace(status, card=str(path))

    def verify(self, *, head: str | None = None) -> VaultCheck:
        """`head` is a hash that an earlier query gave. It shows if an older copy was put back."""
        seal, problems, entries = self._seal(), list[str | None](), list[Entry]()
        try:
            self._labels(seal)
        except UnseenError as error:
            problems.append(str(error).partition("\n")[0])
        if digest(self._read(files.QUESTIONS)) != self._manifest.questions_hash:
            problems.append(f"{files.QUESTIONS} is missing or has been changed")
        try:
            with open_ledger(self.folder / files.LEDGER, self._origin) as ledger:
                problems.append(ledger.problem(seal))
                entries = ledger.entries
        except BrokenLedgerError as error:
            problems.append(str(error))
        if head is not None and head.strip() not in {each.hash for each in entries}:
            problems.append(f"no entry has the hash {head}: the ledger has been rolled back")
        found, last = list(filter(None, problems)), str(entries[-1].hash) if entries else None
        return VaultCheck(not found, found, len(entries), last)

    def retire(self, *, reason: str | None = None, reveal: str | Path | None = None) -> VaultStatus:
        """Ends all scoring. `reveal` is a new file for the labels, whose hash is the commitment."""
        seal = self._seal()
        labels = self._labels(seal)
        if reveal is None:
            self._retire(seal, reason)
        else:
            with whole_file(Path(reveal).expanduser(), "empty", lambda path: False) as draft:
                draft.touch()  # so that a place that cannot be written retires nothing
                self._retire(seal, reason)
                draft.write_bytes(labels)
        return self.status()

    def _retire(self, seal: Seal, reason: str | None) -> None:
        with self._ledger(seal, write=True) as ledger:
            if not ledger.is_retired:
                ledger.append(seal, "retire", _who(None), _note(reason or ""))

    def _seal(self) -> Seal:
        if self._key is None:
            raise sealing.no_key()
        seal = sealing.seal_of(self._key, self._manifest.salt)
        if seal.sign(KEY_CHECK) != self._manifest.key_check:
            cause = f"wrong key for the vault {self.folder}"
            raise UnseenError(cause, fix=f"its own key, in --key-file or {sealing.VARIABLE}")
        return seal

    def _read(self, name: str) -> bytes:
        with reading(self.folder / name), suppress(FileNotFoundError):
            return (self.folder / name).read_bytes()
        return b""

    def _labels(self, seal: Seal) -> bytes:
        labels = seal.open(self._read(files.LABELS), self._origin)
        if labels is None or digest(labels) != self._manifest.commitment:
            cause = f"{files.LABELS} or {files.MANIFEST} is missing or has been changed"
            raise BrokenLedgerError(cause, fix=_RESTORE)
        return labels

    @contextmanager
    def _ledger(self, seal: Seal | None, write: bool = False) -> Iterator[Ledger]:
        with open_ledger(self.folder / files.LEDGER, self._origin, write) as ledger:
            if problem := ledger.problem(seal):
                raise BrokenLedgerError(problem, fix=_RESTORE)
            yield ledger

    def _reasons_to_refresh(self, status: VaultStatus) -> Iterator[str]:
        if status.retired:
            yield "it is retired"
        if status.used >= _NEARLY_SPENT * status.budget:
            yield f"{status.used / status.budget:.0%} of the budget is spent"
        if status.interval and status.optimism > status.interval[1] - status.interval[0]:
            yield "the looks can have bought more than the interval is wide"
        if not self._metric.is_error and (status.score or 0) + (status.step or 0) >= 1:
            yield "the best score is too near the top for a better one to show"


def _note(text: str) -> str:
    if len(text) > _MAX_NOTE:
        cause = f"a note for the ledger may have {_MAX_NOTE:,} characters, not {len(text):,}"
        raise UnseenError(cause)
    return without_surrogates(text)


def _who(given: str | None) -> str:
    try:
        return _note(given or getpass.getuser())
    except (OSError, KeyError):  # a container's user may have no name
        return "unknown"
