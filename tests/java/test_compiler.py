from contextlib import closing

import pytest

from pytest_methodgen.java.jdk import find_jdk
from pytest_methodgen.java.jvm import Jvm


@pytest.mark.slow
def test_the_warm_compiler_can_patch_a_module_more_than_once(tmp_path):
    options = ["--patch-module", f"java.sql={tmp_path}", "-d", str(tmp_path)]

    with closing(Jvm.for_javac(find_jdk(None), "Compiler")) as jvm:
        for _ in range(2):
            jvm.send(options=options, sources={"A.java": "class A { }"}, replaced={})
            assert "messages" in jvm.receive()
