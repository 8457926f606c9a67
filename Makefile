PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-full lint bench docs

demo: .venv/dev
	@run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/pyramid-envs train configs/demo.yaml --out $$run && \
	$(BIN)/pyramid-envs eval $$run --against heuristic --seed 1 && \
	echo "To play against it, run: $(BIN)/pyramid-envs serve --open" && \
	echo "Then choose Freeze Tag, and give a seat to $$run."

test: .venv/dev
	$(BIN)/python -m pytest -q -n 2

test-full: .venv/dev .venv/full
	$(BIN)/python -m pytest -q -n 2 -m ""

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: .venv/bench
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.own_games
	$(BIN)/python -m benchmarks.own_network

docs: .venv/dev .venv/docs
	$(BIN)/python -m tools.game_pages
	$(BIN)/python -m tools.training_pages
	$(BIN)/mkdocs build
	@echo "The site is in site/. To read and search it, run: $(BIN)/mkdocs serve"

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp file for each extra that is installed.
.venv/dev .venv/full .venv/bench .venv/docs: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$(@F)]"
	touch $@
