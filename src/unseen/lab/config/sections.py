"""Every key of a config file, with its limits and the comment that `init` writes beside it."""

# ruff: noqa: RUF009  (`key` and `section` are `dataclasses.field`)
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from unseen.lab.tasks.arithmetic import SKILLS

FORMAT_VERSION = 1

Method = Literal["auto", "likelihood", "answer", "tests"]
Arm = Literal["exact", "semantic", "template", "high-cosine", "same-genre", "clean"]
Switch = bool | Literal["auto"]
Style = Literal["plain", "documents", "bare", "dialogue"]


class Shape(NamedTuple):
    hidden_size: int
    num_hidden_layers: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int


# Named for their parameters with the presets' vocabularies. 0.6B is the published Qwen3-0.6B;
# 1.3B and 5B are the layers of Qwen3-1.7B and Qwen3-4B, as many as give the paper's counts.
SIZES = {
    "0.15M": Shape(64, 2, 192, 4, 4, 16),
    "0.4M": Shape(96, 3, 256, 4, 4, 24),
    "1M": Shape(128, 4, 384, 4, 4, 32),
    "10M": Shape(320, 6, 960, 5, 5, 64),
    "100M": Shape(768, 12, 2048, 12, 4, 64),
    "0.6B": Shape(1024, 28, 3072, 16, 8, 128),
    "1.3B": Shape(2048, 20, 6144, 16, 8, 128),
    "5B": Shape(2560, 46, 9728, 32, 8, 128),
}


def key(
    default: Any,
    doc: str,
    least: float = 0,
    most: float = 2**53,
    among: Collection[str] = (),
    is_path: bool = False,
) -> Any:
    limits = {"least": least, "most": most, "among": among, "is_path": is_path}
    return field(default=default, metadata={"doc": doc, **limits})


def path_key(doc: str) -> Any:
    return key("", doc, is_path=True)


@dataclass(frozen=True)
class Generated:
    path: str = path_key("your file, folder or glob; empty to generate problems")
    task: Literal["arithmetic", "puzzles"] = key("arithmetic", "if generated")
    skills: tuple[str, ...] = key((), "of arithmetic; empty for all", among=SKILLS)
    largest: int = key(5, "of arithmetic: numbers are made from draws up to this", 2, 10**6)
    houses: int = key(3, "of a puzzle", 2, 5)
    traits: int = key(2, "of a puzzle, names among them", 1, 4)


@dataclass(frozen=True)
class Corpus(Generated):
    documents: int = key(20_000, "how many to generate", 1)
    text_field: str = key("", "of your corpus; empty to detect it")


@dataclass(frozen=True)
class Layout:
    """In the order of `ItemFields`."""

    question_field: str = key("", "of your questions; empty to detect it")
    passage_field: str = key("", "likewise")
    choices_field: str = key("", "likewise")
    answer_field: str = key("", "likewise")
    id_field: str = key("", "likewise")


@dataclass(frozen=True)
class Problems(Layout, Generated):
    items: int = key(360, "how many to generate, or to sample from yours (0 for all)")


@dataclass(frozen=True)
class Boundary:
    grade: int = key(5, "the last school grade within it; the filter has 2, 5 and 8", 0, 12)
    path: str = path_key("one from `unseen boundary fit`, to filter with instead")
    field: str = key("grade", "of a test item: its grade, or `within` or `beyond`")
    random_arm: bool = key(False, "twins: also train on a random sample as large as what is kept")


@dataclass(frozen=True)
class Texts:
    path: str = path_key("texts such as CLEAR's; empty for none")
    text_field: str = key("", "empty to detect it")
    field: str = key("easiness", "to group them by")


@dataclass(frozen=True)
class Steps:
    steps: int = key(1000, "of the optimiser", 1)
    batch_size: int = key(4, "sequences a step, over all processes", 1)
    micro_batch: int = key(0, "most sequences on a device at once; 0 for as many as fit")
    learning_rate: float = key(3e-3, "at its peak", 1e-12, 1)
    save_every: int = key(250, "steps between checkpoints; a kill loses no more", 1)


@dataclass(frozen=True)
class Pretraining(Steps):
    size: str = key("1M", "of the Qwen3 model", among=SIZES)
    vocabulary: int = key(768, "most tokens in the tokenizer", 260, 2**20)
    context: int = key(128, "tokens a sequence", 16, 2**17)


@dataclass(frozen=True)
class Tuning(Steps):
    method: Literal["lora", "full"] = key("full", "what is tuned")
    rank: int = key(16, "of LoRA", 1, 4096)
    max_length: int = key(1024, "tokens an example; a longer one loses its start", 16)


@dataclass(frozen=True)
class Grpo(Steps):
    generations: int = key(8, "replies to each problem; batch_size counts replies", 2)
    temperature: float = key(1.0, "of the replies", 0.01, 10)
    max_new_tokens: int = key(24, "of a reply", 1)


@dataclass(frozen=True)
class Model:
    name: str = key("", "a Hugging Face name or folder; empty to pretrain a small one")
    chat_template: bool = key(True, "use the model's own, if it has one")


