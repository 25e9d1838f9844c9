"""Files that were made from one source, as x_flip.jpg was from x.jpg."""

import re
from collections import Counter

import numpy as np

from unseen.guard.auditing.roles import Roles
from unseen.guard.tables.columns import Column, Rows, codes_of

_EXTENSION = re.compile(r"(_[a-z]{3,4}\.rf\.\w+)?(\.[a-z][a-z0-9]{1,4}){1,2}$")  # or Roboflow's
_CHANGES = (
    r"aug(?:ment(?:ed|ation))?|[hv]?flip(?:ped|lr|ud|[hv])?|mirror(?:ed)?|rot(?:ated?|ation)?|"
    r"blur(?:red)?|crop(?:ped)?|nois[ey]|bright(?:ness)?|contrast|zoom(?:ed)?|shift(?:ed)?|"
    r"shear(?:ed)?|scaled|resized?|jitter|gr[ae]yscale|pitch|stretch|reverb|copy|orig(?:inal)?"
)
_CHANGE = re.compile(rf"(?<![a-z])(?:{_CHANGES})(?:\d{{1,3}}(?:deg)?(?!\d))?(?![a-z])")
_SETTING = re.compile(rf"{_CHANGE.pattern}(?:[\W_]+\d{{1,3}}(?=[\W_]+\w|$))?")  # as in rot_90
_MAX_FILES = 30  # from one source, unless it is in the table itself. More are a class or a site
_AGREEMENT, _MIN_SOURCES = 0.8, 3  # in label, from 0 for chance to 1
_TAGGED = 0.05  # the share of names with a word for a change, if they have no extension
_LUCK = 1e-3  # that the labels of unrelated files agree so
_LOOK = 2000


def sources_in(column: Column, roles: Roles) -> Rows | None:
    """For each distinct name, a number for its source."""
    if column.levels is None:
        return None
    some = [each.lower() for each in column.levels[:: column.distinct // _LOOK + 1].to_pylist()]
    are_files = np.mean([bool(_EXTENSION.search(each)) and "@" not in each for each in some]) > 0.9
    is_tagged = np.mean([" " not in each and bool(_CHANGE.search(each)) for each in some]) > _TAGGED
    if not (are_files or is_tagged):
        return None
    labels = _labels(column, roles.target)
    paths = [each.lower().replace("\\", "/").rpartition("/") for each in column.levels.to_pylist()]
    names = [_EXTENSION.sub("", name) if are_files else name for _, _, name in paths]
    scopes = _scopes([folder for folder, _, _ in paths], names, labels)
    whole = [(scope, *_words(name)) for scope, name in zip(scopes, names, strict=True)]
    bare = [(scope, *_bare(name)) for scope, name in zip(scopes, names, strict=True)]
    choices = [(bare, True)]
    if are_files:  # which may have tags of any spelling, after the source's name or before it
        choices.insert(0, (_stems(bare), False))
        turned = _stems([(scope, *words[::-1]) for scope, *words in bare], most=0)
        choices.append(([(scope, *words[::-1]) for scope, *words in turned], False))
    for sources, is_known in choices:
        codes = codes_of(np.array([str(each) for each in sources]))
        if _are_sources(sources, codes, set(whole), labels, is_known):
            return codes
    return None


def _labels(column: Column, target: Column | None) -> np.ndarray:
    labels, is_filled = np.full(column.distinct, np.nan), ~np.isnan(column.values)
    if target:
        labels[column.values[is_filled].astype(int)] = target.values[is_filled]
    return labels


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def _bare(name: str) -> list[str]:
    """Without the words for changes. Their number goes too, unless it names the file."""
    words = _words(_SETTING.sub("", name))
    has_name = any(map(str.isdigit, "".join(words))) or (words and not _CHANGE.match(name))
    return words if has_name else _words(_CHANGE.sub("", name)) or [name]


def _scopes(folders: list[str], names: list[str], labels: np.ndarray) -> list[str]:
    """Numbers may start again in each class or folder. If they do not, the folder says nothing."""
    plain = [n for n, each in enumerate(folders) if not _CHANGE.search(each)]
    files = len({(folders[n], names[n]) for n in plain})
    for scopes in ([""] * len(names), list(map(str, labels))):
        if len({(scopes[n], names[n]) for n in plain}) == files:
            return scopes
    return ["/".join(_words(_CHANGE.sub("", each))) for each in folders]


def _stems(names: list[tuple[str, ...]], most: int = _MAX_FILES) -> list[tuple[str, ...]]:
    """The shortest start of each name that is itself a name, or that has a number few others do."""
    starts = [[name[:end] for end in range(2, len(name) + 1)] for name in names]
    counts, listed = Counter(start for each in starts for start in each), set(names)

    def is_stem(start: tuple[str, ...]) -> bool:
        if start in listed:
            return counts[start] <= max(_MAX_FILES, len(names) / _MIN_SOURCES)
        return counts[start] <= most and any(map(str.isdigit, start[-1]))

    return [next(filter(is_stem, own), name) for own, name in zip(starts, names, strict=True)]


def _are_sources(
    sources: list[tuple[str, ...]],
    codes: Rows,
    names: set[tuple[str, ...]],
    labels: np.ndarray,
    is_known: bool,
) -> bool:
    """Names may be alike by chance, so the originals must be there, or the labels must agree."""
    sizes = np.bincount(codes)
    shared = {sources[n] for n in np.flatnonzero(sizes[codes] > 1)}
    has_originals = len(shared & names) >= max(len(shared) / 2, 1)
    if is_known and has_originals and not names <= set(sources):
        return True
    if len(shared) < _MIN_SOURCES or (sizes.max() > _MAX_FILES and not has_originals):
        return False
    order = np.flatnonzero(~np.isnan(labels))
    order = order[np.argsort(codes[order], kind="stable")]
    if not len(agree := (np.diff(labels[order]) == 0)[np.diff(codes[order]) == 0]):
        return is_known or has_originals
    shares = np.bincount(codes_of(labels[order])) / len(order)
    chance = (shares**2).sum()
    # Sources that are as few as the classes are the classes.
    is_telling = len(sizes) >= _MIN_SOURCES * len(shares)
    is_telling = has_originals or (is_telling and chance ** len(agree) < _LUCK)
    return is_telling and agree.mean() - chance >= _AGREEMENT * (1 - chance)
