import base64
import gzip
import json
import re

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from pytest_methodgen.cli import main
from tests.support.lab import COUNT
from tests.support.results import TRUTH, generation, store, store_original, store_pool, store_verdicts

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

EVIL = "</script><img src=http://localhost/x onerror=alert(1)><!--"
HIT = {"id": f"shop.Log#log{EVIL}", "rank": 1, "filePath": EVIL, "classFqn": "shop.Log", "signature": EVIL}
TURN = {"role": "programmer", "purpose": "write", "prompt": EVIL, "reply": EVIL, "cut_off": False}
AGENT = {
    "strategy": "agentcoder",
    "max_rounds": 2,
    "stop": "accepted",
    "rounds": [{"body": EVIL, "answer": 0, "verdict": "passed", "passed": ["one"]}],
    "tests": {"source": EVIL, "written": 1, "compiled": 1, "used": ["one"], "accuracy": 1},
    "turns": [TURN | {"prompt_tokens": 5, "completion_tokens": 6, "latency_ms": 7}],
    "executor_ms": 1,
}


def report(folder, *options):
    result = CliRunner().invoke(main, ["report", str(folder), "-o", str(folder / "page.html"), *options])
    assert result.exit_code == 0, result.output
    return folder / "page.html"


@pytest.fixture
def results(tmp_path):
    folder = store_verdicts(tmp_path / "r", no_augmentation="0010", rag_api="0010")
    wrong = generation("compile_error", generated=f"log(sum); {EVIL}}}", reply=EVIL, metrics={"compile_errors": [EVIL]})
    lines = [{"line": 3, "covered": True, "source": EVIL}]
    store(
        folder,
        0,
        "no_augmentation",
        wrong,
        "passed",
        prompt=f"<|fim_prefix|>{EVIL}",
        line_coverage=lines,
        method_id=EVIL + "#m0()",
    )
    exact = generation("passed", generated=TRUTH, metrics={"em": True, "api_coverage_at_k": 1})
    found = {"retrieval_results": [HIT | {"methodBody": "{ x(); }", "explain": "BM25", "overlap": ["a.B::c()"]}]}
    store(folder, 0, "rag_api", exact, **found, retrieval_query=EVIL, augmentation_block=EVIL, method_id=EVIL + "#m0()")
    store(folder, 1, "agentcoder", generation("passed", agent=AGENT))
    store(folder, 3, "agentcoder", generation("not_measured", generated=None, reason=EVIL))
    store(folder, 2, "agentcoder", generation("malformed", generated="", reason="no body", reply=EVIL))
    (folder / "dataset.json").write_text(
        json.dumps({"funnel": {"methods": 9, "extraction.min_statements": 5, "sampled": 4}})
    )
    (tmp_path / "search").mkdir()
    aggregate = {"mean_ndcg_grep": 0.125, "mean_file_ndcg_grep": 0.5}
    (tmp_path / "search/results.json").write_text(json.dumps({"corpus": "shop", "queries": [], "aggregate": aggregate}))
    return folder


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_have_attribute("aria-busy", "false")
    return page.locator("#view")


def test_the_overview_has_every_section_and_a_bar_leads_to_its_samples(page, results):
    page.goto(report(results).as_uri())
    sections = ["decision", "rates", "findings", "verdicts", "differences", "means", "agents", "gains", "slices"]
    sections += ["funnel", "searches"]
    assert [one.get_attribute("id") for one in page.locator("#overview section").all()] == sections
    expect(page.locator("#funnel")).to_contain_text("5 dropped, 4 left")
    expect(page.locator("#searches")).to_contain_text("0.125")
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != colour
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour
    page.click(".fill.malformed")
    expect(page.locator("#count")).to_have_text("1 of 4")
    expect(page.locator("#view")).to_contain_text("no body")
    page.keyboard.press("o")
    expect(page.locator("#overview")).to_be_visible()


def test_every_view_of_every_sample_opens_by_its_keys_and_markup_stays_text(page, results):
    page.goto(report(results).as_uri())
    press(page, "s")
    holding = set()
    for sample in range(4):
        press(page, "ArrowLeft", "ArrowLeft")
        for mode in range(page.locator("#modes button").count()):
            for digit in "1234567890":
                holding |= {digit} if EVIL in press(page, digit).text_content() else set()
                assert page.locator("img").count() == 0
            assert page.locator("#modes button").nth(mode).get_attribute("aria-pressed") == "true"
            press(page, "ArrowRight")
        assert page.locator("#link").text_content() == f"Copy the link to sample {sample}"
        press(page, "ArrowDown")
    assert holding == set("1234567890")
    press(page, "ArrowUp")
    expect(page.locator("#link")).to_have_text("Copy the link to sample 2")