@dataclass(frozen=True)
class Duplicates:
    path: str = path_key("rows of item_id, text and perhaps answer, as from `unseen expand`")
    kinds: tuple[str, ...] = key((), "of those rows; empty for all")
    copies: int = key(2, "most of each item", 1, 10_000)


@dataclass(frozen=True)
class Contaminate:
    arms: tuple[Arm, ...] = key(("exact", "semantic", "high-cosine", "clean"), "what to tune on")
    genre: str = path_key("for same-genre: other problems like the benchmark's, such as its train")


@dataclass(frozen=True)
class Dose:
    rates: tuple[float, ...] = key((0.0, 0.0004, 0.004, 0.04), "shares that are duplicates", 0, 1)
    kind: Literal["exact", "semantic", "template"] = key("semantic", "of duplicate")


@dataclass(frozen=True)
class Intervene:
    sizes: tuple[str, ...] = key(("0.4M",), "larger bounded models", among=SIZES)
    shots: int = key(3, "solved problems in a few-shot prompt", 1, 64)
    styles: tuple[Style, ...] = key(("plain", "documents", "bare", "dialogue"), "of those prompts")


@dataclass(frozen=True)
class Concept(Layout):
    skill: str = key("percent", "of arithmetic; it is left out of the corpus", among=SKILLS)
    path: str = path_key("your documents that teach a concept, in place of the skill")
    questions: str = path_key("your questions about it")
    items: int = key(60, "questions to generate, or to sample from yours (0 for all)")
    doses: tuple[int, ...] = key((0, 30, 150, 600), "documents about the concept")
    steps: int = key(150, "of more pretraining, over which a dose is spread", 1)
    steps_after: int = key(150, "of pretraining without the concept", 1)
    score_every: int = key(50, "steps; a model is kept from each", 1)
    learning_rate: float = key(1e-3, "constant", 1e-12, 1)
    text_field: str = key("", "of your documents; empty to detect it")


@dataclass(frozen=True)
class Scoring:
    method: Method = key("auto", "auto is likelihood where there are choices, else answer")
    run_tests: bool = key(False, "lets `tests` run the model's code here, with NO sandbox")
    choices: Literal["text", "letters"] = key("text", "score each choice's text, or list them")
    max_new_tokens: int = key(24, "of a reply", 1)
    batch_size: int = key(64, "sequences at once", 1)


@dataclass(frozen=True)
class Overlap:
    depth: Literal["auto", "lexical", "semantic"] = key(
        "auto", "auto is lexical only if all is generated"
    )


@dataclass(frozen=True)
class Hardware:
    device: Literal["auto", "cpu"] = key("auto", "auto takes a GPU if there is one")
    precision: Literal["auto", "float32", "bfloat16"] = key(
        "auto", "auto is bfloat16 if the GPU has it"
    )
    threads: int = key(1, "a process, on the CPU; 0 for all cores", 0, 4096)
    fsdp: Switch = key(False, 'shard the model over the GPUs; "auto" if it needs the room')
    activation_checkpointing: Switch = key(False, 'less memory, more time; or "auto"')


def section(kind: type, doc: str) -> Any:
    return field(default_factory=kind, metadata={"doc": doc})


@dataclass(frozen=True)
class Config:
    """A recipe has only some of the sections; see `presets.SECTIONS`."""

    recipe: str
    seeds: tuple[int, ...] = key((0, 1, 2), "each repeats the experiment", 0, 2**31 - 1)
    model: Model = section(Model, "The model to tune.")
    corpus: Corpus = section(Corpus, "What a model from scratch is pretrained on.")
    boundary: Boundary = section(Boundary, "The bounded corpus is what the filter keeps of it.")
    pretraining: Pretraining = section(Pretraining, "A model from scratch, and its tokenizer.")
    tests: Problems = section(Problems, "The test items, within the boundary and beyond it.")
    texts: Texts = section(Texts, "Bits per byte against difficulty.")
    concept: Concept = section(Concept, "What is added to the bounded model, and how much.")
    intervene: Intervene = section(Intervene, "More parameters, and few-shot prompts.")
    problems: Problems = section(Problems, "Graded problems for SFT, GRPO and few-shot prompts.")
    benchmark: Problems = section(Problems, "Each seed splits it into a seen and an unseen half.")
    duplicates: Duplicates = section(Duplicates, "Of the items; a generated task makes its own.")
    control: Problems = section(Problems, "A related benchmark that no arm is tuned on.")
    ordinary: Problems = section(Problems, "Clean tuning data: questions and answers, or chats.")
    contaminate: Contaminate = section(Contaminate, "Every arm has as many examples and steps.")
    dose: Dose = section(Dose, "Duplicates take the place of some of the ordinary examples.")
    tuning: Tuning = section(Tuning, "Supervised fine-tuning.")
    grpo: Grpo = section(Grpo, "After SFT. A reply earns 1 if its answer is right, else 0.")
    scoring: Scoring = section(Scoring, "How an item counts as right.")
    overlap: Overlap = section(Overlap, "The scan of the training data against the test items.")
    hardware: Hardware = section(Hardware, "Where it runs.")
