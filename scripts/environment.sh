# Shared by the scripts beside it: sets $root and $venv, and offers prepare_environment and prepare_tools.
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv=$root/.venv

find_python() {
    for candidate in ${PYTHON:-} python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "earmark needs Python 3.11 or newer. Install one, or name it in PYTHON." >&2
    return 2
}

# prepare_environment [EXTRA]: installs the checkout into .venv, unless that is up to date.
prepare_environment() {
    stamp=$venv/installed${1:+-$1}
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    echo "Setting up $venv ..." >&2
    python=$(find_python)
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear "$venv" >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e "$root${1:+[$1]}" >&2 </dev/null
    echo "$wanted" | tee "$venv/installed" >"$stamp"
}

# prepare_tools: installs Node 22, Bun and pi into .tools, unless that is up to date.
prepare_tools() {
    tools=$root/.tools
    packages="node@22 @earendil-works/pi-coding-agent@1.10.0 proper-lockfile@4.1.2 typescript@5.9 bun@1.5.0"
    if [ "$(cat "$tools/installed" 2>/dev/null)" != "$packages" ]; then
        if command -v npm >/dev/null; then
            echo "Installing Node 22, Bun and pi into $tools ..." >&2
            mkdir -p "$tools"
            # shellcheck disable=SC2086
            npm install --prefix "$tools" --no-audit --no-fund --loglevel=error $packages >&2
            echo "$packages" >"$tools/installed"
        else
            echo "npm was not found, so the tests that run real pi cannot run." >&2
        fi
    fi
}
