"""Tells a mistake in calling a command from a failure of its work.

A hook that has nothing to say loads this, so it imports nothing slow, not even `typing`.

Output is untrusted, and tests log such errors too. So an error counts only if the word that it blames stands in
the command, and a key is made of the command's own words.
"""

from __future__ import annotations

import re

KEY_PREFIX = "mistake:"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    #   missing     no such program
    #   unknown     the program has no such subcommand, option, script, module or field
    #   folder      `cd` to nowhere
    #   elsewhere   the program was started outside its project's folder
    #   glob        zsh stops at a pattern that matches no file
    #   equals      zsh looks up a word that starts with `=`
    #   reserved    zsh keeps the variable for itself
    #   in-place    the `sed -i` of BSD takes a suffix
    Cause = Literal["missing", "unknown", "folder", "elsewhere", "glob", "equals", "reserved", "in-place"]

_END_CHARACTERS = 4000
_LONGEST_LINE = 400
_LONGEST_KEY_PART = 50
_SHELL = r"(?:\S*sh(?:\.exe)?|\(eval\)):(?: ?(?:line )?\d+:)?"
_LEAD = r"(?:(?:npm )?(?i:error|fatal|ERR!)(?: TS\d+)?:? |[\w./\\:-]+: ){0,3}"
_WORD = r"""[`'"‘]?(?P<word>[\w.:/+@-]*[\w+])['"’`]?"""
_PART = (
    r"(?:(?:sub-?)?command|(?:shorthand )?flag|(?:compiler )?option|switch|arguments?|file type|JSON field)"
)

# Each is a text by which most lines are ruled out before a pattern is compiled, the cause, and the line's start.
_ERRORS: tuple[tuple[str, Cause, str], ...] = (
    ("not found", "missing", rf"(?:{_SHELL} )?command not found: {_WORD}$"),
    ("not found", "missing", rf"(?:{_SHELL} |pyenv: )?{_WORD}: (?:command )?not found$"),
    ("not found", "missing", rf"Command {_WORD} not found(?=, )"),
    ("fish: ", "missing", rf"fish: Unknown command: {_WORD}$"),
    ("not recognized", "missing", rf"(?:\S+ ?: )?(?:The term )?{_WORD} is not recognized"),
    ("was not found", "missing", r"(?P<word>Python) was not found(?=; run without)"),
    ("no such file", "missing", rf"{_SHELL} no such file or directory: {_WORD}$"),
    ("no such file", "folder", rf"{_SHELL} cd: {_WORD}/?: No such file or directory$"),
    ("no such file", "folder", rf"(?:\S+:)?cd:(?:\d+:)? no such file or directory: {_WORD}/?$"),
    ("no such file", "missing", rf"(?:{_SHELL}|env:) {_WORD}: No such file or directory$"),
    ("can't cd", "folder", rf"{_SHELL} cd: can't cd to {_WORD}/?$"),
    ("no matches", "glob", rf"(?:{_SHELL} )?no matches found: (?P<word>.+)"),
    ("not found", "equals", rf"{_SHELL} (?P<word>=+) not found$"),
    ("read-only", "reserved", rf"{_SHELL} read-only variable: {_WORD}$"),
    (
        "sed: ",
        "in-place",
        r'(?P<word>sed): 1: ".*": (?:invalid command code|extra char|undefined label|command . )',
    ),
    ("option -- ", "unknown", rf"{_LEAD}(?:illegal|invalid|unknown|unrecognized) option -- {_WORD}"),
    ("un", "unknown", rf"{_LEAD}(?i:unknown|unrecogni[sz]ed|unexpected) {_PART}:? {_WORD}"),
    ("unknown", "unknown", rf"{_LEAD}{_WORD}: unknown (?:primary or operator|command|option)$"),
    ("invalid", "unknown", rf"{_LEAD}(?:(?i:invalid) {_PART}|argument \S+ invalid choice):? {_WORD}"),
    ("bad option", "unknown", rf"{_LEAD}bad option: {_WORD}"),
    ("no such", "unknown", rf"{_LEAD}(?i:no such) {_PART}:? {_WORD}"),
    ("not defined", "unknown", rf"flag provided but not defined: {_WORD}"),
    ("is not a", "unknown", rf"{_LEAD}{_WORD} is not a \w+ command"),
    ("script", "unknown", rf"(?:{_LEAD}|ERR_PNPM_NO_SCRIPT\s+)(?i:missing script:|script not found) {_WORD}"),
    ("not found", "unknown", rf"(?:{_LEAD}|ERR_PNPM_\w+\s+)Command {_WORD} not found"),
    ("no rule", "unknown", rf"g?make: \*\*\* No rule to make target {_WORD}(?=\. )"),
    ("recipe", "unknown", rf"error: (?i:justfile) does not contain recipe {_WORD}"),
    ("no module", "unknown", rf"\S*python\S*: No module named {_WORD}$"),
    ("main module", "elsewhere", r"(?P<word>go): cannot find main module"),
    ("go.mod", "elsewhere", r"(?P<word>go): go\.mod file not found in current directory"),
    ("cargo.toml", "elsewhere", r"error: could not find `(?P<word>Cargo)\.toml`"),
    ("package.json", "elsewhere", r"(?P<word>npm) (?:ERR!|error) enoent .*package\.json"),
)
_ABOUT_THE_SHELL = ("glob", "equals")
_CALL = r"""(?:'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.|[<>]&|[^|;&\n`()])++"""
_CALL_WORD = r"""(?:'[^']*+'|"(?:[^"\\]++|\\.)*+"|\S)++"""
_BEFORE_PROGRAM = r"\w+=.*|[{!]|do|then|else|if|env|time|command|exec|xargs"
_PLAIN_WORD = r"[a-z][a-z-]{0,19}"


