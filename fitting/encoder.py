"""Tune all-MiniLM-L6-v2 to tell a rewording from another problem on the same topic.

Run `python -m fitting.encoder`. It takes two hours on two cores, and goes on from where it stopped.
It uses a GPU if PyTorch sees one. No benchmark's items are used.
"""

import hashlib
import random
import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer
from torch.nn import functional as f
from torch.nn.utils.rnn import pad_sequence

from fitting import edits
from fitting.corpus_of_pairs import Problem, is_english, problems
from fitting.sources import PACKAGE_DATA, WORK
from fitting.word_vectors import Ranges
from perf.exposure.training import prefer_onednn
from unseen.inference.bi_encoders import EXITS, Safetensors, slices_of
from unseen.inference.downloads import PinnedModel, model_folder
from unseen.inference.transformer import forward, from_bert, quantised

BASE = PinnedModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ("tokenizer.json", "model.safetensors"),
)
EPOCHS, TOKENS_A_BATCH, MOST_A_BATCH = 3, 2200, 64
BODY_RATE, HEAD_RATE, SCALAR_RATE = 6e-5, 5e-4, 2e-2
TEMPERATURE, EARLY_WEIGHT, TOKEN_WIDTH = 0.05, 0.7, 128
# Problems of each public set in an epoch. Those nearest to exam questions give the most.
AN_EPOCH = {
    **{"rupbench": 1500, "mqr": 1500, "spider_syn": 1500, "paraqa": 1000, "pararel": 800},
    **{"disfl_qa": 800, "conala": 1000, "nl2bash": 900, "overnight_cspider": 500, "advising": 500},
    **{"xcopa": 400, "winogrande": 500, "break_steps": 400, "meqsum": 400, "medqa_open_dev": 80},
    **{"transcoder": 300, "exercism": 60, "svamp": 400, "math_banks": 300, "condaqa": 60},
}
WRITTEN_REPEATS = 2
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Triple(NamedTuple):
    group: str
    text: str
    same: str
    near: str  # a variant or another problem; it may be empty
    is_variant: bool


def _triple(problem: Problem, others: list[Problem], rng: random.Random) -> Triple:
    same, variant, other = (
        [*filter(is_english, texts)] for texts in (problem.same, problem.variant, problem.other)
    )
    # Half of the rewordings lose their choices, so that the question alone has to do.
    cut = "\nA. " if rng.random() < 0.7 else "\0"
    text, near = problem.core, rng.choice(variant + other or [""])
    reworded = rng.choice(
        same or [edits.with_synonyms(edits.renamed(text, rng, things=False), rng)]
    )
    text, reworded, alone = (each.partition(cut)[0] for each in (text, reworded, near))
    if rng.random() < 0.15:  # or a text that keeps most words would always be another problem
        reworded = edits.lightly_edited(edits.asked_otherwise(text, rng), rng)
    if rng.random() < 0.08:
        reworded = edits.with_typos(reworded, rng)
    if rng.random() < 0.06:
        lead = rng.choice(others).core.partition(". ")
        reworded, alone = (f"{lead[0]}. {t}" if t and lead[1] else t for t in (reworded, alone))
    return Triple(problem.group, text, reworded, alone, near in variant)


def batches(for_verdict: bool, seed: int) -> list[tuple[str, list[Triple]]]:
    """Each is of one source, and of problems near each other, so its negatives are hard."""
    rng, by_source, found = random.Random(seed), defaultdict(list), []
    for each in problems(for_verdict):
        if is_english(each.text) and any(map(is_english, each.same + each.variant)):
            by_source[each.source].append(each)
    for source, own in by_source.items():
        is_written = source.startswith("written/")
        count = len(own) if is_written else AN_EPOCH.get(source.partition("/")[2], 0)
        for _ in range(WRITTEN_REPEATS if is_written and not for_verdict else count > 0):
            left = [_triple(each, own, rng) for each in rng.sample(own, min(count, len(own)))]
            words = TfidfVectorizer(sublinear_tf=True).fit_transform(t.text for t in left)
            near, is_left = (words @ words.T).toarray(), np.ones(len(left), bool)
            size = TOKENS_A_BATCH / np.mean([len("".join(each[1:4])) / 4 + 6 for each in left])
            while is_left.sum() > 3:
                seeds = np.flatnonzero(is_left)[:6]
                order = np.argsort(-np.where(is_left, near[seeds].max(axis=0), -1))
                chosen = order[: min(is_left.sum(), MOST_A_BATCH, max(4, round(size)))]
                is_left[chosen] = False
                found.append((source, [left[n] for n in chosen]))
    return rng.sample(found, len(found))


