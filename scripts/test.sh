#!/usr/bin/env bash
# Installs all that the checks need, then lints, type-checks and tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh" dev
ruff check .
ruff format --check .
lint-imports --no-cache
mypy
pytest "$@"