class Mistake:
    def __init__(self, cause: Cause, program: str, word: str, call: tuple[str, ...], error: str) -> None:
        self.cause = cause
        # The program, with its subcommand where one of that one's options is to blame.
        self.program = program
        # What the error blames, as the command spells it.
        self.word = word
        # The words of the call at fault, which may be one of several in the command.
        self.call = call
        # The words of the output that tell of it, without the rest of their line. They may hold a secret.
        self.error = error

    @property
    def key(self) -> str:
        parts = [*self.program.split(), self.word, self.cause]
        if self.cause in _ABOUT_THE_SHELL:
            parts = ["zsh", self.cause]
        return KEY_PREFIX + "/".join(part[:_LONGEST_KEY_PART] for part in dict.fromkeys(parts))


def mistake_key(command: str, output: str) -> str | None:
    """The same for every recurrence of one mistake in calling a command, and None for any other output."""
    mistake = mistake_in(command, output)
    return mistake.key if mistake else None


def mistake_in(command: str, output: str) -> Mistake | None:
    """The first that the output tells of."""
    if len(output) > 2 * _END_CHARACTERS:
        output = f"{output[:_END_CHARACTERS]}\n{output[-_END_CHARACTERS:]}"
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[\d;]*m", "", output)
    lowered = output.lower()
    errors = [error for error in _ERRORS if error[0] in lowered]
    if not errors:
        return None
    calls = calls_in(command)
    for line in dict.fromkeys(map(str.strip, output.splitlines())):
        lowered = line.lower()
        for clue, cause, pattern in errors:
            found = re.match(pattern, line[:_LONGEST_LINE]) if clue in lowered else None
            if found and (mistake := _blamed(calls, cause, found["word"], found[0])):
                return mistake
    return None


def calls_in(command: str) -> list[tuple[str, ...]]:
    """The words of each program that the command runs, from its name on. Quotes stay."""
    command = re.sub(
        r"""(?s)(<<-? ?['"]?(\w++)['"]?[^\n]*+)(?:\n.*?(?:\n[ \t]*+\2\b|\Z)|\Z)""", r"\1", command
    )
    calls = []
    for call in re.findall(_CALL, command.replace("\\\n", " ")):
        words = re.findall(_CALL_WORD, call)
        while len(words) > 1 and re.fullmatch(_BEFORE_PROGRAM, words[0]):
            del words[0]
        if words:
            calls.append(tuple(words))
    return calls


def _blamed(calls: list[tuple[str, ...]], cause: Cause, word: str, error: str) -> Mistake | None:
    if cause != "unknown":
        call = next((call for call in calls if _is_at_fault(call, cause, word)), None)
        if call is None:
            return None
        program = call[0].partition("=")[0]
        return Mistake(cause, program, program if word.lower() == program else word, call, error)
    # Where the error names the program, no other is to blame, nor one that only started it.
    speaker = error.partition(": ")[0]
    if speaker != "error" and any(speaker in call for call in calls):
        calls = [call[call.index(speaker) :] for call in calls if speaker in call]
    for call in calls:
        if spelled := _spelling(word, call):
            return Mistake(cause, _called(call, spelled, speaker), spelled, call, error)
    return None


def _is_at_fault(call: tuple[str, ...], cause: Cause, word: str) -> bool:
    if cause == "glob":
        # The shell has put in the variables and the home folder, and taken out the quotes.
        last = word.rpartition("/")[2]
        return any(re.search(r"[*?\[]", each) and last in re.sub("""['"]""", "", each) for each in call)
    if cause == "equals":
        return f"={word}" in call
    if cause == "reserved":
        return call[0].startswith(f"{word}=") or call[:2] in (("for", word), ("read", word))
    if cause == "folder":
        return call[0] == "cd" and word in (each.strip("'\"").rstrip("/") for each in call[1:2])
    if cause == "in-place":
        return call[0] == word and "-i" in call
    return call[0].lower() == word.lower()


def _spelling(word: str, call: tuple[str, ...]) -> str | None:
    """An error may leave out an option's dashes, or name one letter of several, or one of a list of values."""
    if len(word) == 1 and any(re.fullmatch(rf"-[A-Za-z]*{re.escape(word)}\w*", each) for each in call[1:]):
        return f"-{word}"
    for each in call[1:]:
        for part in re.split("[=,]", each.strip("'\"")):
            if word.lstrip("-") == part.lstrip("-"):
                return part
    return None


def _called(call: tuple[str, ...], blamed: str, speaker: str) -> str:
    program = call[0].strip("'\"").rpartition("/")[2]
    has_subcommand = blamed.startswith("-") and program != speaker and re.fullmatch(_PLAIN_WORD, call[1])
    return f"{program} {call[1]}" if has_subcommand else program
