from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from unseen.corpus.batch import TextBatch
from unseen.errors import UnseenError
from unseen.inference import multilingual
from unseen.items.item import Benchmark, Item
from unseen.scanning.index.fitted import fitted_arrays
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.sieve import Text
from unseen.scanning.matching.translation import TranslationFinder, finder, scoring
from unseen.scanning.matching.translation.formulas import parted
from unseen.scanning.matching.translation.languages import asking
from unseen.scanning.matching.translation.numerals import has_other_numbers, numbers_in

pytestmark = pytest.mark.slow

THRESHOLD = 0.5
# All texts here are model-written.
ITEMS = (
    Item(
        "bees",
        "Marta keeps 14 beehives in her garden. Each hive gives 23 jars of honey every summer. "
        "She gives 37 jars to her neighbours and sells the rest at the market for $6 each. "
        "How much money does she earn?",
    ),
    Item(
        "train",
        "A train leaves the station with 240 passengers. At the first stop 58 people get off and "
        "19 get on. How many passengers are on the train now?",
    ),
    Item(
        "roots",
        r"Let $p$ and $q$ be the roots of $x^2 - 11x + 7 = 0$. Compute $\frac{p^3}{q} + 5pq$.",
    ),
    Item(
        "lamps",
        "Polycarp has moved to a new town, and he walks along its main street every evening. He is "
        "given an array of $n$ integers. In one operation he may choose two adjacent elements and "
        "replace them with their greatest common divisor. Find the minimum number of operations "
        "needed to make the array a palindrome.\n\nInput\n\nThe first line contains $n$.",
    ),
)
TASKS = [
    (2, r"Seien $p$ und $q$ die Lösungen von $x^2-11x+7=0$. Berechne $\dfrac{p^3}{q}+5pq$."),
    (2, r"设 $p$、$q$ 是方程 $x^2 - 11x + 7 = 0$ 的两根，求 $\frac{p^3}{q} + 5pq$。"),
    (
        3,
        "给定一个由 n 个整数组成的数组。每次操作可以选择两个相邻的元素，"
        "把它们替换为它们的最大公约数。"
        "求使数组成为回文所需的最少操作次数。",
    ),
]
OTHER_TASKS = (
    r"设 $a$、$b$ 是方程 $x^2 + 4x - 9 = 0$ 的两根，求 $a^2 + b^2$ 的值。",
    "给定一个由 n 个整数组成的数组。每次操作可以把一个元素加一。"
    "求使数组严格递增所需的最少操作次数。",
)
BEES = {
    "de": "Marta hält 14 Bienenstöcke in ihrem Garten. Jeder Stock liefert jeden Sommer 23 Gläser "
    "Honig. Sie schenkt ihren Nachbarn 37 Gläser und verkauft den Rest auf dem Markt für je 6 $. "
    "Wie viel Geld verdient sie?",
    "ru": "Марта держит в саду 14 ульев. Каждый улей даёт 23 банки мёда каждое лето. Она отдаёт "
    "37 банок соседям, а остальные продаёт на рынке по 6 долларов. Сколько денег она заработает?",
    "zh": "玛尔塔在花园里养了十四箱蜜蜂。每个蜂箱每年夏天产 23 罐蜂蜜。她送给邻居 37 罐，"
    "剩下的在市场上以每罐 6 美元出售。她能赚多少钱？",
}
OTHER_PROBLEM = (
    "Marta kauft auf dem Markt 9 Gläser Honig für ihre Nachbarn. Jedes Glas wiegt 450 Gramm, und "
    "ihr Korb wiegt 800 Gramm. Wie viel muss sie nach Hause tragen?"
)
HOSTS = (
    "The council met on Tuesday to discuss the bridge. {} No decision was taken that day.",
    "Le conseil s'est réuni mardi pour parler du pont. {} Aucune décision n'a été prise ce jour.",
    "{}",
)


@pytest.fixture(scope="module")
def index():
    return build_index([Benchmark("quiz", ITEMS)])


@pytest.fixture(scope="module")
def shared_finder(index):
    return TranslationFinder(index, THRESHOLD)


def text_of(index, *documents):
    return Text.of(TextBatch.of_texts(documents), index)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("language", BEES)
def test_a_translation_is_found_and_placed(index, shared_finder, language, host):
    text = text_of(index, "Nothing here.", host.format(BEES[language]))
    (hit,) = shared_finder.find(text)
    assert (hit.item, hit.document, hit.kind) == (0, 1, "translation")
    assert hit.score >= THRESHOLD
    quote, planted = text.quote(hit.start, hit.end).rstrip("?"), BEES[language][:-1]
    # The start may be a sentence out: one of names and numbers shows no language.
    assert quote.endswith(planted[len(planted) // 4 :])
    assert "council" not in quote
    assert multilingual.MULTILINGUAL.repo in shared_finder.models


@pytest.mark.parametrize(("item", "task"), TASKS)
def test_maths_and_programming_tasks_are_found(index, shared_finder, item, task):
    (hit,) = shared_finder.find(text_of(index, HOSTS[0].format(task)))
    assert (hit.item, hit.problem) == (item, "same")
    assert hit.score >= THRESHOLD


def test_a_translation_with_another_number_is_a_variant(index, shared_finder):
    (hit,) = shared_finder.find(text_of(index, BEES["de"].replace("23", "25")))
    assert (hit.item, hit.problem) == (0, "variant")


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("12 Äpfel für 40 $", False),
        ("tusina omenaa, 40 $", False),
        ("Aufgabe 7: zwölf Äpfel für 40 $", False),
        ("13 Äpfel für 40 $", True),
    ],
)
def test_numbers_differ_only_if_one_is_swapped_for_another(translation, expected):
    assert has_other_numbers("12 apples for $40", translation, "12 apples for $40") == expected


