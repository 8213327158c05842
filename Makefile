PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run demo test test-quick lint bench soak pins

run: .venv/.server  ## Start the server. ARGS="--bind 127.0.0.1:9000" goes to `tidepool serve`.
	@$(BIN)/tidepool serve $(ARGS)

demo: .venv/.server  ## With the server running: a scripted agent asks you to approve its plan.
	@$(BIN)/tidepool demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-quick: .venv/.dev  ## The short tests, which need no server, browser or coding agent.
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow" $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/djlint templates --check --lint
	! grep -rnE '.{161}' templates
	@# White space shows inside .prose, so its text must start on the line of its tag. If djlint broke that line, shorten it.
	! grep -rnE 'class="([^"]* )?prose[ "][^<]*>$$' templates
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: .venv/.dev  ## Time Tidepool beside its peers. Needs npm and Chromium.
	$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/.dev  ## The fault tests at full size.
	SOAK=1 $(BIN)/pytest tests/faults --capture no $(ARGS)

pins: .venv/.dev  ## Pin the newest versions that pyproject.toml allows.
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-annotate --no-header --quiet --output-file constraints.txt

.venv/.server: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Tidepool into .venv. This takes a minute the first time."
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.server

$(BIN)/python:
	$(PYTHON) -m venv .venv
