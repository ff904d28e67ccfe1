"""What a command line and its output tell, whichever agent ran it."""

import re
from functools import lru_cache
from string import ascii_letters, digits
from typing import Literal

from earmark.mistakes import mistake_in
from earmark.text.clean import printable, without_colours
from earmark.text.words import ERROR_WORDS

MOST_ERROR_CHARACTERS = 1500
_SHORT_CHARACTERS = 600
_MOST_LINE_CHARACTERS = 300
# Summaries stand at the end of an output. Of a huge one, only both ends are searched for errors.
_SUMMARY_CHARACTERS = 6000
_END_CHARACTERS = 500_000
_INTERRUPTED = 130
_WORD_CHARACTERS = f"{ascii_letters}{digits}_-+/=.:@%"

# What says nothing of the programs that run: quoted text, here-documents, comments and discarded output.
_INERT = re.compile(
    r"""'[^']*'|"(?:[^"\\]++|\\.)*+"|\\.|<<-? ?['"]?(\w+)['"]?(?:.*?\n\s*\1\b|.*)|\#(?<!\S\#)[^\n]*"""
    r"|>(?:&[12]| ?/dev/null| ?\$null)",
    re.DOTALL,
)
_BEFORE_PROGRAM = (
    r"[\s({!]*+(?:(?:\w+=[^\s|;&`(]*|rtk|time|timeout \w+|xargs(?: -\S+)*|do|then|else|if) ++)*+"
)
_LOOKING_PROGRAM = (
    r"(?:cat|bat|head|tail|less|nl|wc|ls|tree|find|fd|stat|file|du|df|pwd|cd|grep|egrep|rg|ag|sed|awk|jq|cut|tr"
    r"|sort|uniq|column|diff|cmp|od|xxd|strings|echo|printf|which|type|command -v|basename|dirname|realpath"
    r"|readlink|date|whoami|uname|ps|pgrep|lsof|printenv|true|test|\[|for|done|fi|read|sleep|go (?:doc|env|list)"
    r"|git(?: -C \S*| --no-pager)* (?:status|log|diff|show|blame|grep|ls-\w+|rev-\w+|merge-base|describe|reflog"
    r"|cat-file|shortlog|check-ignore|(?:stash|worktree) list|remote -v"
    r"|branch(?= *+(?:$|[|;&\n)]|-[arv]|--(?:sh|li|con))))"
    r"|gh \w+ (?:view|list|diff|checks|status)|gh search|gh api(?![^|;&\n]* (?:-[XfF]|--method|--field|--input))"
    r"|(?i:(?:Get|Select|Measure|Format|Where|Sort)-\w+|Test-Path|Set-Location))(?![\w.=-])"
)
_SEPARATOR = r"[|;&\n`]|\$\("
_OTHER_PROGRAM = re.compile(
    rf"[|;&\n`(](?!{_BEFORE_PROGRAM}(?:{_LOOKING_PROGRAM}|(?:\w+=[^\s|;&`(]*)?\s*+(?:$|[|;&`()}}])))"
)
_WRITES = re.compile(r">|sed (?:-\w+ )*(?:-[a-zA-Z]*i|--in-place)| -delete| -exec (?!grep|cat|ls|wc|head)")
_EARMARK = (
    rf"(?:^|{_SEPARATOR}){_BEFORE_PROGRAM}(?:uvx |(?:uv|pipx) run |\S*python\S* -m )?"
    r"(?:\S*/)?earmark(?:_cli)?(?![^\s;&|)`])"
)

# How the tools that build, check and test say that they failed. Passing tests print the word "error" too.
# These patterns are slow to compile, so they stay strings until one is needed.
_SUMMARY = r"""
    (?:---\ )?FAIL(?:ED)?(?:[\s:]|$) | (?:BUILD|Build)\ FAIL | \[\w+\]\ BUILD\ FAIL | Failed(?:!|\ to\ compile)
    | [1-9]\d*\ (?:fail(?:ed|ing)?(?:$|[,\n]|\ in\ )|errors?(?:\ generated|\ in\ |$|\n)|issues:|Error\(s\))
    | \d+\ (?:examples?|tests?|runs),\ (?:\d+\ assertions,\ )?[1-9]\d*\ failures?
    | =+\ [1-9]\d*\ (?:failed|errors?)\b | [ℹ\#]\ fail\ [1-9] | \(fail\)\ | test\ result:\ FAILED
    | (?:=+\ )?(?:\d+\ [a-z]+,\ )++[1-9]\d*\ errors?\ in\ \d | FAILURES! | \*\*\ [A-Z]+\ FAILED\ \*\*
    | ERROR:\ failed\ to\ (?:solve|build)
    | \d+%\ tests\ passed,\ [1-9] | Executed\ \d+\ tests?,\ with\ [1-9]\d*\ failure | (?<=\n\n)Node\.js\ v[\d.]+\s*\Z
    | Tests?(?:\ Suites|\ Files)?:?\ +[1-9]\d*\ failed | Found\ [1-9]\d*\ errors?(?!.*\ 0\ remaining)
    | ✖\ \d+\ problems?\ \([1-9] | npm\ (?:ERR!|error)\ | ELIFECYCLE | g?make(?:\[\d+\])?:\ \*\*\*
    | error(?:\[E\d+\]|\ TS\d+|\ during\ build|:?\ (?:could\ not\ compile|failed\ to\ push|Command\ failed))
    | error:\ .*\ exited\ with\ code\ [1-9] | \[\S+\]\ ERROR\ task\ failed | exit\ status\ [1-9] | panic:\ | fatal:\s
    | [^\s:(]++(?:\(\d+,\d+\):\ error\ |:\d+(?::\d+)?(?::|\ -)\ (?:fatal\ )?error\b|(?<=\.go):\d+:\d+:\ )
    | vet(?:\.exe)?:\s | mise\ ERROR | level=error\ msg= | ×\ Some\ errors | \S+\.\w\S*\ \w.*━━━
    | [Ee]rror:\ (?:(?:unrecognized|unknown|unexpected)\ (?:subcommand|command|flag|option|argument)|could\ not\ apply)
    | (?:\S*sh|\(eval\)):.*command\ not\ found
    | Traceback\ \(most\ recent\ call\ last\):(?:\n\ .*)++\n[\w.]+(?::.*)?\s*\Z
"""
_SUMMARY_LINE = rf"\n[ \t]*+(?:{_SUMMARY})"
_ERROR = (
    r"(?:\[\S+\] )?(?:[\w.]*(?:Error|Exception)\b|(?i:\[?(?:error|fatal))\b|E  |[✗✘×●] |\S+_test\.go:\d+:"
    r"|(?:Expected|Received):|[\w./-]+: .*(?:No such file|not found|denied|not permitted))"
)
_HINT = (
    f"{ERROR_WORDS}|exception|can't|could not|unable|undefined|expected|missing|refused|timed out|conflict"
)
# What passed, and the frames of a stack.
_NOISE = ("(pass)", "✓", "✔", "ok ", "?  ", "PASS", "--- PASS", "=== RUN", "at ", "^", "~")