def test_diffs_prompts_generations_and_links(page, results):
    page.goto(report(results).as_uri() + "#sample=1&mode=rag_api&tab=diff")
    expect(page.locator("#view tr").first.locator("td")).to_have_text(
        ["1", "int sum = a + b;", "1", "int sum = a - b;"]
    )
    page.click("text=unified")
    expect(page.locator("#view td:not(.margin)")).to_have_text(
        ["int sum = a + b;", "int sum = a - b;", "log(sum);", "return sum;"]
    )
    page.select_option("#against", "no_augmentation")
    expect(page.locator("#view .added")).to_have_count(0)
    expect(press(page, "Escape", "4").locator("mark")).to_have_text(
        ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
    )
    press(page, "ArrowUp", "ArrowLeft", "1")
    page.click("#generations button >> nth=1")
    expect(page.locator("#view h3").nth(1)).to_contain_text("passed")
    link = page.locator("#link").evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#view h3").nth(1)).to_contain_text("no_augmentationpassed")
    expect(page.locator("#view .keyword").first).to_have_text("int")


def test_each_filter_narrows_the_list(page, results):
    page.goto(report(results).as_uri())

    def expect_methods(*numbers):
        expect(page.locator("#methods li:visible")).to_contain_text([f"m{number}(" for number in numbers])
        expect(page.locator("#count")).to_have_text(f"{len(numbers)} of 4")

    page.keyboard.press("/")
    page.keyboard.type("cart1.m3")
    expect_methods(3)
    page.fill("#search", "nothing")
    expect(page.locator("#detail")).to_contain_text("No method matches")
    page.fill("#search", "")
    for box, numbers in (("#exact", [0]), ("#disagree", [0, 1, 2])):
        page.check(box)
        expect_methods(*numbers)
        page.uncheck(box)
    page.select_option("#only", "no_augmentation")
    page.check("#compiles")
    page.select_option("#verdict", "tests_failed")
    expect_methods(1, 3)
    page.select_option("#verdict", "passed")
    expect_methods(0, 2)


def unpacked(path):
    chunks = re.findall(r'type="text/plain">([^<]*)<', path.read_text())
    return "".join(gzip.decompress(base64.b64decode(chunk)).decode() for chunk in chunks)


def test_a_page_can_go_without_prompts_or_without_any_code(page, results):
    assert "fim_prefix" in unpacked(report(results))
    assert "fim_prefix" not in unpacked(report(results, "--no-prompts"))
    page.goto(report(results, "--no-prompts").as_uri())
    expect(press(page, "4")).to_contain_text("not in this page")
    assert not re.search(r"script|sum|Log|int a", unpacked(report(results, "--no-code")))
    page.goto("about:blank")
    page.goto(report(results, "--no-code").as_uri())
    expect(press(page, "s")).to_contain_text("compile_error")


def test_the_original_s_results_and_a_comparison_open(page, results, tmp_path):
    store_original(tmp_path / "old", 0, retrieval_results=[HIT | {"score": 1.5}], retrieval_query="q")
    page.goto(report(tmp_path / "old").as_uri())
    assert all(press(page, digit).text_content() for digit in "1234567890")
    other = store_verdicts(tmp_path / "other", rag_api="1111")
    CliRunner().invoke(main, ["compare", str(results), str(other), "-o", str(tmp_path / "c.html")])
    page.goto((tmp_path / "c.html").as_uri())
    expect(page.locator("#differences svg").first).to_contain_text("other in rag_api against r")


def test_inspect_writes_the_six_views_before_any_model_is_called(page, lab):
    modes = ["no_augmentation", "retrieval_augmentation"]
    lab.experiment(
        replies=[], experiment={"modes": modes}, dataset={"include": [COUNT]}, compilability={"enabled": False}
    )
    assert lab.methodgen("inspect", "e.yaml", "--html", "i.html").ret == 0
    page.goto((lab.path / "i.html").as_uri())
    press(page, "ArrowRight")
    texts = [
        "<|fim_middle|>",
        "Nothing was retrieved",
        "typeProfile:(",
        "added nothing",
        "java.util.Locale",
        "tokens against",
    ]
    for digit, text in zip("123456", texts, strict=True):
        expect(press(page, digit)).to_contain_text(text)
    expect(page.locator(".tabs button")).to_have_count(6)


