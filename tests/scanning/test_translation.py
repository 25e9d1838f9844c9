from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import unseen
from tests.support import jsonl, write
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.inference import bi_encoders
from unseen.items.item import Benchmark, Item
from unseen.scanning.index.tables import build_index
from unseen.scanning.matching.matcher import Matcher

pytestmark = pytest.mark.slow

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


def matcher_of(*items, depth="semantic"):
    return Matcher(build_index([Benchmark("quiz", items)]), depth)


@pytest.fixture(scope="module")
def matcher():
    return matcher_of(*ITEMS)


def found(matcher, *documents):
    return matcher.match(TextBatch.of_texts(documents)).matches


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("language", BEES)
def test_a_translation_is_found_and_placed(matcher, language, host):
    document, planted = host.format(BEES[language]), BEES[language][:-1]
    (match,) = found(matcher, "Nothing here.", document)
    assert (match.item_id, match.row, match.kind) == ("bees", 1, "translation")
    assert document[match.start : match.end].rstrip("?？") == planted


@pytest.mark.parametrize("language", BEES)
def test_a_foreign_item_is_found_in_english_and_in_any_other_language(language):
    others = [ITEMS[0].question, *(text for code, text in BEES.items() if code != language)]
    matches = found(matcher_of(Item("bees", BEES[language])), *others, OTHER_PROBLEM)
    assert [(each.row, each.kind) for each in matches] == [(n, "translation") for n in range(3)]


def test_a_foreign_item_is_found_reworded_in_its_own_language():
    matcher = matcher_of(Item("0", "Какая река протекает через центр города Флоренция?"))
    (match,) = found(matcher, "Как называется река, которая течёт через центр Флоренции?")
    assert match.problem == "same"
    assert not found(matcher, "Сколько жителей в городе Флоренция?")


def test_a_language_beyond_the_models_is_said_to_be_sought_only_as_copies(tmp_path):
    asked = "ᐊᓄᕆ ᓴᙱᓂᖅᐹᖑᕙᒃᑲ ᐅᑭᐅᒃᑯᑦ ᖃᓄᐃᒻᒪᑦ ᓄᓇᕗᒻᒥ ᐃᖃᓗᐃᑦ ᑕᕆᐅᒧᑦ ᐊᐅᓪᓚᖃᑦᑕᖅᐸᑦ ᐅᐱᕐᙶᒃᑯᑦ?"
    rows = [{"id": "far", "question": asked}, {"id": "near", "question": BEES["ru"]}]
    result = unseen.scan([asked], write(tmp_path / "b.jsonl", jsonl(rows)), tmp_path / "out")
    assert (
        [each.item_id for each in result.matches]
        == result.summary.benchmarks[0].copies_only
        == ["far"]
    )
    assert (
        "Only copies were sought in full for 1 item" in (tmp_path / "out" / "report.md").read_text()
    )


def test_a_language_that_only_looks_known_is_said_to_be_beyond_the_models(tmp_path):
    asked = {
        "ht": "Ki sa ki te fè ti gason an kouri ale lakay li lè lapli a te kòmanse tonbe?",
        "es": "¿Por qué corrió el niño a su casa cuando empezó a llover esta mañana?",
        "en": "Da Vinci's Mona Lisa is kept in which museum?",
    }
    quiz = write(tmp_path / "b.jsonl", jsonl({"id": n, "question": q} for n, q in asked.items()))
    assert unseen.scan(["Hello."], quiz).summary.benchmarks[0].copies_only == ["ht"]


@pytest.mark.parametrize(("item", "task"), TASKS)
def test_maths_and_programming_tasks_are_found(matcher, item, task):
    (match,) = found(matcher, HOSTS[0].format(task))
    assert (match.item_id, match.problem) == (ITEMS[item].id, "same")


def test_a_translation_with_another_number_is_a_variant(matcher):
    (match,) = found(matcher, BEES["de"].replace("23", "25"))
    assert (match.item_id, match.problem) == ("bees", "variant")


def test_matches_do_not_depend_on_other_benchmarks(matcher):
    rivals = tuple(
        Item(f"{item.id}-{n}", item.question.replace("the", word, 1))
        for item in ITEMS
        for n, word in enumerate(["the", "a", "this", "that", "one", "our"])
    )
    wider = Matcher(
        build_index([Benchmark("rivals", rivals), Benchmark("quiz", ITEMS)]), "semantic"
    )
    documents = [*BEES.values(), *(task for _, task in TASKS), OTHER_PROBLEM, *OTHER_TASKS]
    among_others = [each for each in found(wider, *documents) if each.benchmark == "quiz"]
    assert among_others == found(matcher, *documents) != []


def test_another_problem_on_the_same_topic_is_no_match(matcher):
    assert found(matcher, OTHER_PROBLEM, *OTHER_TASKS) == []
    assert found(matcher_of(*ITEMS, depth="deep"), OTHER_PROBLEM, *OTHER_TASKS) == []


def test_an_english_copy_in_foreign_text_is_no_translation(matcher):
    assert [each.kind for each in found(matcher, HOSTS[1].format(ITEMS[0].question))] == ["exact"]


def test_scores_depend_on_neither_batch_nor_threads(matcher):
    documents = [host.format(each) for host in HOSTS for each in (*BEES.values(), OTHER_PROBLEM)]
    fresh = matcher_of(*ITEMS)
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda document: found(fresh, document), documents))
    assert found(matcher, *documents) == [
        replace(m, row=n) for n, own in enumerate(alone) for m in own
    ]


def test_without_the_model_only_a_foreign_candidate_stops_the_scan(monkeypatch):
    def offline(model):
        raise UnseenError("the model is not cached")

    monkeypatch.setattr(bi_encoders, "model_folder", offline)
    matcher = matcher_of(*ITEMS)
    assert len(found(matcher, HOSTS[1], ITEMS[0].question.replace("garden", "yard"))) == 1
    with pytest.raises(UnseenError, match="not cached"):
        found(matcher, *OTHER_TASKS, OTHER_PROBLEM, *(text[:90] + "?" for text in BEES.values()))


@pytest.mark.parametrize("questions", [["Why?"], ["1 + 1", "2 + 2"]])
def test_a_benchmark_with_nothing_to_translate_finds_nothing(questions):
    assert found(matcher_of(*(Item(text, text) for text in questions)), BEES["de"]) == []


def test_a_foreign_items_options_are_met_in_english_whatever_else_is_in_the_batch():
    options = ("сердце", "печень", "лёгкие", "желудок")
    asked = "Какой орган человека перекачивает кровь по всему телу?"
    matcher = matcher_of(Item("0", asked, "", options, options[0], 0))
    english = "Which human organ pumps blood through the whole body?"
    english += "\nA. heart\nB. liver\nC. lungs\nD. stomach"
    (alone,) = found(matcher, english)
    assert alone.problem == "same" and [alone] == found(matcher, english, OTHER_PROBLEM)
