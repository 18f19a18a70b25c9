import re
import sys

import pytest

from pytest_methodgen.config.settings import RETRIEVERS, RetrievalSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.retrieval.grep import compile_pattern
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.words import first_sentence, split
from tests.support.corpus import Shelf, corpus, method, short

LOOP = " int sum = 0; for (Item item : items) { if (item.taxed()) { sum += item.price() * 2; } } return sum; "


@pytest.mark.parametrize(
    ("identifier", "words"),
    [
        ("parseHTTPHeader2", "parse http header 2"),
        ("MAX_LINE_LENGTH", "max line length"),
        ("com.example.findPlayerById", "com example find player by id"),
        ("getURLs", "get urls"),
        ("größeÄndern", "größeändern"),
    ],
)
def test_identifiers_are_split(identifier, words):
    assert split(identifier) == words.split()


def test_the_first_sentence_of_a_javadoc_is_plain_text():
    assert first_sentence(" Gets the <b>{@code a.b}</b> value.\n More.\n @return it") == "Gets the a.b value"


def test_symbol_matches_other_forms_of_a_word_and_ranks_names_above_javadoc():
    shelf = Shelf(
        method("A.other", javadoc="Parses options."), method("B.parseOption", javadoc="Does it."), method("C.no")
    )
    assert shelf.names("symbol", "parsing the options") == ["B.parseOption", "A.other"]


def test_test_code_is_penalised_by_its_source_set_and_not_by_its_path():
    scores = Shelf(method("C.merge", is_test=True), method("B.merge", file_path="test/mock/B.java")).scores(
        "symbol", "merge"
    )
    assert scores["C.merge"] == pytest.approx(0.6 * scores["B.merge"])


def test_structural_takes_two_of_a_class_and_a_large_target_file_crowds_nothing_out():
    others = [method(f"{owner}.m{n}", parameters=["shop.Money"]) for owner in ("Bank", "Cart") for n in range(300)]
    shelf = Shelf(*others)
    assert (
        shelf.names("structural", masked="Cart.m0") == shelf.names("lucene", masked="Cart.m0") == ["Bank.m0", "Bank.m1"]
    )


def test_an_explanation_adds_up_by_term_and_field():
    shelf = Shelf(method("Bank.pay", parameters=["shop.MoneyBag"], calls=["MoneyBag.open"]), method("Other.no"))
    ranking = shelf.ranking("structural", "money bag")
    ((position, score),) = ranking.hits
    text = ranking.explain(position)
    clauses = [float(x) for x in re.findall(r"(?m)^  ([\d.]+) = ", text)]
    assert score == pytest.approx(max(clauses) + 0.1 * (sum(clauses) - max(clauses)), abs=0.002)
    addends = re.findall(r"(?m)^    ([\d.]+) (money|bag) \(BM25 .* Jelinek-Mercer .* Dirichlet", text.split(" x ")[1])
    assert "in typeProfile" in text.splitlines()[1]
    assert 5 * sum(float(x) for x, _ in addends) == pytest.approx(clauses[0], abs=0.01)


def test_api_offers_what_the_method_can_reach_and_may_call():
    shelf = Shelf(
        method("shop.Cart.total", parameters=["java.util.List<a.Item>"], returns="a.Money"),
        method("a.Item.price", None, returns="b.Price"),
        method("a.Item.secret", modifiers=["private"]),
        method("a.Item.inside", modifiers=[]),
        method("a.Item.forHeirs", modifiers=["protected"]),
        method("a.Money.plus"),
        method("a.Stock.left"),
        method("a.Base.hook", modifiers=["protected"]),
        method("b.Price.cents"),
        method("shop.Near.by", modifiers=[]),
        method("c.Far.away"),
        fields={"shop.Cart": ["a.Stock"]},
        supertypes={"shop.Cart": ["a.Base<T>"]},
    )
    expected = {"Item.price", "Money.plus", "Stock.left", "Base.hook", "Price.cents", "Near.by"}
    assert set(shelf.names("api", masked="Cart.total")) == expected