@pytest.fixture
def mixed(tmp_path, page):
    """A report in which only the fourth mode, or a second generation, fails."""
    folder, modes = tmp_path / "m", ["no_augmentation", "ordered_augmentation", "shuffled_augmentation", "rag_symbol"]
    long = "\n" + "    step();\n" * 150 + "}"
    for index in range(3):
        keys = {"method_id": f"shop.Cart#add{index}(shop.Product,int)", "body_line": 40, "ground_truth": long}
        for mode in modes[:3]:
            store(folder, index, mode, "passed", generation("compile_error", cause="invented_name"), **keys)
        last = [
            generation("tests_failed", cause="wrong_value", judge_route="fast"),
            generation("malformed", generated="", reason="the reply ends inside an open block"),
            generation("not_measured", generated=None, reason="the server is down"),
        ]
        store(folder, index, modes[3], last[index], **keys)
    rejected = {"method_id": "shop.Money#round()", "reason": "no test runs it", "filter": "extraction.min_statements"}
    filtered = {"extraction.min_statements": ["shop.Tax#rate()"]}
    settings = {"project": {"name": "shop"}, "extraction": {"min_statements": 3}}
    (folder / "run.json").write_text(json.dumps({"settings": settings}))
    funnel = {"methods": 9, "extraction.min_statements": 6, "sampled": 3}
    (folder / "dataset.json").write_text(json.dumps({"funnel": funnel, "rejected": [rejected], "filtered": filtered}))
    page.goto(address := report(folder).as_uri())
    return address


def test_the_first_screen_has_each_modes_rate(page, mixed):
    expect(page.locator("#rates b")).to_have_text(["50.0%", "50.0%", "50.0%", "0.0%"])
    expect(page.locator("#rates b").last).to_be_in_viewport()
    expect(page.locator("#findings")).to_contain_text("ordered_augmentation has 50.0% and no_augmentation 50.0%")
    expect(page.locator("#findings")).to_contain_text("Not measured, and left out: 1 in rag_symbol")


