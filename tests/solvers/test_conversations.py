import pytest

from pytest_methodgen.reports.agents import summarize_agents
from pytest_methodgen.results.layout import from_sample
from tests.support.agents import evaluate, script, suite, text_of, wants_tests
from tests.support.lab import COUNT, PROJECTS
from tests.support.scripted_server import Completion, ScriptedServer, fault

pytestmark = pytest.mark.slow


def method(body):
    return f"4. Code:\n```java\npublic static int count(String word, char letter) {{ {body} }}\n```"


RIGHT = "return (int) word.chars().filter(c -> c == letter).count();"
AT_MOST_ONE = "return word.indexOf(letter) < 0 ? 0 : 1;"
THREE = "assertEquals(3, Words.count(\"banana\", 'a'));"
NONE = "assertEquals(0, Words.count(\"\", 'a'));"
TESTS = suite(three=THREE, none=NONE)


@pytest.fixture
def converse(request):
    def run(bodies, tests=(TESTS,), mode="agentcoder", respond=None, **sections):
        replies = [method(body) if isinstance(body, str) else body for body in bodies]
        with ScriptedServer(respond or script(replies, tests)) as server:
            llm = {"endpoint_url": server.chat_url, "model_name": request.node.name}
            sample = evaluate(PROJECTS / "maven", llm, mode, COUNT, **sections)
        assert sample.agent, sample.reason
        run.requests = server.posts
        run.told = [text_of(one) for one in server.posts if not wants_tests(one)]
        return sample

    return run


def test_a_wrong_body_is_repaired_after_a_failing_designed_test(converse):
    sample = converse([AT_MOST_ONE, RIGHT])
    run = sample.agent
    assert (sample.verdict, run.stop) == ("passed", "accepted")
    assert [one.verdict for one in run.rounds] == ["tests_failed", "passed"]
    assert [(turn.role, turn.purpose) for turn in run.turns] == [
        ("programmer", "write"),
        ("test_designer", "design"),
        ("programmer", "revise"),
    ]
    assert all(step in converse.told[0] for step in ("Understand", "Approach", "Pseudocode", "Code"))
    assert all(text in converse.told[1] for text in (AT_MOST_ONE, THREE, "expected: <3> but was: <1>"))
    assert AT_MOST_ONE not in text_of(converse.requests[1])
    assert "JUnit Jupiter" in text_of(converse.requests[1])
    assert (run.tests.accuracy, run.tests.line_coverage) == (1, 1)
    summary = summarize_agents([from_sample(sample)])
    assert (summary.pass_by_round, summary.wrong_to_right) == ((0, 1, 1, 1, 1, 1), 1)
    assert (summary.costs["programmer"].calls, summary.costs["test_designer"].calls) == (2, 1)


def test_a_compile_error_is_repaired_and_the_feedback_holds_no_path(converse):
    sample = converse(["return missing;", RIGHT], mode="compile_repair")
    assert (sample.verdict, sample.agent.stop, sample.agent.tests) == ("passed", "compiles", None)
    assert len(converse.requests) == 2
    feedback = converse.told[1].rpartition("[user]")[2]
    assert "cannot find symbol; symbol: variable missing" in feedback
    assert "/" not in feedback


def test_a_wrong_test_is_set_aside_once_three_bodies_fail_it_alike(converse):
    tests = suite(wrong=THREE.replace("3", "4"), none=NONE)
    sample = converse([RIGHT, f"int a; {RIGHT}", f"int b; {RIGHT}"], [tests])
    assert [one.set_aside for one in sample.agent.rounds] == [(), (), ("wrong",)]
    assert (sample.verdict, sample.agent.stop, sample.agent.tests.accuracy) == ("passed", "accepted", 0.5)


def test_a_repair_that_breaks_a_passing_test_is_undone(converse):
    sample = converse([AT_MOST_ONE, "return 3;", "return oops;"], agents={"max_rounds": 2})
    assert [(one.undone, one.answer) for one in sample.agent.rounds] == [(False, 0), (True, 0), (True, 0)]
    assert AT_MOST_ONE in sample.generated
    assert "undone, because it broke the test none" in converse.told[2]
    assert AT_MOST_ONE in converse.told[2]
    assert sample.agent.stop == "max_rounds"


def test_a_stuck_loop_changes_its_style_and_asks_for_a_new_plan(converse):
    sample = converse([AT_MOST_ONE, AT_MOST_ONE, f"int a; {AT_MOST_ONE}", RIGHT])
    assert [one.feedback_style for one in sample.agent.rounds] == [None, "errors", "trace", "restart"]
    assert ["new plan" in text for text in converse.told] == [False, False, True, True]
    assert AT_MOST_ONE not in converse.told[3]
    assert sample.verdict == "passed"


def test_a_spent_budget_ends_the_loop_before_it_is_overdrawn(converse):
    costly = Completion(method(AT_MOST_ONE), usage={"prompt_tokens": 1000, "completion_tokens": 2000})
    run = converse([costly], agents={"token_budget": 7500}).agent
    assert (run.stop, len(run.rounds)) == ("token_budget", 2)
    assert 6000 < sum(turn.prompt_tokens + turn.completion_tokens for turn in run.turns) <= 7500


