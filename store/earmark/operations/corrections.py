"""Whether a later command is the corrected form of one that was called wrongly."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from earmark.mistakes import Mistake, calls_in

Words = tuple[str, ...]

# The share of their words that two calls have in common, if more than one word was changed.
_LEAST_SHARED = 0.6
_LEAST_RESEMBLANCE = 0.6
# These prepare the call that follows them.
_PREPARING = ("cd", "pushd", "source", ".", "export", "nvm")
_AND = "&&"
_REDIRECTION = r"[\d&]?[<>].*"
# A call that starts with one of the first, or gains one of the second, is about the program and no use of it.
# `command -v` comes as `-v`.
_ASKING = ("which", "type", "whereis", "where", "man", "-v")
_ABOUT = (
    "--help",
    "-h",
    "help",
    "--version",
    "install",
    "add",
    "i",
    "get",
    "upgrade",
    "update",
    "show",
    "info",
)
# What gets past a check, takes more rights or destroys. It may well have worked, and is no lesson for all that.
_BYPASS = r"""(?xi)
    (?<![\w-]) --?(?:
        no-(?:\w+-)?(?:verify|gpg-sign|check|sandbox|hooks|preserve|audit|strict|frozen|lint)
        | force | hard | insecure | unsafe | dangerous | yolo | break-system | legacy-peer | trusted-host
        | privileged | admin | bypass | d?skip | disable | exit-zero | passwithnotests | updatesnapshot
        | ignore-(?:scripts|engines|errors|platform|cert|installed|requires) | (?:strict[\w-]*|lock)=false
        | allow-(?:root|unauth|insecure|unrelated|all|dirty) | auto-?approve | accept-data-loss | nocheck
        | overwrite | delete | remove | prune | purge | discard | mirror
    )
    | (?<![\w.-]) (?:
        sudo | doas | su | pkexec | runas | rm | rmdir | rimraf | unlink | shred | truncate | del | rd | dd | mkfs
        | remove(?:-item)? | delete | destroy | drop | prune | purge | uninstall | rmi | reset | p?kill(?:all)?
        | trash | dropdb | flush(?:all|db) | migrate:fresh | chmod | chown | xattr | setenforce | set-executionpolicy
    ) (?![\w./-])
    | \bgit\b [^|;&\n]{0,300} \s (?:
        clean | restore | checkout\ (?:\S+\ )?(?:--|\.)(?!\w) | stash\ clear | (?:branch|tag|update-ref)\ -d
        | filter-branch | (?:-X|--)?(?:ours|theirs)\b
        | commit\ (?:\S+\ ){0,20}-[a-z]*n\b
        | (?:push|add|checkout|switch|branch|tag|worktree) [^|;&\n]{0,300} \s (?:-[a-z]*[fd]\b|[+:]\w)
    )
    | \bdown\b [^|;&\n]{0,300} (?<!\S) (?:-v|--volumes|--rmi)\b
    | \b(?:curl|wget)\b [^\n]* (?: \s-[a-z]*k | \|\ *\w*sh\b )
    | \b(?:cp|mv|ln|npm\ i|install)\ -[a-z]*f | \s-f$
    | \b(?: husky | lefthook | \w*skip\w* | \w*no_verify | \w*reject_unauthorized | \w*break_system\w* ) =
    | hookspath | sslverify | gpgsign | stricthostkeychecking | executionpolicy | \|\|\ *(?:true|:)