def test_hits_do_not_depend_on_other_benchmarks(index, shared_finder):
    rivals = tuple(
        Item(f"{item.id}-{n}", item.question.replace("the", word, 1))
        for item in ITEMS
        for n, word in enumerate(["the", "a", "this", "that", "one", "our"])
    )
    wider = build_index([Benchmark("rivals", rivals), Benchmark("quiz", ITEMS)])
    documents = [*BEES.values(), *(task for _, task in TASKS), OTHER_PROBLEM, *OTHER_TASKS]

    def found(search, within):
        hits = search.find(text_of(within, *documents))
        return [
            (within.items[hit.item].id, hit.document, hit.start, hit.end, hit.score, hit.shown)
            for hit in hits
            if within.benchmark_names[hit.item] == "quiz"
        ]

    assert found(TranslationFinder(wider, THRESHOLD), wider) == found(shared_finder, index) != []


def test_decoys_are_sought_like_any_benchmark():
    index = build_index([Benchmark("quiz", ITEMS[1:])], Benchmark("decoys", ITEMS[:1]))
    (hit,) = TranslationFinder(index, THRESHOLD).find(text_of(index, BEES["de"]))
    assert index.benchmark_names[hit.item] == "decoys"


@pytest.mark.parametrize(
    ("name", "value"), [("embedder", "other@1"), ("verdict_inputs", ["other"])]
)
def test_weights_fitted_for_something_else_fail_at_load(name, value, tmp_path, monkeypatch):
    arrays = fitted_arrays("translation.npz") | {name: np.array(value)}
    np.savez(tmp_path / "translation.npz", **arrays)
    monkeypatch.setenv("UNSEEN_MODELS", str(tmp_path))
    with pytest.raises(UnseenError, match="other"):
        scoring.fitted.__wrapped__()


def test_a_formula_has_the_same_runs_however_it_is_set():
    prose, runs = parted(r"Find $\left(\dfrac{a}{2}\right) \leq x_{i}$ now.")
    assert prose.split() == ["Find", "now."]
    assert runs == parted(r"求 (\frac a2)≤x_i")[1] != []


@pytest.mark.parametrize(
    "sentence", ["Bestimme x.", "Si x es par, halla y.", "x의 값을 구하시오.", "返回最小值。"]
)
def test_an_order_asks(sentence):
    assert asking([sentence, "Der Zug nach Wien fällt heute aus."]).tolist() == [True, False]


@pytest.mark.parametrize("deep", [False, True])
def test_another_problem_on_the_same_topic_is_no_match(index, deep):
    text = text_of(index, OTHER_PROBLEM, *OTHER_TASKS)
    hits = TranslationFinder(index, THRESHOLD, deep).find(text)
    assert [hit for hit in hits if hit.score >= THRESHOLD] == []


def test_an_english_copy_in_foreign_text_is_no_translation(index, shared_finder):
    assert shared_finder.find(text_of(index, HOSTS[1].format(ITEMS[0].question))) == []


def test_scores_depend_on_neither_batch_nor_threads(index, shared_finder, monkeypatch):
    documents = [host.format(each) for host in HOSTS for each in (*BEES.values(), OTHER_PROBLEM)]
    monkeypatch.setattr(finder, "SENTENCES_AT_ONCE", 7)
    together = shared_finder.find(text_of(index, *documents))
    fresh = TranslationFinder(index, THRESHOLD)
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda document: fresh.find(text_of(index, document)), documents))
    assert [(hit.document, hit.score, hit.shown) for hit in together] == [
        (n, hit.score, hit.shown) for n, hits in enumerate(alone) for hit in hits
    ]


def test_without_the_model_only_foreign_text_stops_the_scan(index, monkeypatch):
    attempts = []

    def offline(model):
        attempts.append(model)
        raise UnseenError("the model is not cached")

    monkeypatch.setattr(multilingual, "model_folder", offline)
    search = TranslationFinder(index, THRESHOLD)
    assert search.find(text_of(index, HOSTS[0], ITEMS[0].question)) == []
    assert attempts == []
    with pytest.raises(UnseenError, match="not cached"):
        search.find(text_of(index, HOSTS[0], BEES["ru"]))


@pytest.mark.parametrize("questions", [["Why?"], ["1 + 1", "2 + 2"]])
def test_a_benchmark_with_nothing_to_translate_finds_nothing(questions):
    index = build_index([Benchmark("tiny", tuple(Item(text, text) for text in questions))])
    assert TranslationFinder(index, THRESHOLD).find(text_of(index, BEES["de"])) == []


@pytest.mark.parametrize(
    ("english", "other"),
    [
        ("$80,000 and $2.50", "80.000 $ und 2,50 $"),
        ("80,000 and three", "80\u202f000 et trois"),
        ("80,000, 25 or two", "8万、二十五或两个"),
        ("15,000 for 120", "1.5 万，一百二十"),
        ("(1, 2)", "（1，2）"),
        ("twice 48", "вдвое ৪৮"),
    ],
)
def test_numbers_are_equal_however_they_are_written(english, other):
    assert numbers_in(english) == numbers_in(other)
    assert len(numbers_in(english)) >= 2
