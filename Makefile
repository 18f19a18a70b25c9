PYTHON ?= python3
BIN := .venv/bin
# Three workers on two cores, since tests wait for each other's builds. tests/conftest.py puts the long files first.
ALL_TESTS := tests -n 3 --dist loadfile --no-loadscope-reorder

# The tests start pytest hundreds of times, and each would compile every plugin again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test oldest quick lint linters tools prerequisites

run: .venv/.local | prerequisites ## Evaluate experiments/quickstart.yaml
	$(BIN)/pytest experiments/quickstart.yaml

test: tools ## Run all the tests
	$(BIN)/pytest $(ALL_TESTS)

oldest: tools ## Run all the tests with the oldest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .tools/oldest
	$(BIN)/uv pip install --quiet --python .tools/oldest --resolution lowest-direct -r pyproject.toml --extra test --editable .
	.tools/oldest/bin/pytest $(ALL_TESTS)

quick: .venv/.test | prerequisites ## Run the tests that start no JVM and no model
	@PYTHON="$(PYTHON)" .ci/prerequisites test
	$(BIN)/pytest tests -m "not slow" -n 2

# The linters come first, since both installations share one installer.
tools: .venv/.test linters | prerequisites
	@PYTHON="$(PYTHON)" .ci/prerequisites test
	tests/install-tools

linters: .venv/.test | prerequisites
	tests/install-tools linters

lint: .venv/.lint .venv/.test linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.ci/lint-java-js

# One stamp for each extra, so that `make run` installs nothing that only the tests need.
.venv/.%: pyproject.toml | prerequisites
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

prerequisites:
	@PYTHON="$(PYTHON)" .ci/prerequisites
