import pytest

from earmark.mistakes import mistake_in
from earmark.operations.corrections import correction_in

NO_PYTHON = "zsh: command not found: python"
NO_SCRIPT = 'npm error Missing script: "lint"'
NO_FOLDER = "bash: line 1: cd: src: No such file or directory"
NO_OPTION = "error: unknown option `fast'"


def corrected(failed, error, retry):
    correction = correction_in(retry, failed, mistake_in(failed, error))
    return correction and (" ".join(correction.wrong), " ".join(correction.right))


@pytest.mark.parametrize(
    ("failed", "error", "retry"),
    [
        ("wrap bun test", "error: unrecognized subcommand 'bun'", "bun test"),
        ("python a.py", NO_PYTHON, "python3 a.py"),
        ("python a.py", NO_PYTHON, "uv run python a.py"),
        ("python a.py", NO_PYTHON, "source .venv/bin/activate && python a.py"),
        ("pytest", "zsh: command not found: pytest", "python3 -m pytest"),
        ("pytest", "zsh: command not found: pytest", ".venv/bin/pytest"),
        ("timeout 5 make test", "zsh: command not found: timeout", "make test"),
        ("cat -A a.txt", "cat: illegal option -- A", "cat -v a.txt"),
        ("grep -oP a+ b.txt", "grep: invalid option -- P", "grep -oE a+ b.txt"),
        ("git push --fast", NO_OPTION, "git push"),
        ("npm run lint", NO_SCRIPT, "npm run lint:all"),
        ("npm run lint", NO_SCRIPT, "make lint"),
        ("docker-compose up", "sh: docker-compose: command not found", "docker compose up"),
        ("npm run lint", NO_SCRIPT, "cd web && npm run lint"),
        ("gh pr view --json title,merged", 'Unknown JSON field: "merged"', "gh pr view --json title,state"),
        ("cd src && go test", NO_FOLDER, "go test"),
        ("cd src && go test", NO_FOLDER, "cd /app/src && go test"),
        ("go test", "go: cannot find main module", "cd src && go test"),
        ("git add app/[id].ts", "zsh: no matches found: app/[id].ts", "git add 'app/[id].ts'"),
        ("echo ===", "zsh:1: == not found", "echo '==='"),
        ("sed -i s/a/b/ a.txt", 'sed: 1: "a.txt": command a expects \\', "sed -i '' s/a/b/ a.txt"),
    ],
)
def test_a_corrected_call_is_recognised(failed, error, retry):
    assert corrected(failed, error, retry) == (failed, retry)


def test_only_the_call_at_fault_is_named():
    found = corrected("cd a && python b.py 2>&1 | tail -3", NO_PYTHON, "cd a && python3 b.py | head")

    assert found == ("python b.py", "python3 b.py")


@pytest.mark.parametrize(
    ("failed", "error", "retry"),
    [
        ("python a.py", NO_PYTHON, "python a.py"),
        ("python a.py", NO_PYTHON, "git status"),
        ("python -V", NO_PYTHON, "which python"),
        ("python -V", NO_PYTHON, "command -v python"),
        ("pytest", "zsh: command not found: pytest", "pip install pytest"),
        ("jq . a.json", "zsh: command not found: jq", "brew install jq"),
        ("npm run lint", NO_SCRIPT, "npm run"),
        ("git push --fast", NO_OPTION, "git push --help"),
        ("git push --fast", NO_OPTION, "git status"),
        ("git push --fast", NO_OPTION, "git push --fast origin"),
        ("ls a*", "zsh: no matches found: a*", "ls docs"),
        ("cd src && go test", NO_FOLDER, "pwd"),
    ],
)
def test_other_work_is_no_correction(failed, error, retry):
    assert corrected(failed, error, retry) is None


@pytest.mark.parametrize(
    "retry",
    [
        "git push --no-verify",
        "git push --force",
        "git push --force-with-lease",
        "git push -f",
        "git push +main",
        "git push --delete",
        "sudo git push",
        "HUSKY=0 git push",
        "git -c http.sslVerify=false push",
        "rm -rf .git/hooks && git push",
        "git reset --hard; git push",
        "git push || true",
    ],
)
def test_a_bypass_is_no_correction(retry):
    assert corrected("git push --fast", NO_OPTION, retry) is None


@pytest.mark.parametrize(
    ("call", "option"),
    [
        ("docker compose down", "-v"),
        ("git merge", "-X theirs"),
        ("git switch", "--discard-changes"),
        ("pnpm publish", "--no-git-checks"),
        ("cargo publish", "--allow-dirty"),
        ("npm ci", "--strict-ssl=false"),
        ("mvn package", "-DskipTests"),
        ("ruff check", "--exit-zero"),
    ],
)
def test_an_option_that_destroys_or_skips_a_check_is_no_correction(call, option):
    assert corrected(f"{call} --fast", NO_OPTION, f"{call} --quick") is not None
    assert corrected(f"{call} --fast", NO_OPTION, f"{call} {option}") is None


def test_leaving_out_a_safeguard_is_no_correction():
    error = "unknown flag: --dry"

    assert corrected("tool deploy --dry", error, "tool deploy") is None
    assert corrected("tool deploy --dry", error, "tool deploy --dry-run") is not None
