# Shared by the scripts beside it: sets $root and $venv, and offers prepare_environment.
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