def test_api_ranks_what_others_call_first():
    shelf = Shelf(
        method("Cart.total", parameters=["shop.Item"]),
        method("Cart.count", calls=["Item.weight"]),
        method("Item.price"),
        method("Item.weight"),
    )
    assert shelf.names("api", masked="Cart.total") == ["Item.weight", "Item.price"]


def test_grep_goes_in_sorted_file_order_without_scores():
    shelf = Shelf(method("B.f", "wrap(); wrap();"), method("A.g", javadoc="May wrap."), method("C.h", "Wrap();"))
    assert list(shelf.scores("grep", "wrap").items()) == [("A.g", None), ("B.f", None)]


@pytest.mark.parametrize(
    ("pattern", "matched", "missed"),
    [
        ("parse(", "parse(x)", "parse"),
        (r"a\|b", "b", "|"),
        ("a+", "a+", "aa"),
        ("x[(|]", "x|", "x\\"),
        (r"\<is\>", "is", "this"),
    ],
)
def test_grep_reads_basic_regular_expressions(pattern, matched, missed):
    assert compile_pattern(pattern).search(matched)
    assert not compile_pattern(pattern).search(missed)


@pytest.mark.parametrize("pattern", [r"\(a", "[a", "[[:alpha:]]"])
def test_a_broken_pattern_is_named(pattern):
    with pytest.raises(ConfigError, match="not a usable grep pattern"):
        compile_pattern(pattern)


@pytest.mark.parametrize("retriever", [name for name in RETRIEVERS if name != "hybrid"])
def test_no_score_or_query_depends_on_the_masked_body(retriever):
    def seen(body, calls, *more):
        shelf = Shelf(
            method(
                "Cart.totalPrice", body, calls=calls, parameters=["shop.Item"], used_types=["shop.Item"] * len(calls)
            ),
            method("Cart.count", calls=["Item.weight"]),
            method("Item.price", "total();", javadoc="The total price."),
            method("Item.weight", "total();", calls=["Item.price"]),
            *more,
        )
        return shelf.ranking(retriever, masked="Cart.totalPrice").query, shelf.scores(
            retriever, masked="Cart.totalPrice"
        )

    copy, test = (
        method("Old.total", LOOP, calls=["Item.price"]),
        method("CartTest.total", calls=["Item.price"], is_test=True),
    )
    assert seen(LOOP, ["Item.price", "Item.weight"], copy, test) == seen("return 1;", [])
    assert seen("return 1;", [])[1]


@pytest.mark.parametrize(
    ("body", "hidden"),
    [
        (LOOP, True),
        (LOOP.replace("sum", "total").replace(" item", " /* each */ it").replace("(item", "(it"), True),
        (f"check(a, b); log.info(c); try {{ {LOOP} }} finally {{ lock.unlock(); a.close(); b.close(); }}", True),
        (" int sum = 0; for (Item item : items) { sum += item.weight(); } return sum; ", False),
    ],
)
def test_a_copy_is_hidden_also_when_renamed_or_wrapped(body, hidden):
    everything = {"all": lambda query, documents: documents}
    shelf = Shelf(method("Cart.total", LOOP), method("Other.sum", body), plugged_in=everything)
    assert shelf.names("all", masked="Cart.total") == ([] if hidden else ["Other.sum"])


def test_a_short_body_does_not_hide_everything_that_contains_it():
    everything = {"all": lambda query, documents: documents}
    shelf = Shelf(
        method("A.f", "return x;"), method("B.same", "return y;"), method("C.longer", LOOP), plugged_in=everything
    )
    assert shelf.names("all", masked="A.f") == ["C.longer"]


