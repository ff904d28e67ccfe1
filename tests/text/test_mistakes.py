import pytest

from earmark.history.commands import error_in, status_of
from earmark.mistakes import mistake_key

MISTAKES = [
    ("wrap bun test", "error: unrecognized subcommand 'bun'\n\nUsage: wrap <COMMAND>", "wrap/bun/unknown"),
    ("cd a && CI=1 wrap bun run lint | tail", "error: unrecognized subcommand 'bun'", "wrap/bun/unknown"),
    ("python x.py", "zsh:1: command not found: python", "python/missing"),
    ("cd a; python -V", "/usr/bin/bash: line 12: python: command not found\r\n", "python/missing"),
    ("python -V", "sh: 1: python: not found", "python/missing"),
    ("python -V", "Python was not found; run without arguments to install it", "python/missing"),
    ("python -V", "python: command not found", "python/missing"),
    ("python -V", "Command 'python' not found, did you mean:", "python/missing"),
    ("python -V", "fish: Unknown command: python", "python/missing"),
    ("tsc --fast", "error TS5023: Unknown compiler option '--fast'.", "tsc/--fast/unknown"),
    ("just lint", "error: Justfile does not contain recipe `lint`.", "just/lint/unknown"),
    ("head a", "head : The term 'head' is not recognized as the name of a cmdlet", "head/missing"),
    ("sed -n 1p a | cat -A", "cat: illegal option -- A\nusage: cat [-belnstuv]", "cat/-A/unknown"),
    ("wrap proxy cat -nA a", "cat: illegal option -- A", "cat/-A/unknown"),
    ("ls -P | grep needle -oP", "grep: invalid option -- P", "grep/-P/unknown"),
    ("git status --cached", "error: unknown option `cached'", "git/status/--cached/unknown"),
    ("git stats", "git: 'stats' is not a git command. See 'git --help'.", "git/stats/unknown"),
    ("tool sync --dry=1", "\x1b[31mError:\x1b[0m unknown flag: --dry", "tool/sync/--dry/unknown"),
    ("pytest --cov=a", "pytest: error: unrecognized arguments: --cov=a", "pytest/--cov/unknown"),
    ("find . -printf x", "find: -printf: unknown primary or operator", "find/-printf/unknown"),
    ("gh pr view 1 --json title,merged", 'Unknown JSON field: "merged"', "gh/merged/unknown"),
    ("npm run lint", 'npm error Missing script: "lint"', "npm/lint/unknown"),
    ("bun run lint", 'error: Script not found "lint"', "bun/lint/unknown"),
    ("make check", "make: *** No rule to make target 'check'.  Stop.", "make/check/unknown"),
    ("python3 -m pytest", "/usr/bin/python3: No module named pytest", "python3/pytest/unknown"),
    ("cd src/ && ls", "bash: line 1: cd: src/: No such file or directory", "cd/src/folder"),
    ("cd src && ls", "(eval):cd:1: no such file or directory: src", "cd/src/folder"),
    ("cargo test", "error: could not find `Cargo.toml` in `/a` or any parent directory", "cargo/elsewhere"),
    ("git add app/[slug]/a.ts", "(eval):1: no matches found: app/[slug]/a.ts", "zsh/glob"),
    ("grep -r a --include=*.go", "zsh:3: no matches found: --include=*.go", "zsh/glob"),
    ("ls; echo ===", "(eval):1: == not found", "zsh/equals"),
    ("false; status=$?", "zsh:1: read-only variable: status", "status/reserved"),
    ("sed -i s/a/b/ a.txt", 'sed: 1: "a.txt": command a expects \\ followed by text', "sed/in-place"),
]


@pytest.mark.parametrize(("command", "output", "key"), MISTAKES)
def test_a_mistake_has_one_key_in_its_whole_output_and_in_the_indexed_part(command, output, key):
    long_output = "".join(f"step {number}\n" for number in range(2000)) + output

    assert mistake_key(command, output) == f"mistake:{key}"
    assert mistake_key(command, long_output) == f"mistake:{key}"
    assert mistake_key(command, error_in(long_output)) == f"mistake:{key}"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "FAILED test_a.py::test_b - AssertionError"),
        ("go test ./...", "Error: unknown flag: --bogus\n--- FAIL: TestFlags"),
        ("cat log.txt", "bash: python: command not found"),
        ("grep -r python log.txt", "bash: python: command not found"),
        ("cat > a.sh <<'EOF'\npython a.py\nEOF\nsh a.sh", "a.sh: line 1: python: command not found"),
        ("cat a.txt", "cat: a.txt: No such file or directory"),
        ("which ffmpeg", "ffmpeg not found"),
        ("", "error: unknown flag: --a"),
        ("ls", ""),
    ],
)
def test_other_output_has_no_key(command, output):
    assert mistake_key(command, output) is None


def test_a_mistake_behind_a_pipe_is_a_failure():
    status = status_of("cat -A a.txt | head", 0, "cat: illegal option -- A", only_looks=True)

    assert status == "failed"
