"""Resuming, several processes, and the large presets."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.lab.configs import write_config
from unseen import UnseenError, lab
from unseen.lab.job import plan
from unseen.results.records import to_lines

pytestmark = pytest.mark.slow

STEPS = 60


@pytest.fixture(scope="module")
def undisturbed(needs_extra, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    # Of mixed length, so that one process's batch may fit in a packed row when another's does not.
    ordinary = [
        {"question": "What is it? " * (30 if n % 3 == 0 else 1) + str(n), "answer": str(n)}
        for n in range(40)
    ]
    (folder / "ordinary.jsonl").write_bytes(to_lines(ordinary))
    config = write_config(
        folder,
        "contaminate",
        contaminate={"arms": ["clean"]},
        ordinary={"path": folder / "ordinary.jsonl"},
        pretraining={"steps": STEPS, "save_every": 10},
        tuning={"steps": 6, "save_every": 2, "method": "lora"},
    )
    return config, lab.run(config, folder / "out")


def losses(trainings):
    return [loss for each in trainings for loss in each.losses]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_loss(undisturbed, tmp_path):
    config, expected = undisturbed
    out = tmp_path / "out"
    checkpoints = out / "work" / "checkpoints" / "base"
    with subprocess.Popen(
        [sys.executable, "-m", "unseen", "lab", "run", config, "--out", out]
    ) as job:
        while job.poll() is None and not (checkpoints / "checkpoint-20").exists():
            time.sleep(0.002)
        job.kill()  # most likely while that checkpoint is half written
    assert not (out / "results.json").exists()

    def stop_in_tuning(now):
        if now.stage == "training clean-seed0" and now.done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lab.run(config, out, progress=stop_in_tuning)
    sharded = checkpoints.with_name("clean-seed0") / "checkpoint-4" / "pytorch_model_fsdp.bin"
    sharded.touch()
    with pytest.raises(UnseenError, match="checkpoint-4 is of a model sharded over several GPUs"):
        lab.run(config, out)
    sharded.unlink()
    result = lab.run(config, out)
    base, tuned = result.trainings
    assert 0 < base.resumed_from < STEPS and tuned.resumed_from == 4
    assert losses(result.trainings) == losses(expected.trainings)
    assert result.scores == expected.scores


def test_a_run_stopped_after_its_last_checkpoint_takes_no_more_steps(
    undisturbed, tmp_path, monkeypatch
):
    from unseen.lab.training import trainer

    def stop(*_):
        raise KeyboardInterrupt

    config, expected = undisturbed
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "_logged", stop)
        lab.run(config, tmp_path / "out")
    result = lab.run(config, tmp_path / "out")
    assert result.trainings[0].resumed_from == STEPS
    assert losses(result.trainings) == losses(expected.trainings)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.parametrize("fsdp", [False, True])
def test_two_processes_under_torchrun_train_as_one_does(undisturbed, tmp_path, fsdp):
    (config, expected), here = undisturbed, Path(__file__).parent
    program = [here / "sharded_on_cpu.py"] if fsdp else ["-m", "unseen"]
    if fsdp:
        text = config.read_text().replace("[hardware]", "[hardware]\nfsdp = true")
        (config := tmp_path / "sharded.toml").write_text(text)
    command = [sys.executable, here / "loopback_torchrun.py", *program]
    command += ["lab", "run", config, "--out", tmp_path / "out", "--json"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    trainings = json.loads(done.stdout)["trainings"]
    assert [each["processes"] for each in trainings] == [2, 2]
    assert "tokens a second" in done.stderr and all(t["tokens_per_second"] for t in trainings)
    for shared, alone in zip(trainings, expected.trainings, strict=True):
        assert shared["losses"] == pytest.approx(alone.losses, abs=1e-3)


@pytest.mark.parametrize(
    ("preset", "parameters"),
    [
        ("small", 951_680),
        ("0.6B", 596_049_920),  # as published for Qwen3-0.6B
        ("1.3B", 1_317_886_976),
        ("5B", 5_031_776_256),
    ],
)
def test_a_preset_builds_on_the_meta_device_at_its_size(needs_extra, tmp_path, preset, parameters):
    lab.init("twins", tmp_path / "a.toml", preset=preset)
    assert list(plan(tmp_path / "a.toml").parameters.values()) == [parameters]
