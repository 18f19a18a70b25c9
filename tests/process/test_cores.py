import pytest

from pytest_methodgen.llm.engine import loading
from pytest_methodgen.process.cores import quota_cores


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 2),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/jobs/one", {"jobs/cpu.max": "300000 100000", "jobs/one/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/abc", {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_the_quota_is_the_lowest_of_the_control_groups(tmp_path, membership, files, cores):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert quota_cores(tmp_path, tmp_path / "membership") == cores


@pytest.mark.parametrize(("workers", "most_at_once", "threads"), [("1", None, 4), ("2", None, 2), ("8", 1, 4)])
def test_the_embedded_model_shares_the_quota_and_not_the_hosts_cores(monkeypatch, workers, most_at_once, threads):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("PYTEST_XDIST_WORKER_COUNT", workers)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 64)
    monkeypatch.setattr(loading, "core_count", lambda: 4)
    assert loading.thread_count(most_at_once) == threads