Purpose = Literal["looks", "works", "earmark"]


@lru_cache(maxsize=256)
def purpose_of(command: str) -> Purpose:
    """Whether it only reads, lists or searches; only runs earmark, which is no history; or does anything else."""
    bare = without_inert(command)
    if runs_earmark(command):
        others = re.sub(rf"{_EARMARK}[^;&\n]*|\bcd\b[^|;&\n]*", "", bare.replace("||", ";"))
        if not re.search(r"\w", others):
            return "earmark"
    return "works" if _OTHER_PROGRAM.search(f";{bare}") or _WRITES.search(bare) else "looks"


def runs_earmark(command: str) -> bool:
    return "earmark" in command and re.search(_EARMARK, without_inert(command)) is not None


def without_inert(command: str) -> str:
    return _INERT.sub("", command)


def status_of(command: str, exit_code: int | None, output: str, *, only_looks: bool) -> str:
    """`exit_code` is None for a command that was refused, was cancelled or has not ended."""
    if exit_code is None or exit_code == _INTERRUPTED:
        return "unknown"
    if exit_code:
        found_nothing = only_looks and exit_code == 1 and not output.strip()
        return "ok" if found_nothing and re.search(r"grep\b|\brg\b", command) else "failed"
    # Only the last program of a pipe or a list gives the exit status.
    if not ("|" in command or ";" in command or "\n" in command):
        return "ok"
    if len(output) <= _SHORT_CHARACTERS and mistake_in(command, output):
        return "failed"
    if only_looks:
        return "ok"
    ending = "\n" + _as_shown(output[-_SUMMARY_CHARACTERS:])
    return "failed" if re.search(_SUMMARY_LINE, ending, re.VERBOSE) else "ok"


def error_in(output: str) -> str:
    """The lines of a failed command's output that a person would search for, in their order."""
    if len(output) > 2 * _END_CHARACTERS:
        output = cut(output, _END_CHARACTERS) + "\n" + output[-_END_CHARACTERS:].partition("\n")[2]
    shown = _as_shown(output).strip()
    if len(shown) <= _SHORT_CHARACTERS:
        return printable(shown)
    distinct = dict.fromkeys(map(str.strip, shown.split("\n")))
    lines = [line for line in distinct if line and not line.startswith(_NOISE)]
    room, chosen = MOST_ERROR_CHARACTERS, {}
    for number in _most_telling(lines):
        line = cut(lines[number], _MOST_LINE_CHARACTERS)
        if len(line) < room:
            chosen[number] = line
            room -= len(line) + 1
    return printable("\n".join(chosen[number] for number in sorted(chosen)))


def cut(text: str, most: int) -> str:
    """Never within a word, since half a secret would not be recognised as one."""
    if len(text) <= most:
        return text
    return text[:most].rstrip(_WORD_CHARACTERS).rstrip()


def _most_telling(lines: list[str]) -> list[int]:
    """Line numbers, the best first. A tool's own verdict outranks an error that a passing test may have logged."""
    is_summary, states_error = re.compile(_SUMMARY, re.VERBOSE).match, re.compile(_ERROR).match
    last = len(lines) - 1
    summaries = [number for number, line in enumerate(lines) if is_summary(line)]
    errors = [number for number, line in enumerate(lines) if states_error(line)]
    beside = [number + step for number in summaries[:3] for step in (1, -1)]
    # The first error is often the cause, and the last ones sum up.
    ranked = [last, *summaries[:4], *errors[-3:], *errors[:2], *summaries[-2:], *beside]
    ranked += [number + 1 for number in (*errors[:1], *errors[-2:])]
    ranked += [*summaries[:20], *reversed(errors[-20:]), last - 1, last - 2]
    if len(summaries) + len(errors) < 5:
        hints = [number for number, line in enumerate(lines) if re.search(_HINT, line.lower())]
        ranked += [*hints[:3], *reversed(hints[-10:])]
    if not (summaries or errors):
        ranked += [0, *range(last, last - 10, -1)]
    return [number for number in dict.fromkeys(ranked) if 0 <= number <= last]


def _as_shown(output: str) -> str:
    return without_colours(output).replace("\r\n", "\n")
