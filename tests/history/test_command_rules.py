import pytest

from earmark.history.commands import MOST_ERROR_CHARACTERS, cut, error_in, purpose_of, status_of
from earmark.history.shell_writes import here_documents


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cd src && grep -rn 'a|b > c' . 2>/dev/null | head -5",
        "sed -n '1,80p' main.go",
        "git -C lib log --oneline; git branch",
        "LC_ALL=C find . -name '*.py' | xargs wc -l",
        'for f in *.md; do echo "$f"; cat "$f"; done',
        "# what is here\ngh pr view 12",
        "grep earmark notes.md",
    ],
)
def test_a_command_that_only_looks(command):
    assert purpose_of(command) == "looks"


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "ls && pytest | tail",
        "cat > a.py <<'EOF'\nls\nEOF",
        "sed -i 's/a/b/' a.py",
        "find . -name '*.tmp' -delete",
        "ls | xargs rm",
        "echo $(rm a)",
        "git branch -D old",
        "gh api -X POST repos/a/b/issues",
        "catalogue --build",
        "git commit -m 'Teach\nearmark to search'",
    ],
)
def test_a_command_that_does_something(command):
    assert purpose_of(command) == "works"


@pytest.mark.parametrize(
    "command", ["earmark search x", "cd a && ~/bin/earmark | head", "python3 -m earmark_cli show 1"]
)
def test_a_command_that_runs_earmark(command):
    assert purpose_of(command) == "earmark"


@pytest.mark.parametrize(
    "summary",
    [
        "--- FAIL: TestPrune (0.00s)",
        " 3 fail",
        "===== 1 failed, 9 passed in 0.2s =====",
        "2 failed, 9 passed in 0.2s",
        "=== 3 passed, 1 warning, 1 error in 0.1s ===",
        "FAILURES!\nTests: 3, Assertions: 3, Failures: 1.",
        "67% tests passed, 1 tests failed out of 3",
        "\t Executed 3 tests, with 1 failure (0 unexpected) in 0.1 seconds",
        "** TEST FAILED **",
        "ERROR: failed to solve: process did not complete successfully: exit code: 1",
        "Error: Cannot find module 'x'\n    at load\n\nNode.js v22.1.0",
        "Tests:       1 failed, 2 passed",
        "test result: FAILED. 1 passed; 1 failed",
        "\x1b[31merror[E0308]\x1b[0m: mismatched types",
        "src/a.ts(3,5): error TS2322: Type 'string' is not assignable",
        "./main.go:9:2: undefined: prune",
        "make: *** [all] Error 2",
        "Found 2 errors in 1 file",
        "error: unrecognized subcommand 'tset'",
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1',
    ],
)
def test_a_summary_behind_a_pipe_is_a_failure(summary):
    assert status_of("check | tail", 0, f"running\r\n{summary}\r\n", only_looks=False) == "failed"
    assert status_of("cat log | tail", 0, summary, only_looks=True) == "ok"


@pytest.mark.parametrize(
    "output",
    [
        "error: the queue is full\n 12 pass\n 0 fail",
        "100% tests passed, 0 tests failed out of 3",
        "Executed 3 tests, with 0 failures",
        "Node.js v22.1.0",
        "(pass) it reports 3 failed uploads",
        "Found 2 errors (2 fixed, 0 remaining).",
        "✖ 3 problems (0 errors, 3 warnings)",
        "test result: ok. 4 passed; 0 failed",
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n5 passed',
    ],
)
def test_the_word_error_is_no_failure(output):
    assert status_of("check | tail", 0, output, only_looks=False) == "ok"


def test_a_search_that_finds_nothing_and_an_interrupted_command_have_not_failed():
    assert status_of("rg pear", 1, "", only_looks=True) == "ok"
    assert status_of("rg pear nowhere", 2, "No such file", only_looks=True) == "failed"
    assert status_of("make", 130, "^C", only_looks=False) == "unknown"


def test_the_excerpt_holds_the_error_from_the_middle_of_a_long_output():
    filler = [f"compiling module {number}" for number in range(20_000)]
    error = "src/press.c:12:3: error: 'pulp' undeclared"
    excerpt = error_in("\n".join([*filler[:10_000], error, *filler[10_000:], "build stopped"]))
    assert error in excerpt
    assert excerpt.endswith("build stopped")
    assert len(excerpt) <= MOST_ERROR_CHARACTERS


def test_the_verdict_outranks_errors_that_passing_tests_logged():
    logged = [f"error: expected trouble number {number} in a passing test" for number in range(200)]
    assert "(fail) prunes pears" in error_in("\n".join([*logged[:100], "(fail) prunes pears", *logged[100:]]))


def test_no_word_is_cut_in_half():
    assert cut("export KEY abcdef_123456", 18) == "export KEY"


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat > a.py <<'EOF'\nfeed()\nEOF", ["/zoo/a.py"]),
        ("mkdir -p src && cd src && cat <<EOF >> 'a b.py'\nfeed()\nEOF\nmake", ["/zoo/src/a b.py"]),
        ("cat <<-END | tee /zoo/a.py > /dev/null\nfeed()\n\tEND", ["/zoo/a.py"]),
        ("tee a.py <<A\nfeed()\nA\ncat >b.py <<B\nfeed()\nB", ["/zoo/a.py", "/zoo/b.py"]),
        ("cat > /tmp/scratch.py <<EOF\nfeed()\nEOF", []),
        ("cd $(mktemp -d) && cat > a.py <<EOF\nfeed()\nEOF", []),
        ("cat > $name <<EOF\nfeed()\nEOF", []),
        ("python - > out.txt <<EOF\nfeed()\nEOF", []),
        ("git commit -m \"$(cat <<'EOF'\ncat > a.py <<X\nfeed()\nX\nEOF\n)\"", []),
    ],
)
def test_the_files_that_a_command_writes_out(command, paths):
    assert list(here_documents(command, "/zoo")) == [(path, "@@ -0,0 +1,1 @@\n+feed()") for path in paths]