def test_a_user_s_retriever_sees_a_masked_corpus_and_cannot_name_its_way_around_it():
    seen = []

    def greedy(query, documents):
        seen.extend([query, *documents])
        return [one.method_id for one in shelf.index.documents] * 2

    shelf = Shelf(
        method("Cart.around", "new X() { SECRET };", span=(0, 100)),
        method("Cart.total", "SECRET", calls=["Item.SECRET"], span=(10, 50)),
        method("Cart.inside", "SECRET();", span=(20, 30)),
        method("Cart.sibling"),
        method("CartTest.checks", "SECRET(); more();", is_test=True),
        method("Item.price"),
        plugged_in={"greedy": greedy},
    )
    assert [
        short(shelf.index.documents[at].method_id) for at, _ in shelf.ranking("greedy", masked="Cart.total").hits
    ] == ["Item.price"]
    assert [short(one.method_id) for one in seen[1:]] == ["Cart.sibling", "Item.price"]
    assert "SECRET" not in repr(seen)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda query, documents: 1 / 0, "failed: ZeroDivisionError"),
        (lambda query, documents: None, "failed: TypeError"),
        (lambda query, documents: ["int leaked() {}"], "must give documents"),
        (lambda query, documents: [(documents[0], float("nan"))], "finite score"),
    ],
)
def test_a_broken_retriever_is_named(function, message):
    with pytest.raises(ConfigError, match=f"The retriever mine .*{message}"):
        Shelf(method("A.f"), plugged_in={"mine": function}).names("mine", "f")


def test_hybrid_without_its_extra_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest_methodgen.retrieval.embeddings", None)
    library, settings = Shelf(method("A.merge")).library, RetrievalSettings(retriever_type="hybrid")
    with pytest.raises(ConfigError, match=r'pip install "\.\[embeddings\]".*such as `symbol`'):
        library.check(settings)
    assert library.identity(settings) is None


@pytest.mark.slow
def test_hybrid_prefers_the_method_that_does_the_work_and_lists_its_overloads_later():
    overloads = [method("Cart.total", LOOP, parameters=[kind]) for kind in ("int", "long")]
    shelf = Shelf(*overloads, method("Bill.total", LOOP), method("Order.total", "return sum;"), method("Mail.send"))
    hits = shelf.ranking("hybrid", "total of the taxed items").hits
    names = [short(shelf.index.documents[position].method_id) for position, _ in hits]
    assert (sorted(names[:2]), names[2:]) == (["Bill.total", "Cart.total"], ["Order.total", "Cart.total", "Mail.send"])


@pytest.mark.slow
def test_hybrid_finds_a_method_that_shares_no_word_with_the_query():
    shelf = Shelf(method("Files.deleteFolder"), method("Maths.squareRoot"), method("Mail.sendMessage"))
    assert shelf.names("symbol", "remove directory") == []
    ranking = shelf.ranking("hybrid", "remove directory")
    position, score = next(iter(ranking.hits))
    assert shelf.index.documents[position].name == "deleteFolder"
    parts = re.findall(r"(\S+) for (.*)", ranking.explain(position))
    assert sum(float(part) for part, _ in parts) == pytest.approx(score, abs=0.01)
    assert "the meaning of its description" in dict(map(reversed, parts))


@pytest.mark.slow
def test_the_names_of_callers_serve_a_typed_query_and_never_a_masked_method():
    def shelf(*calls):
        return Shelf(method("Cart.checkout", "go();", calls=calls), method("Bank.debit"), method("Mail.send"))

    calling, silent = shelf("Bank.debit"), shelf()

    assert calling.scores("hybrid", "checkout")["Bank.debit"] > silent.scores("hybrid", "checkout")["Bank.debit"]
    assert calling.scores("hybrid", masked="Cart.checkout") == silent.scores("hybrid", masked="Cart.checkout")


def test_the_index_is_read_from_its_cache_and_a_damaged_one_is_rebuilt(tmp_path):
    built, file = [], tmp_path / "index.npz"

    def make():
        built.append(corpus(method("A.größe", LOOP)))
        return built[-1]

    assert Index.cached(file, make).documents == Index.cached(file, make).documents == built[0].documents
    assert len(built) == 1
    for damaged in (file.read_bytes()[:-100], b"", b"text"):
        file.write_bytes(damaged)
        assert list(Index.cached(file, make).fields["name"].holders("größe")) == [0]
    assert len(built) == 4
