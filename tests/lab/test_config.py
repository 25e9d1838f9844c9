import json
import subprocess
import sys

import pytest

from unseen import UnseenError, lab
from unseen.lab.config.files import read_config
from unseen.lab.config.presets import SECTIONS, preset, preset_names

PRESETS = [(recipe, name) for recipe in SECTIONS for name in preset_names(recipe)]


@pytest.mark.parametrize(("recipe", "name"), PRESETS)
def test_a_preset_reads_back_as_itself_with_every_key_commented(tmp_path, recipe, name):
    lab.init(recipe, tmp_path / "a.toml", preset=name)
    assert read_config(tmp_path / "a.toml") == preset(recipe, name)
    keys = [line for line in (tmp_path / "a.toml").read_text().splitlines() if " = " in line]
    assert all("  # " in line for line in keys[2:])


@pytest.mark.parametrize(
    ("recipe", "text", "named"),
    [
        ("twins", "[pretraining]\nstpes = 3", "unknown key 'pretraining.stpes'"),
        ("twins", "[tuning]\nsteps = 3", "unknown key 'tuning'"),
        ("twins", "[pretraining]\nsteps = 0", "steps cannot be 0\n  Expected `int` >= 1"),
        ("twins", "[pretraining]\nsteps = 1.5", "pretraining.steps cannot be 1.5"),
        ("twins", "[pretraining]\nsteps = true", "pretraining.steps cannot be True"),
        ("twins", "[pretraining]\nlearning_rate = nan", "pretraining.learning_rate cannot be nan"),
        ("twins", "[pretraining]\nsize = ['1M']", "pretraining.size, one of 0.15M, "),
        ("twins", "[tests]\nskills = ['calculus']", "cannot be ['calculus']"),
        ("twins", "[tests]\ntask = 'puzzles'", "tests.task is puzzles"),
        ("twins", "[boundary]\ngrade = 6", "boundary.grade is 6"),
        ("twins", "[hardware]\nfsdp = 'yes'", "hardware.fsdp cannot be 'yes'"),
        ("twins", "seeds = []", "seeds is empty"),
        ("twins", "seeds = 3", "seeds cannot be 3"),
        ("twins", "seeds = [1, 1]", "seeds holds a value twice"),
        ("twins", "corpus = 'web'", "corpus must be a section"),
        ("twins", "format_version = 2", "format_version is 2"),
        ("twins", "[corpus", "not valid TOML"),
        ("triplets", "", "recipe is 'triplets'"),
        ("intervene", "[grpo]\nbatch_size = 9", "grpo.batch_size"),
        ("inject", "[boundary]\nrandom_arm = true", "only for twins"),
        ("inject", "[concept]\nscore_every = 7", "concept.steps"),
        ("inject", "[concept]\npath = 'a.jsonl'", "concept.questions"),
        ("contaminate", "[benchmark]\npath = 'a.jsonl'", "duplicates.path is empty"),
        ("contaminate", "[scoring]\nmethod = 'tests'", "scoring.run_tests"),
        ("contaminate", "[contaminate]\narms = ['exact']", "contaminate.arms lacks clean"),
        ("dose", "[tuning]\nsteps = 10", "dose.rates: 0.0004 of 400 examples"),
    ],
)
def test_a_bad_config_is_refused_by_key_before_anything_is_written(
    run, tmp_path, recipe, text, named
):
    (tmp_path / "a.toml").write_text(f'recipe = "{recipe}"\n{text}')
    code, out, err = run("lab", "run", tmp_path / "a.toml", "--out", tmp_path / "out")
    assert (code, out) == (2, "")
    assert named in err and "a.toml" in err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = '# café\r\nrecipe = "twins"\r\n[corpus]\r\npath = "café"\r\n'
    (tmp_path / "a.toml").write_bytes(text.encode(encoding))
    assert read_config(tmp_path / "a.toml").corpus.path == str(tmp_path / "café")


def test_init_does_not_replace_an_edited_config(run, tmp_path):
    path = tmp_path / "a.toml"
    code, out, _ = run("lab", "init", "dose", "--out", path, "--json")
    assert (code, json.loads(out)["preset"]) == (0, "small")
    path.write_text(edited := path.read_text().replace("[0, 1, 2]", "[7]"))
    with pytest.raises(UnseenError, match="exists"):
        lab.init("dose", path)
    assert path.read_text() == edited


@pytest.mark.slow
def test_without_torch_init_works_and_the_rest_names_the_extra(tmp_path):
    def unseen(*arguments):
        code = "import sys; sys.modules['torch'] = None; from unseen.cli.app import main; main()"
        command = [sys.executable, "-c", code, "lab", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert unseen("init", "twins", "--out", "a.toml").returncode == 0
    for done in (unseen("run", "a.toml", "--out", "out"), unseen("probe", "m", "--texts", "t")):
        assert done.returncode == 2
        assert "`lab` extra" in done.stderr and '"trl>=' in done.stderr
