PYTHON ?= python$(shell cat .python-version)
ACTIVATE = PATH="$$PWD/.venv/bin:$$PATH"; export PATH;

.PHONY: help setup system test lint demo demo-recipe

help:
	@echo "make demo          set up what restoring needs, restore some real speech, say where to listen"
	@echo "make demo-recipe   set everything up, run a whole recipe on a synthetic talker, say where to listen"
	@echo "make test          set everything up, run the tests"
	@echo "make lint          set everything up, run ruff, mypy, import-linter and shellcheck"
	@echo "make setup         only set up: system packages, .venv and the Python packages"

system:
	@tools/install_system.sh "$(PYTHON)"

.venv/installed: setup.cfg constraints.txt tools/install_python.sh | system
	tools/install_python.sh "$(PYTHON)" .venv
	@touch $@ .venv/installed-demo

.venv/installed-demo: setup.cfg constraints.txt tools/install_python.sh | system
	tools/install_python.sh "$(PYTHON)" .venv demo
	@touch $@

setup: .venv/installed

test: setup
	.venv/bin/python -m pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: setup
	$(ACTIVATE) tools/lint.sh

demo: .venv/installed-demo
	.venv/bin/cr demo demo/listen

demo-recipe: setup
	$(ACTIVATE) cd egs/chime2_grid && ./run.sh --work-dir ../../demo --config conf/demo.conf
	@echo "To listen, open $$PWD/demo/exp/report/index.html in a browser. The scores are in demo/exp/RESULTS.md."
