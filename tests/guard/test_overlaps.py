"""Rows that overlap in part are found and kept together. The tables are made up, model-written."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import unseen
from perf.leaks import LABEL, at_random, table
from tests.guard.test_audit import found, rng
from tests.guard.test_split import parts_of

pytestmark = pytest.mark.slow


def severities(train, test, target=LABEL):
    return {each.severity for each in found(unseen.audit(train, test, target), "duplicate")}


def split(frame, folder):
    """The rows of each part, by the frame's index."""
    frame = frame.assign(row_id=rng(5).permutation(len(frame)))
    parts = parts_of(unseen.split(frame, folder / "out", target=LABEL))
    assert sum(map(len, parts.values())) == len(frame)
    parts.pop("left_out", None)
    return [frame[frame.row_id.isin(each.row_id)].drop(columns="row_id") for each in parts.values()]


def windows(width=12, stride=1, count=400, name="x{}", digits=3, seed=0):
    steps = rng(seed).normal(size=count * stride + width)
    series = (3 * np.convolve(steps, 0.8 ** np.arange(20))).round(digits)
    starts = stride * np.arange(count)
    values = sliding_window_view(series, width)[starts]
    frame = pd.DataFrame(values, starts + seed * 10**6, map(name.format, range(width)))
    return frame.assign(label=series[starts + width])


def in_one_cell(frame):
    return frame[[LABEL]].assign(signal=frame.drop(columns=LABEL).to_numpy().tolist())


WINDOWS = {
    "dense": (12, lambda: windows()),
    "short": (3, lambda: windows(3)),
    "few": (8, lambda: windows(8, count=80)),
    "halves": (64, lambda: windows(64, 32)),
    "a quarter": (20, lambda: windows(20, 15)),
    "whole numbers": (24, lambda: windows(24, 2, digits=0)),
    "crops": (30, lambda: windows(30, count=9000).sample(300, random_state=0)),
    "shuffled lags": (
        11,
        lambda: windows(11, name="lag_{}").sample(frac=1, axis=1, random_state=0),
    ),
    "words for names": (6, lambda: windows(6).set_axis([*"abcdef", LABEL], axis=1)),
    "two channels": (
        8,
        lambda: windows(8, 4, name="t{}_a").assign(
            **windows(8, 4, name="t{}_b", seed=1)
            .reset_index(drop=True)
            .set_axis(4 * np.arange(400)),
            age=rng(3).random(400),
        ),
    ),
    "a list": (16, lambda: in_one_cell(windows(16, 4))),
    "many series": (10, lambda: pd.concat(windows(10, 2, 12, seed=n) for n in range(40))),
}


@pytest.mark.parametrize("kind", WINDOWS)
def test_overlapping_windows_are_found_and_parted(tmp_path, kind):
    width, make = WINDOWS[kind]
    frame = make()
    assert "error" in severities(*at_random(frame, rng()))
    parts = split(frame, tmp_path)
    for known, new in combinations(parts, 2):
        gap = np.abs(np.subtract.outer(known.index.to_numpy(), new.index.to_numpy())).min()
        assert gap > width - 3 * (kind == "crops")  # which may share too little to be seen
    kept = sum(map(len, parts))
    assert kept >= len(frame) - 3 * width
    assert [len(each) / kept for each in parts] == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.04)


def test_a_few_shifted_copies_are_found_among_windows_that_do_not_overlap():
    frame = windows(count=6000)
    assert severities(frame[::24], pd.concat([frame[12::24], frame[2:70:24]])) == {"error"}


def test_windows_that_run_forward_or_never_overlap_are_no_error():
    frame = windows()
    assert severities(frame[:300], frame[300:]) == {"info"}
    assert not severities(frame[:300], frame[320:])
    for digits in (3, 0, -1):
        assert "error" not in severities(*at_random(windows(12, 12, digits=digits), rng()))
        series = [windows(12, 3, 20, digits=digits, seed=n) for n in range(40)]
        assert "error" not in severities(pd.concat(series[:30]), pd.concat(series[30:]))


def test_pictures_that_are_alike_when_shifted_are_no_windows():
    digits = table("digits")
    for frame in (digits, digits[[*digits.columns[24:32], LABEL]]):
        findings = unseen.audit(*at_random(frame, rng()), LABEL).findings
        assert not any("windows" in each.evidence for each in findings)