class Model(torch.nn.Module):
    def __init__(self, sources: list[str]) -> None:
        super().__init__()
        folder = model_folder(BASE)
        self.tokenizer = Tokenizer.from_file(str(folder / BASE.files[0]))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        stored = Safetensors(folder / BASE.files[1])
        body = from_bert(stored, EXITS[-1].stop)
        # The table stays as it is, since tuning meets few of its words.
        self.register_buffer("table", torch.tensor(stored("embeddings.word_embeddings.weight")))
        self.register_buffer("positions", torch.tensor(body.pop("positions")[:128]))
        self.names, self.sources, width = [*body], sources, self.table.shape[1]
        self.body = torch.nn.ParameterList(torch.tensor(each) for each in body.values())
        self.text_heads = torch.nn.ParameterList(torch.eye(width) for _ in EXITS)
        tokens = torch.nn.init.orthogonal_(torch.empty(1 + TOKEN_WIDTH, width))
        self.token_heads = torch.nn.ParameterList(tokens.clone() for _ in EXITS)
        self.mixtures = torch.nn.Parameter(torch.tensor([[6.0, 4, 4, -2, -2]] * len(EXITS)))
        self.biases = torch.nn.Parameter(torch.full((len(EXITS), len(sources)), -9.0))

    def encode(self, texts: list[str], watch: Ranges | None = None) -> list[tuple]:
        """By exit: the texts' vectors, and their tokens' vectors and weights, as in `BiEncoder`."""
        marks = [self.tokenizer.token_to_id(mark) for mark in ("[CLS]", "[SEP]")]
        slices = [
            (owner, torch.tensor(ids, device=DEVICE))
            for owner, each in enumerate(
                self.tokenizer.encode_batch(texts, add_special_tokens=False)
            )
            for ids in slices_of(each.ids or marks[:1], *marks)
        ]
        slices.sort(key=lambda each: len(each[1]))
        weights, states = dict(zip(self.names, self.body, strict=True)), defaultdict(list)
        for part in np.array_split(
            np.arange(len(slices)), min(len(slices), 1 + 5 * (DEVICE == "cpu"))
        ):
            ids = pad_sequence([slices[n][1] for n in part], batch_first=True)
            x = self.table[ids] + self.positions[: ids.shape[1]]
            for exit, numbers in enumerate(EXITS):
                x = forward(weights, numbers, x, (ids > 0)[:, None, None], watch)
                for n, row in zip(part, x.unbind(), strict=True):
                    states[exit, slices[n][0]].append(row[: len(slices[n][1])])
        read = []
        for exit in range(len(EXITS)):
            own = [states[exit, n] for n in range(len(texts))]
            means = torch.stack([torch.cat(each).mean(dim=0) for each in own])
            inner = [torch.cat([state[1:-1] for state in each]) for each in own]
            tokens = f.linear(torch.cat(inner), self.token_heads[exit])
            parts = f.normalize(tokens[:, 1:], dim=-1), tokens[:, 0].sigmoid()
            padded = (pad_sequence(p.split([*map(len, inner)]), batch_first=True) for p in parts)
            read.append((f.normalize(means @ self.text_heads[exit], dim=-1), *padded))
        return read

    def odds(self, read: tuple, exit: int, source: str, first, second) -> torch.Tensor:
        """That two texts are the same problem, from what `similarities` gives the verdict."""
        vectors, tokens, weights = read
        cosines = tokens[first] @ tokens[second].transpose(1, 2)
        sides = [(weights[first], cosines.amax(2)), (weights[second], cosines.amax(1))]
        columns = [(vectors[first] * vectors[second]).sum(-1)]
        columns += [(weight * best).sum(1) / weight.sum(1) for weight, best in sides]
        columns += [(weight * (1 - best)).amax(1) for weight, best in sides]
        bias = self.biases[exit, self.sources.index(source)]
        return torch.stack(columns, dim=1) @ self.mixtures[exit] + bias

    def judge(self, source: str, triples: list[Triple]) -> tuple[torch.Tensor, list]:
        """The loss; and by exit the share ranked first, and the odds of rewordings and others."""
        count, has_near = len(triples), [n for n, each in enumerate(triples) if each.near]
        texts = [each.text for each in triples] + [each.same for each in triples]
        read = self.encode(texts + [triples[n].near for n in has_near])
        own = torch.arange(count, device=DEVICE)
        near = torch.tensor(has_near, dtype=torch.long, device=DEVICE)
        # A variant is a match too, so only the tokens' vectors learn to tell it from a rewording.
        akin = [[a.group == b.group and a is not b for b in triples] for a in triples]
        for a, row in zip(triples, akin, strict=True):
            row += [
                a.group == (b := triples[n]).group and (a is not b or b.is_variant)
                for n in has_near
            ]
        loss, seen = 0, []
        for exit, each in enumerate(read):
            cosines = each[0][:count] @ each[0][count:].T
            cosines = cosines.masked_fill(torch.tensor(akin, device=DEVICE), -1)
            ranking = f.cross_entropy(cosines / TEMPERATURE, own)
            ranking += f.cross_entropy(cosines[:, :count].T / TEMPERATURE, own)
            hardest = cosines.detach().scatter(1, own[:, None], -1)[:, :count].argmax(dim=1)
            first = torch.cat([own, near, own])
            second = count + torch.cat(
                [own, count + torch.arange(len(near), device=DEVICE), hardest]
            )
            odds = self.odds(each, exit, source, first, second)
            telling = f.softplus(-odds[:count]).mean() + f.softplus(odds[count:]).sum() / count
            loss += (ranking / 2 + telling) * (EARLY_WEIGHT if exit + 1 < len(read) else 1)
            ranked = (cosines.argmax(dim=1) == own).tolist()
            seen.append((ranked, odds[:count].tolist(), odds[count : count + len(near)].tolist()))
        late = read[-1][0].detach()
        return loss + 2 * (1 - (read[0][0] * late).sum(-1)).mean(), seen


