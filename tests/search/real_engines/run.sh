#!/bin/sh
# Installs OpenSearch and Meilisearch from conda-forge, once, and checks the search backends against them.
# Needs micromamba and about 1 GB of disk. ENGINES_DIR is where they go; PYTHON runs pytest.
set -eu
cd "$(dirname "$0")/../../.."

ENGINES_DIR="${ENGINES_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/webcluster-engines}"
export ENGINES_DIR

if [ ! -x "$ENGINES_DIR/bin/opensearch" ] || [ ! -x "$ENGINES_DIR/bin/meilisearch" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install the search engines; install it and run this again" >&2
        exit 1
    fi
    micromamba create --yes --prefix "$ENGINES_DIR" --override-channels --channel conda-forge \
        opensearch=3.5.0 meilisearch=1.5.1
fi

exec "${PYTHON:-.venv/bin/python}" -m pytest tests/search/real_engines/check_engines.py "$@"
