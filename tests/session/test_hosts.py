import os
import shutil

import pytest

from tests.support.faults import findings, mixed_answer, undisturbed
from tests.support.hosts import ssh_host
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow


def test_two_hosts_measure_what_one_machine_does_and_one_that_differs_is_refused(lab, tmp_path_factory):
    top, hidden = tmp_path_factory.mktemp("hosts"), (lab.path, os.environ["METHODGEN_CACHE_DIR"])
    with (
        ScriptedServer(mixed_answer) as server,
        ssh_host("north", top / "north", hidden) as north,
        ssh_host("south", top / "south", hidden) as south,
    ):
        lab.experiment(server=server)
        for name in ("north", "south"):
            shutil.copytree(lab.path / "maven", top / name / "work/maven")
            shutil.copy(lab.path / "e.yaml", top / name / "work")
        expected = undisturbed(lab)
        everywhere = ("-d", "--tx", north, "--tx", south)
        (lab.path / "out.xml").touch()

        result = lab.run(*everywhere, "--junitxml", "out.xml")

        assert result.ret == 0
        assert findings(lab.results) == expected
        assert len(lab.junit("out.xml")) == 6
        assert sorted(path.name for path in top.glob("south/work/[!.]*")) == ["e.yaml", "maven"]
        assert all(list(top.glob(f"{name}/cache/projects/*/verdicts/*.json")) for name in ("north", "south"))

        (top / "north/work/e.yaml").write_text((lab.path / "e.yaml").read_text().replace("7b", "14b"))
        (top / "south/work/maven/NOTES").touch()
        refused = lab.run(*everywhere)
        unreachable = lab.run("-d", "--tx", north.replace("//python=", "//python=/nowhere"))

    assert refused.ret == unreachable.ret == pytest.ExitCode.USAGE_ERROR
    refused.stderr.fnmatch_lines(
        ["*The host north is refused. Its settings or its model differ*", "The host south is refused. Its project*"]
    )
    unreachable.stderr.fnmatch_lines(["*Cannot start Python on the host north*"])