@torch.no_grad()
def report(model: Model, held_out: list[tuple[str, list[Triple]]]) -> None:
    seen = defaultdict(lambda: ([], [], []))
    for source, triples in held_out:
        for exit, parts in enumerate(model.judge(source, triples)[1]):
            for column, part in zip(seen[source, exit], parts, strict=True):
                column += part
    for (source, exit), (ranked, same, near) in sorted(seen.items()):
        area = roc_auc_score([1] * len(same) + [0] * len(near), same + near) if near else np.nan
        print(f"  {source:24} exit {exit}: first {np.mean(ranked):.3f}, AUC {area:.3f}", flush=True)


@torch.no_grad()
def export(model: Model, steps: list[tuple[str, list[Triple]]]) -> None:
    ranges = Ranges()
    for _, triples in steps[:60]:
        model.encode([each.same for each in triples], ranges)
    arrays = {name: each.cpu().numpy() for name, each in zip(model.names, model.body, strict=True)}
    stored, table = quantised(arrays, ranges), model.table.cpu().numpy()
    scales = np.abs(table).max(axis=1) / 63
    pieces = "\n".join(map(model.tokenizer.id_to_token, range(len(table))))
    stored |= {"table": np.rint(table / scales[:, None]).astype(np.int8), "table_scales": scales}
    stored |= {"pieces": np.frombuffer(pieces.encode(), np.uint8)}
    stored |= {"positions": model.positions.cpu().numpy()}
    for exit in range(len(EXITS)):
        stored[f"text_head{exit}"] = model.text_heads[exit].cpu().numpy()
        stored[f"token_head{exit}"] = model.token_heads[exit].cpu().numpy()
    digest = hashlib.sha256(b"".join(array.tobytes() for array in stored.values()))
    np.savez_compressed(PACKAGE_DATA / "encoder.npz", **stored, revision=digest.hexdigest()[:12])


def main() -> None:
    torch.manual_seed(0)
    prefer_onednn()
    steps = [each for epoch in range(EPOCHS) for each in batches(False, epoch)]
    held_out = [each for each in batches(True, 0) if each[0].startswith("written/")][:50]
    model = Model(sorted({source for source, _ in steps + held_out})).to(DEVICE)
    groups = [
        [*model.body],
        [*model.text_heads, *model.token_heads],
        [model.mixtures, model.biases],
    ]
    optimiser = torch.optim.AdamW([{"params": each} for each in groups], weight_decay=0, fused=True)
    saved, done = WORK / f"encoder-{hashlib.sha256(repr(steps).encode()).hexdigest()[:12]}.pt", 0
    if saved.exists():
        weights, state, done = torch.load(saved, map_location=DEVICE)
        model.load_state_dict(weights)
        optimiser.load_state_dict(state)
    started = time.monotonic()
    for step, batch in [*enumerate(steps)][done:]:
        if step % (len(steps) // (2 * EPOCHS) + 1) == 0:
            print(f"step {step} of {len(steps)}, {time.monotonic() - started:.0f} s", flush=True)
            report(model, held_out)
        share = min((step + 1) / 60, 1 - step / len(steps))
        for group, rate in zip(
            optimiser.param_groups, (BODY_RATE, HEAD_RATE, SCALAR_RATE), strict=True
        ):
            group["lr"] = rate * share
        optimiser.zero_grad()
        model.judge(*batch)[0].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 3.0)
        optimiser.step()
        if step % 50 == 49 or step + 1 == len(steps):
            torch.save(
                (model.state_dict(), optimiser.state_dict(), step + 1), WORK / "encoder.part"
            )
            (WORK / "encoder.part").replace(saved)
    report(model, held_out)
    export(model, steps)


if __name__ == "__main__":
    main()