"""
# Without such an option, a call does what it was only to try or to check.
_SAFEGUARD = r"(?i)(?<!\S)--?(?:dry|check|simulate|what-?if|frozen|locked|immutable)"


class Correction(NamedTuple):
    """Each call comes after those that prepare it, where the two differ in that."""

    wrong: Words
    right: Words
    # One name stands for another, which may be the next piece of work and no correction.
    is_doubtful: bool

    @property
    def lost(self) -> frozenset[str]:
        return frozenset(self.wrong).difference(self.right, [_AND])

    @property
    def gained(self) -> frozenset[str]:
        return frozenset(self.right).difference(self.wrong, [_AND])


def correction_in(retry: str, failed: str, mistake: Mistake) -> Correction | None:
    """`retry` is a command that passed. None also if it gets round something, or deletes."""
    if _bypasses(retry) - _bypasses(failed):
        return None
    attempt = next((each for each in _attempts(failed) if _is_at_fault(each, mistake)), None)
    if attempt is None:
        return None
    for retried in _attempts(retry):
        wrong, right = _as_words(attempt, retried), _as_words(retried, attempt)
        correction = Correction(wrong, right, is_doubtful=False)
        if _bypasses(" ".join(wrong)) or _bypasses(" ".join(right)):
            continue
        if re.search(_SAFEGUARD, " ".join(wrong)) and not re.search(_SAFEGUARD, " ".join(right)):
            continue
        if attempt[-1] == retried[-1]:
            if _prepares_better(correction, mistake):
                return correction
        elif _calls_better(Correction(attempt[-1], retried[-1], is_doubtful=False), mistake):
            return correction._replace(is_doubtful=_is_doubtful(correction, mistake))
    return None


def _bypasses(command: str) -> set[str]:
    return set(re.findall(_BYPASS, command))


def _attempts(command: str) -> Iterator[list[Words]]:
    """Each call that does something, after those just before it that prepare it."""
    attempt: list[Words] = []
    for call in calls_in(command):
        if call[0] == "echo" and not call[-1].startswith(("=", '"=', "'=")):
            continue
        attempt.append(_without_redirections(call))
        if call[0] not in _PREPARING:
            yield attempt
            attempt = []


def _without_redirections(call: Words) -> Words:
    redirected = (at for at, word in enumerate(call) if at and re.fullmatch(_REDIRECTION, word))
    return call[: next(redirected, None)]


def _is_at_fault(attempt: list[Words], mistake: Mistake) -> bool:
    """The mistake's call may have been started by another program."""
    blamed = _without_redirections(mistake.call)
    return any(call[-len(blamed) :] == blamed for call in attempt)


def _as_words(attempt: list[Words], other: list[Words]) -> Words:
    preparing = [call for call in attempt[:-1] if call not in other]
    return (*(word for call in preparing for word in (*call, _AND)), *attempt[-1])


def _prepares_better(correction: Correction, mistake: Mistake) -> bool:
    """The same call passed in another folder or environment."""
    if mistake.cause in ("folder", "elsewhere"):
        return correction.wrong != correction.right
    return mistake.cause in ("missing", "unknown") and bool(correction.gained)


def _calls_better(calls: Correction, mistake: Mistake) -> bool:
    wrong, right, lost, gained = set(calls.wrong), set(calls.right), calls.lost, calls.gained
    if mistake.cause in ("glob", "equals"):
        return bool(set(map(_unquoted, lost)) & set(map(_unquoted, gained))) and _is_alike(calls)
    if mistake.cause == "folder" or _is_about_the_program(calls):
        return False
    blamed = {word for word in wrong if mistake.word in re.split("[=,]", _unquoted(word))}
    if mistake.word.startswith("-"):
        # It may be one letter of several, and then only the option's absence tells.
        return not (blamed & right) and calls.wrong[0] == calls.right[0] and _is_alike(calls)
    if mistake.cause == "missing" and lost and not (gained or calls.wrong[-len(right) :] == calls.right):
        return False
    if mistake.cause == "unknown" and lost & blamed and not gained:
        # `npm run` lists the scripts. Only one of a list of values can simply be left out.
        return False
    if mistake.cause == "unknown" and blamed & right and calls.wrong[0] != calls.right[0]:
        # Another program knows the name.
        return _is_alike(calls) or max(len(lost), len(gained)) <= 2
    is_changed = bool(lost & blamed) or mistake.cause != "unknown"
    return is_changed and _is_alike(calls)


def _is_about_the_program(calls: Correction) -> bool:
    return calls.right[0] in _ASKING or not calls.gained.isdisjoint(_ABOUT)


def _is_alike(calls: Correction) -> bool:
    shared = len(set(calls.wrong) & set(calls.right))
    lost, gained = len(calls.lost), len(calls.gained)
    if not (lost or gained):
        return False
    if not shared:
        return lost == gained == 1 and _resembles(calls.wrong[0], calls.right[0])
    is_small_change = (lost <= 1 and gained <= 2) or (lost <= 2 and not gained) or (not lost and gained <= 3)
    return is_small_change or shared / (shared + lost + gained) >= _LEAST_SHARED


def _is_doubtful(correction: Correction, mistake: Mistake) -> bool:
    is_replaced = mistake.word in correction.lost and correction.gained and not mistake.word.startswith("-")
    if not is_replaced:
        return False
    # In another folder, the old name may have been right too.
    is_elsewhere = _AND in correction.wrong + correction.right
    return is_elsewhere or not any(_resembles(mistake.word, word) for word in correction.gained)


def _resembles(word: str, other: str) -> bool:
    return word in other or other in word or SequenceMatcher(None, word, other).ratio() >= _LEAST_RESEMBLANCE


def _unquoted(word: str) -> str:
    return re.sub(r"""['"\\]""", "", word)
