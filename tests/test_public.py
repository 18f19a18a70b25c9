import pytest_methodgen
from pytest_methodgen import errors


def test_the_public_names_are_these_and_each_can_be_imported():
    released = (
        "Backend CallGraph Document ModelError ModelUnavailableError Query Reply Request Sample Task load_call_graph"
    )
    added = "ConfigError Judgement MethodgenError ProjectError Scorer Solver SolverTools TaskJudge ToolError Verdict"

    assert set(pytest_methodgen.__all__) == {*released.split(), *added.split(), "open_judge", "Behaviour", "Witness"}
    assert all(getattr(pytest_methodgen, name) for name in pytest_methodgen.__all__)
    assert not hasattr(pytest_methodgen, "Experiment")


def test_every_error_is_a_public_one_or_a_kind_of_one():
    public = tuple(getattr(errors, name) for name in ("ConfigError", "ModelError", "ProjectError", "ToolError"))
    kinds = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, Exception)]

    assert [kind for kind in kinds if not issubclass(kind, public)] == [errors.MethodgenError]