def families(make, count=100, size=4):
    """`make` gives a family's nth member."""
    labels = rng(7).choice(["oak", "elm", "ash"], count)
    rows = [(make(f, n, labels[f]), labels[f]) for f in range(count) for n in range(size)]
    return pd.DataFrame(rows, np.arange(count * size) // size, ["input", LABEL])


def check_found_and_kept_together(frame, folder):
    assert "error" in severities(*at_random(frame, rng()))
    parts = split(frame, folder)
    assert all({*a.index}.isdisjoint(b.index) for a, b in combinations(parts, 2))
    assert sum(map(len, parts)) == len(frame) and not severities(parts[0], parts[2])


def word(number):
    return "".join(rng(number).choice(list("bcdfghklmnstvw"), 7))


@pytest.mark.parametrize(
    "name",
    [
        lambda f, n, y: f"img/{f}{['', '_flip', '_rot90', '_rot_180_blur'][n]}.jpg",
        lambda f, n, y: f"{word(f)}{['', '-warp', '-elastic-v2', ' (1)'][n]}.PNG",
        lambda f, n, y: f"{['', 'aug_1_', 'aug_2_', 'flipped_'][n]}IMG_{f:04}.jpg",
        lambda f, n, y: f"{['', 'warp_', 'fog_', 'rain_'][n]}{word(f)}.jpg",
        lambda f, n, y: f"{['raw/original', 'raw/flip', 'noise', 'crop'][n]}/{f}.wav",
        lambda f, n, y: f"C:\\{['train', 'test'][n % 2]}\\{y}\\{f}_aug{n}.png",
        lambda f, n, y: f"scan_{f}_{n}.nii.gz",
        lambda f, n, y: f"leaf{f}_jpg.rf.{rng(4 * f + n).bytes(16).hex()}.jpg",
        lambda f, n, y: f"clip{f}{['', '_noise', '_pitch2', '_reverb'][n]}",
    ],
)
def test_files_from_one_source_are_found_and_kept_together(tmp_path, name):
    check_found_and_kept_together(families(name), tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        lambda f, n, y: f"img_{4 * f + n}.jpg",
        lambda f, n, y: f"{y}/{y}.{4 * f + n}.jpg",
        lambda f, n, y: f"{['train', 'test', 'more', 'extra'][n]}/{y}/{f:03}.jpg",
        lambda f, n, y: f"{['north', 'south', 'east', 'west'][n]}_{y}_{f:03}.jpg",
        lambda f, n, y: f"IMG_2024{(4 * f + n) % 37:04}_{4 * f + n:06}.jpg",
        lambda f, n, y: f"leaf_{4 * f + n}_{['flip', 'blur', 'crop', 'rot90'][n]}.jpg",
        lambda f, n, y: f"{y}_crop_{4 * f + n}.jpg",
        lambda f, n, y: f"inv-{['jul', 'aug'][n % 2]}-{4 * f + n}",
        lambda f, n, y: f"crop_{4 * f + n}.jpg",
        lambda f, n, y: f"https://example.org/a/long/way/down/{word(f % 20) * 5}/{4 * f + n}",
        lambda f, n, y: f"experiment-2024-spring-greenhouse-batch-{f % 9}-sample-{4 * f + n:06}",
        lambda f, n, y: rng(4 * f + n).bytes(32).hex(),
    ],
)
def test_names_that_only_look_alike_are_not(name):
    for target in (LABEL, None):
        assert severities(*at_random(families(name), rng()), target) <= {"info"}


def test_a_class_that_is_named_like_a_change_is_not():
    rows = [(f"{kind}/{n}.wav", kind) for kind in ("noise", "speech") for n in range(200)]
    assert not severities(*at_random(pd.DataFrame(rows, columns=["path", LABEL]), rng()))


def edited(family, member, letters, length, rate, indels=False):
    text, own = rng(family).choice(list(letters), length).tolist(), rng([family, member])
    for place in own.choice(length, round(rate * length) * (member > 0), replace=False):
        text[place] = "".join(own.choice(list(letters), own.integers(3) if indels else 1))
    return "".join(text)


@pytest.mark.parametrize(
    "options",
    [
        ("ACGT", 100, 0.01),
        ("ACGT", 5000, 0.01),
        ("ACGT", 300, 0.03, True),
        ("ACDEFGHIKLMNPQRSTVWY", 60, 0.02),
        ("0123456789abcdef", 128, 0.01),
        ("".join(map(chr, range(0x4E00, 0x5000))), 80, 0.02),
    ],
)
def test_edited_sequences_are_found_and_kept_together(tmp_path, options):
    frame = families(lambda f, n, y: edited(f, n, *options), 30, 10)
    check_found_and_kept_together(frame, tmp_path)


def test_sequences_that_share_only_a_primer_or_a_motif_are_not():
    primer = edited(999, 0, "ACGT", 90, 0)
    frame = families(
        lambda f, n, y: primer + edited(4 * f + n, 0, "ACGT", 90, 0) + edited(f, 0, "ACGT", 20, 0)
    )
    assert not severities(*at_random(frame, rng()))


def test_windows_of_one_sequence_are_found():
    genome = edited(0, 0, "ACGT", 5000, 0)
    frame = pd.DataFrame({"read": [genome[n : n + 80] for n in range(0, 4000, 10)], LABEL: 0})
    assert severities(*at_random(frame, rng())) == {"error"}


@pytest.mark.parametrize("name", ["windows", "augmented", "sequences"])
def test_the_shared_leaky_splits_fail_and_pass_once_split_again(shared_data, tmp_path, run, name):
    paths = [shared_data / f"leaky/{name}_{part}.csv" for part in ("train", "test")]
    code, printed, _ = run("audit", *paths, "--target", LABEL, "--out", tmp_path)
    assert code == 1 and "error: duplicate" in printed
    parts = split(pd.concat(map(pd.read_csv, paths)), tmp_path)
    assert not any(severities(*each) for each in combinations(parts, 2))
