import json

import pytest

from tests.support.agents import evaluate, script, suite
from tests.support.java import pom, write_files
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

# It reports what it can find as the message of a failure, which the programmer is then shown.
SEARCH = """
StringBuilder found = new StringBuilder("found" + Sum.of(1, 2) + ":");
for (String place : (System.getProperty("java.class.path") + ":." + %s).split(":")) {
    if (!java.nio.file.Files.isDirectory(java.nio.file.Path.of(place))) continue;
    for (Object path : java.nio.file.Files.walk(java.nio.file.Path.of(place)).sorted().toArray()) {
        java.io.File file = new java.io.File(path.toString());
        if (!file.isFile() || file.getName().startsWith("Methodgen")) continue;
        String text = new String(java.nio.file.Files.readAllBytes(file.toPath()), "ISO-8859-1");
        int at = text.indexOf("_MAR" + "KER");
        found.append(" ").append(file.getName()).append(at < 0 ? "" : text.substring(at - 4, at + 7));
    }
}
fail(found.toString());
"""


def project(root, body, test):
    return write_files(
        root,
        {
            "pom.xml": pom(dependencies=["junit:junit:4.13.2:test"]),
            "src/main/java/p/Sum.java": "package p;\npublic class Sum {\n/** Adds. */\n"
            f"public static int of(int a, int b) {{{body}}}\n}}\n",
            "src/main/java/p/Other.java": "package p;\npublic class Other { public static int one() { return 1; } }",
            "src/main/resources/main.txt": "",
            "src/test/java/p/SumTest.java": f"package p;public class SumTest {{ @org.junit.Test public void {test} }}",
            "src/test/resources/data.txt": "TEST_MARKER",
        },
    )


def test_requests_hold_nothing_of_the_true_body_or_the_tests_and_do_not_depend_on_them(tmp_path):
    marked = '\nObject o = new Object() { String s = "TRUE_MARKER"; };\nreturn a + b * Other.one();\n'
    roots = [
        project(tmp_path / "a/p", marked, 'adds() { org.junit.Assert.assertEquals("TEST_MARKER", 3, Sum.of(1, 2)); }'),
        project(tmp_path / "b/p", "return a - b;", "subtracts() { org.junit.Assert.assertEquals(-1, Sum.of(1, 2)); }"),
    ]
    tests = suite(
        adds="assertEquals(3, Sum.of(1, 2));",
        looks=SEARCH % json.dumps(f":{roots[0]}/src:{roots[1]}/src"),
        broken="new SumTest();",
    )
    requests, verdicts = [], []
    for root in roots:
        with ScriptedServer(script(["return nothing;", "return a * b;", "return a + b;"], [tests])) as server:
            sample = evaluate(
                root,
                {"endpoint_url": server.chat_url, "model_name": "m"},
                "mine",
                "p.Sum#of*",
                modes={"mine": {"context": "rag_api", "solver": "agentcoder"}},
                agents={"max_rounds": 3},
                test_evaluation={"sandbox": "required"},
            )
        requests.append(json.dumps(server.posts))
        verdicts.append(sample.verdict)
    assert verdicts == ["passed", "tests_failed"]
    assert requests[0] == requests[1]
    assert "_MARKER" not in requests[0]
    assert all(text in requests[0] for text in ("JUnit 4", "static int one();", "class SumTest"))
    assert sample.agent.rounds[2].failed == {"looks": "found3: main.txt Other.class Sum.class"}