def test_tests_get_one_repair_and_are_then_dropped_singly_and_a_false_accept_is_counted(converse):
    again = suite(none=NONE, unknown="Words.missing();", syntax="int = ;", idle="assertTrue(true);")
    sample = converse([AT_MOST_ONE], [suite(unknown="Words.missing();"), again])
    tests = sample.agent.tests
    assert "cannot find symbol" in text_of(converse.requests[2])
    assert (tests.written, tests.compiled, tests.used, tests.repaired) == (4, 2, ("none",), True)
    assert 0 < tests.line_coverage < 1
    summary = summarize_agents([from_sample(sample)])
    assert (summary.false_accepts, summary.accepted, summary.test_compile_rate) == (1, 1, 0.5)


def test_with_no_test_left_the_loop_goes_on_with_the_compiler(converse):
    sample = converse(["return missing;", RIGHT], ["I would rather not."])
    assert (sample.verdict, sample.agent.stop, sample.agent.tests.problem) == (
        "passed",
        "compiles",
        "no test was written",
    )
    assert summarize_agents([from_sample(sample)]).without_tests == 1


def test_a_wrong_test_can_turn_a_right_answer_wrong_and_that_is_counted(converse):
    sample = converse([RIGHT, "return 4;"], [suite(wrong=THREE.replace("3", "4"))])
    assert (sample.verdict, summarize_agents([from_sample(sample)]).right_to_wrong) == ("tests_failed", 1)


def test_a_body_that_hangs_or_exits_fails_only_the_tests_in_which_it_does(converse):
    sample = converse([f"if (word.isEmpty()) System.exit(0); {RIGHT}"], agents={"max_rounds": 0})
    assert (sample.agent.rounds[0].passed, sample.agent.rounds[0].failed) == (("three",), {"none": "ended the JVM"})


def test_a_single_agent_writes_its_tests_in_the_conversation_that_wrote_the_code(converse):
    sample = converse([AT_MOST_ONE, RIGHT], mode="single_agent")
    assert AT_MOST_ONE in text_of(converse.requests[1])
    assert {turn.role for turn in sample.agent.turns} == {"programmer"}
    assert sample.verdict == "passed"


def test_resample_gets_no_feedback_and_chooses_by_agreement(converse):
    sample = converse(
        [AT_MOST_ONE, "return 3;", "return 1 + 2;", "return no;"], mode="resample", agents={"max_rounds": 3}
    )
    draws = [request for request in converse.requests if not wants_tests(request)]
    assert len(set(converse.told)) == 1
    assert [request["temperature"] for request in draws] == [0, 0.8, 0.8, 0.8]
    assert len({request["seed"] for request in draws}) == 4
    assert [one.answer for one in sample.agent.rounds] == [0, 0, 1, 1]


def test_a_fim_programmer_gets_a_comment_beside_its_context_and_the_designer_is_another_model():
    with ScriptedServer(script([f"{AT_MOST_ONE} }}", f"{RIGHT} }}"], [TESTS])) as server:
        sample = evaluate(
            PROJECTS / "maven",
            {"endpoint_url": server.url, "model_name": "coder"},
            "mine",
            COUNT,
            modes={"mine": {"context": "ordered_augmentation", "solver": "agentcoder"}},
            agents={"test_designer": {"llm": {"endpoint_url": server.chat_url, "model_name": "tester"}}},
        )
    assert [request["model"] for request in server.posts] == ["coder", "tester", "coder"]
    prefix = server.posts[2]["prompt"].partition("<|fim_suffix|>")[0]
    assert "// Result: expected: <3> but was: <1>\n" in prefix
    assert "Method invocations used" in prefix
    assert (sample.verdict, sample.oracle) == ("passed", True)


def test_an_interrupted_loop_resumes_from_cached_replies():
    with ScriptedServer(script([method(AT_MOST_ONE), fault(400), method(RIGHT)], [TESTS])) as server:
        llm = {"endpoint_url": server.chat_url, "model_name": "resumed"}
        verdicts = [evaluate(PROJECTS / "maven", llm, "agentcoder", COUNT).verdict for _ in range(2)]
    assert verdicts == ["not_measured", "passed"]
    assert len(server.posts) == 4
    assert server.posts[2] == server.posts[3]


RICH = """```java
import java.time.Duration;
```
```java
class WordsTest {
    private final StringBuilder word;
    WordsTest() { word = new StringBuilder(); }
    @BeforeEach void start() { word.append(Fixtures.WORD); }
    @Nested class Once {
        @BeforeEach void more() { word.append('a'); }
        @Test void counts() { assertEquals(4, Words.count(word.toString(), 'a')); }
    }
    @Nested class Never {
        @BeforeEach void more() { word.setLength(0); }
        @Test void counts() { assertEquals(0, Words.count(word.toString(), 'a')); }
    }
    @TestFactory List<DynamicTest> made() {
        return List.of(DynamicTest.dynamicTest("one", () -> assertEquals(1, Words.count("a", 'a'))));
    }
    @Test void breaksFirst() { Words.count(Duration.parse("?").toString(), 'a'); }
}
class Fixtures { static final String WORD = "banana"; }
class Words { static int count(String word, char letter) { return -1; } }
```"""


def test_nested_classes_helpers_and_constructors_of_a_test_class_keep_their_meaning(converse):
    tests = converse([RIGHT], [RICH]).agent.tests
    assert (tests.written, tests.compiled, tests.repaired) == (4, 4, False)
    assert (tests.used, tests.accuracy) == (("Once.counts", "Never.counts", "made"), 1)


def test_the_answer_is_the_last_version_in_a_reply_and_not_its_pseudocode(converse):
    reply = "\n".join([method(AT_MOST_ONE), method(RIGHT), method("for each letter, add one")])
    assert converse([Completion(reply)], mode="compile_repair").verdict == "passed"
