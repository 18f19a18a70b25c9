"""Time and memory to cut and score replies of 64 KB that repeat themselves, as a model's do when it gets stuck.

    python benchmarks/replies.py [RANDOM_SHAPES [SEED]]

Each reply is a start, a piece that is repeated, a middle, and a second repeated piece. The known hard shapes come
first, and then random ones. Each runs in a process of its own, as a chat reply and as a completion.
"""

import multiprocessing
import random
import resource
import sys
import time
from types import SimpleNamespace

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.metrics.scorers import LARGEST_SCORED_BYTES, with_scores
from pytest_methodgen.records import Task
from pytest_methodgen.results.record import unmeasured

MOST_SECONDS, MOST_MEGABYTES, PATIENCE_SECONDS = 2, 200, 10
TRUTH = "StringBuilder b = new StringBuilder(); for (int i = 0; i < x; i++) { b.append(i); } return b.toString();"
TASK = Task(
    method_id="C#f(int)",
    file_path="C.java",
    class_fqn="C",
    method_name="f",
    signature="String f(int x)",
    before="class C { String f(int x) ",
    after=" }",
    declaration_start=10,
    class_headers=((0, 9),),
)
Shape = tuple[str, str, str, str, str]
KNOWN: list[Shape] = [
    ("return b", ".append(x)", "", "", ";}"),
    ("return ", "(", "x", ")", ";}"),
    ("return ", "x+", "x", "", ";}"),
    ("", "a=", "x", "", ";}"),
    ("", "a#=", "x", "", ";}"),
    ("", "int a#=x;", "", "", "}"),
    ("", "{int a;a++;}", "", "", "}"),
    ("", "{", "", "}", "}"),
    ("", ";", "", "", "}"),
    ("return ", "a->", "x", "", ";}"),
    ("return ", "x instanceof A a&&", "x", "", ";}"),
    ("", "if(x)a();else ", "b();", "", "}"),
    ("", "String f(int x){", "", "}", ""),
    ("String f(", "A<", "B", ">", " x){return x;}"),
    ("", "@A ", "String f(int x){return x;}", "", ""),
    ("", "```\n", "", "", ""),
    ("", "```java\nreturn x;\n```\n", "", "", ""),
    ("", "```\n/*\n```\n", "", "", ""),
    ("", '"</think>"', "", "", ""),
    ("{", "<s>", "}", "", "}"),
    ("return ", "!<", "", "", ""),
    ("return f(x)", "!<", "", "", ";}"),
    ("return ", "&!", "", "", "{return x;}"),
    ("[", ")+", "{", "", ";}"),
    ("return ", "#", "", "", ";}"),
    ("return ", "\\u0041", "", "", ";}"),
    ("x();\n", " ", "", "", ""),
    ("", "This is so.\n", "return x;", "", ""),
]
PIECES = (
    *"(){}[]<>;,.=+-*/?:@'\"\\`~!&|$ \n\ta1Aé",
    *("a#", "```", "```java\n", "/*", "*/", "//", '"""', "->", "::", "\\u0022", "<s>", "<|", "</think>", "..."),
    *("new ", "class ", "int ", "if", "else ", "case ", "import ", "throws ", "return ", "f(int x)", "It is so.\n"),
)


def reply_of(shape: Shape) -> str:
    """A `#` after a letter in a repeated piece becomes a counter."""
    start, first, middle, second, end = shape
    room, left, right = LARGEST_SCORED_BYTES - len(start + middle + end), list[str](), list[str]()
    while (room := room - len((first + second).replace("a#", f"a{len(left)}").encode())) >= 0:
        right.append(second.replace("a#", f"a{len(left)}"))
        left.append(first.replace("a#", f"a{len(left)}"))
    return "".join([start, *left, middle, *right, end])


def random_shape(chance: random.Random) -> Shape:
    def some(least: int, most: int) -> str:
        return "".join(chance.choices(PIECES, k=chance.randint(least, most)))

    start = chance.choice(["", "return ", "String f(int x) {", "```java\n"]) + some(0, 1)
    return start, some(1, 3), some(0, 1), some(0, 1), chance.choice(["", ";}", "{return x;}"])


NO_OTHER_FILES = SimpleNamespace(is_main=lambda path: True, read={TASK.file_path: TASK.starting_file}.get)


def measure(reply: str, chat: bool) -> tuple[float, float]:
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    body = read_reply(reply, TASK, NO_OTHER_FILES, chat=chat).body
    with_scores(unmeasured("only scored"), TASK, TRUTH, body or "", unify_identifiers=True)
    return time.process_time() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main(count: int = 300, seed: int = 1) -> int:
    chance, figures = random.Random(seed), []
    for shape in [*KNOWN, *(random_shape(chance) for _ in range(count))]:
        for chat in (False, True):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                try:
                    figures.append(pool.apply_async(measure, (reply_of(shape), chat)).get(PATIENCE_SECONDS))
                except multiprocessing.TimeoutError:
                    figures.append((float("inf"), 0))
            if figures[-1][0] > MOST_SECONDS or figures[-1][1] > MOST_MEGABYTES:
                print("{:.1f} s, {:.0f} MB:".format(*figures[-1]), shape, "chat" * chat, flush=True)
                break
    seconds, megabytes = map(max, zip(*figures, strict=True))
    print(f"{len(figures)} replies: at most {seconds:.2f} s and {megabytes:.0f} MB")
    return seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
