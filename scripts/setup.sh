# Sourced by the other scripts: makes .venv, installs sigtorch with the extras in $1, activates it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
stamp=".venv/installed-${1:-plain}"
if ! cmp -s pyproject.toml "$stamp"; then
    python -m pip install --quiet --editable ".${1:+[$1]}"
    cp pyproject.toml "$stamp"
fi