def test_back_returns_to_the_view_before_and_a_link_to_the_same_view(page, mixed):
    page.click("[data-view=samples]")
    page.fill("#search", "add")
    page.click("#tab-diff")
    page.click("#unified")
    page.select_option("#against", "rag_symbol")
    shown, link = press(page).text_content(), page.locator("#link").evaluate("link => link.href")
    for _ in range(3):
        page.go_back()
    expect(page.locator("#tab-code")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    page.go_back()
    expect(page.locator("#overview")).to_be_visible()
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#view")).to_have_text(shown)
    expect(page.locator("#search")).to_have_value("add")


def test_search_finds_what_the_list_shows_and_says_why_a_method_is_missing(page, mixed):
    expect(page.locator("#funnel")).to_contain_text("Too few statements extraction.min_statements: 3")
    expect(page.locator("#rejected")).to_contain_text("shop.Money#round()no test runs it")
    page.keyboard.press("/")
    page.keyboard.type("Cart.add1(Product,int)")
    press(page, "Escape")
    expect(page.locator("#count")).to_have_text("1 of 3")
    expect(page.locator("#search")).to_have_value("Cart.add1(Product,int)")
    page.fill("#search", "Money")
    expect(page.locator("#detail")).to_contain_text("no test runs it")
    page.fill("#search", "Tax.rate")
    expect(page.locator("#detail")).to_contain_text("Too few statements")


def test_a_filter_opens_the_mode_and_the_generation_that_it_is_about(page, mixed):
    page.click(".fill.compile_error >> nth=0")
    expect(page.locator("#count")).to_have_text("3 of 3")
    expect(page.locator("#generations [aria-pressed=true]")).to_have_text("2")
    page.select_option("#only", "")
    page.select_option("#verdict", "tests_failed")
    page.click("#methods li:visible")
    expect(page.locator("#modes [aria-pressed=true]")).to_have_text("rag_symbol")
    page.click("[data-view=overview]")
    page.click("#causes >> text=A wrong value")
    expect(page.locator("#count")).to_have_text("1 of 3")


def test_checks_show_the_chosen_mode_and_a_missing_body_its_reason(page, mixed):
    page.set_viewport_size({"width": 1024, "height": 900})
    page.goto(mixed + "#sample=0&mode=rag_symbol&tab=checks")
    expect(page.locator("#checks >> text=tests_failed")).to_be_in_viewport()
    expect(page.locator("#view")).to_contain_text("stopped at the first failing test")
    for reason in ("ends inside an open block", "the server is down"):
        for keys in (["ArrowDown", "2"], ["3"]):
            expect(press(page, *keys)).to_contain_text(reason)


def test_keys_scroll_and_the_focus_stays(page, mixed):
    def scrolled(element):
        return page.locator(element).evaluate("part => part.scrollTop")

    page.keyboard.press("PageDown")
    assert scrolled("#overview") > 0
    press(page, "s")
    positions = [press(page, key) and scrolled("#detail") for key in ("Space", "PageDown", "End")]
    assert 0 < positions[0] < positions[1] < positions[2]
    press(page, "ArrowDown")
    assert scrolled("#detail") == 0
    page.focus("#tab-diff")
    press(page, "Enter")
    expect(page.locator("#tab-diff")).to_be_focused()
    page.focus("#against")
    press(page, "ArrowDown")
    press(page, "ArrowDown")
    expect(page.locator("#against")).to_have_value("shuffled_augmentation")
    expect(page.locator("#link")).to_have_text("Copy the link to sample 1")


def test_lines_have_the_files_numbers_and_an_unknown_sample_is_said_to_be_so(page, mixed):
    for tab in ("code", "diff"):
        page.goto(mixed + f"#sample=0&tab={tab}")
        expect(press(page).locator(".margin").first).to_have_text("41")
    page.goto(mixed + "#sample=99")
    expect(page.locator("#detail")).to_contain_text("There is no sample 99")


def test_the_theme_outlasts_a_reload(page, mixed):
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_phone_shows_readable_lines(page, mixed):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("#findings dd").first.bounding_box()["width"] > 300
    assert page.locator("#overview").evaluate("part => part.scrollWidth") == 375
    assert press(page, "s").locator(".lines").first.bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_coding_agents_transcript_and_diff_are_shown_and_its_cost_is_plotted(page, tmp_path):
    step = {"prompt": f"[user]\n{EVIL}", "reply": "[call bash] ls", "prompt_tokens": 900, "completion_tokens": 9}
    run = {"stop": "exited", "exit_code": 0, "duration_ms": 5, "steps": [step], "output": EVIL, "diff": f"+{EVIL}\n-x"}
    store(tmp_path, 0, "no_augmentation", generation("tests_failed", cost=0.001))
    store(tmp_path, 0, "mini", generation("passed", coding_agent=run, cost=0.2), labels=["tests visible"])
    page.goto(report(tmp_path).as_uri())
    expect(page.locator("#usage svg")).to_contain_text("mini (tests visible)Cost per generation")
    view = press(page, "s", "ArrowRight", "0")
    expect(view.locator(".patch .added td:not(.margin)")).to_have_text(f"+{EVIL}")
    expect(view).to_contain_text(f"900 + 9 tokens0.0 s [call bash] lsNew in the prompt[user] {EVIL}")
    assert not re.search("script|bash", unpacked(report(tmp_path, "--no-code")))


def test_a_wider_patch_is_shown_and_an_error_is_pinned_only_to_a_line_of_the_body(page, tmp_path):
    hunk = "--- a/shop/Cart0.java\n+++ b/shop/Cart0.java\n@@ -41 +41 @@\n-    int sum = a + b;\n+    int sum = a - b;\n"
    wider = f"{hunk}--- a/shop/Log.java\n+++ b/shop/Log.java\n@@ -7,0 +8,2 @@\n+// {EVIL}\n+int x;\n"
    inside, below, elsewhere = "shop/Cart0.java:41: here", "shop/Cart0.java:90: below", "shop/Log.java:41: there"
    cases = {"a": (hunk, [inside, below]), "b": (hunk, [elsewhere]), "c": (wider, [inside, elsewhere])}
    for mode, (patch, errors) in cases.items():
        keys = {"patch": patch, "reason": errors[0], "dropped": ["pom.xml"] * (mode == "c")}
        store(tmp_path, 0, mode, generation("compile_error", metrics={"compile_errors": errors}, **keys), body_line=40)
    page.goto(report(tmp_path).as_uri())

    view = press(page, "s")
    expect(view.locator("pre")).to_have_text(["line 41: here", below, elsewhere, inside, elsewhere, "pom.xml"])
    expect(view.locator(".patch .added")).to_have_text(["41+    int sum = a - b;", f"8+// {EVIL}", "9+int x;"])
    expect(view.locator(".lines:not(.patch)").last.locator(".margin")).to_have_text([""] * 3)
    for digit in "23":
        expect(press(page, digit).locator(".error")).to_have_text(["line 41: here", below])
        expect(view).to_contain_text("int sum = a - b;")
    assert not re.search(r"pom|Log|sum", unpacked(report(tmp_path, "--no-code")))


@pytest.mark.parametrize("keys", [["ArrowDown", "ArrowDown"], ["ArrowRight"], ["/", "a", "d"]])
def test_back_returns_to_a_shared_address(page, mixed, keys):
    page.goto("about:blank")
    page.goto(shared := mixed + "#view=samples&sample=0")
    press(page, *keys)

    page.go_back()

    assert page.url == shared


def test_a_narrow_window_shows_the_chosen_mode_first_and_every_column(page, mixed):
    page.set_viewport_size({"width": 1024, "height": 700})
    hidden = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
    assert page.locator("#causes .scroll, #means .scroll").evaluate_all(hidden) == 0
    page.goto(mixed + "#view=samples&only=rag_symbol")
    expect(press(page).locator("h3").nth(1)).to_contain_text("rag_symbol")
    assert press(page, "3").locator(".scroll").evaluate_all(hidden) == 0


def test_causes_have_an_order_a_total_and_links_and_no_link_leads_to_an_empty_list(page, mixed):
    expect(page.locator("#causes tbody tr").first.locator("td")).to_contain_text(["An invented name", "9", "3"])
    assert page.locator("#causes").bounding_box()["y"] < page.locator("#means").bounding_box()["y"]
    expect(page.locator("#means")).to_contain_text("Similarity of the characters es")
    for link in page.locator("#overview a").evaluate_all("links => links.map(link => link.href)"):
        page.goto(link)
        expect(page.locator("#count")).not_to_contain_text("0 of")
    page.goto(mixed)
    page.click("#causes tbody tr >> nth=0 >> a >> nth=3")
    expect(page.locator("#modes [aria-pressed=true]")).to_have_text("ordered_augmentation")


@pytest.mark.parametrize("view", ["samples", "overview"])
def test_a_filter_that_is_set_while_a_sample_loads_shows_its_own_sample(page, mixed, view):
    page.evaluate(
        """async (view) => {
            go({ view: "samples", verdict: "tests_failed" });
            go({ view, verdict: "malformed" });
            await INDEX.methods[0].data;
        }""",
        view,
    )
    page.keyboard.press("s")
    expect(page.locator("#view")).to_contain_text("open block")


def test_a_filter_keeps_the_mode_the_address_and_the_keys(page, mixed):
    page.goto(mixed + "#sample=2&mode=shuffled_augmentation")
    press(page, "End", "2")
    assert page.locator("#detail").evaluate("part => part.scrollTop") == 0
    page.check("#compiles")
    page.uncheck("#compiles")
    expect(page.locator("#modes [aria-pressed=true]")).to_have_text("shuffled_augmentation")
    page.focus("#verdict")
    page.select_option("#verdict", "malformed")
    expect(press(page, "3")).to_contain_text("open block")
    assert "sample=1" in page.url
    page.focus("#disagree")
    page.keyboard.press("Tab")
    expect(page.locator("#methods")).to_be_focused()


def test_only_views_with_content_are_offered_and_a_link_is_copied(page, mixed):
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text; }; 0")
    press(page, "s")
    assert page.locator("#tab-agents, #tab-retrieved").count() == 0
    page.click("#link")
    expect(page.locator("#link")).to_have_text("Copied")
    assert page.evaluate("copied") == page.url


def test_several_projects_and_a_pass_that_was_not_compared_are_shown(page, tmp_path):
    folder = store_pool(tmp_path, {"one": "10", "two": "11"})
    unchecked = generation("passed", behaviour="unchecked", behaviour_reason="its calls hold a mock")
    store(folder / "projects/two", 0, "b", unchecked, project="two", task_id="two/0", method_id="shop.Cart0#m0()")
    page.goto(report(folder).as_uri())

    expect(page.locator("#projects tbody td:first-child")).to_have_text(["one", "two", "pooled"])
    expect(page.locator("#behaviours a")).to_have_text(["Those that are unchecked"])
    page.click("#behaviours a")
    expect(page.locator("#view")).to_contain_text("its calls hold a mock")
    expect(page.locator("#detail h2")).to_contain_text("two: ")
