"""What a conversation without a name was about, in one line, from how it opens."""

import re
from collections.abc import Sequence

from earmark.item import Item
from earmark.search.wordlists import SMALL_TALK
from earmark.text.clean import one_line

LONGEST_TITLE = 80
_CHARACTERS_READ = 300
# A first sentence as short as "Quick question." needs the next.
_SHORTEST_SENTENCE = 30
_LONGEST_WHOLE_PATH = 24

# A prompt of only these words could be said in any conversation.
_FILLER = SMALL_TALK | frozenset(
    "a again all and change changes clear commit did do doing done erased exit i it leave left next no off on "  # noqa: SIM905
    "pick push resume ship stop test that the then there this up warmup was we were what where working y you "
    "your".split()
)
_LONGEST_FILLER = 60
_WORD = re.compile(r"[^\W\d_]+")
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_HEADING = re.compile(r"#+ +(?:Plan ?: *)?(.+)")
_COURTESY = re.compile(
    r"(?i)(?:➜ \S+ (?:git:\S+ )?(?:✗ )?|[❯$>#*-] |(?:ok(?:ay)?|alright|hi|hey|hello|so|please|(?:can|could|would) you"
    r"|i(?: want| need|['’]d like| would like) you to)[,.!:]* )+"
)
# A sentence that opens so leaves the purpose to the next.
_ONLY_POINTS = ("read ", "look at ", "take a look ")
_MARKUP = re.compile(r"```\w*|\*\*|\[Image[^\]\n]*\]")
_ISSUE_LINK = re.compile(r"https?://\S+?/([\w.-]+)/(?:-/)?(?:issues|pull|merge_requests)/(\d+)[^\s,)]*")
_LINK = re.compile(r"https?://(?:[^/\s]*@)?(?:www\.)?([^\s?#/]+(?:/[^\s?#/]+){0,2})\S*")
_PATH = re.compile(r"(?<![^ `\"'(])@?[\w.~:-]*(?:/[\w.@-]+){2,}/?")
_SENTENCE_END = re.compile(r"[.?!。？！](?<!\.\w\.)(?:(?= )|(?<![.?!]))")


def is_telling(message: Item) -> bool:
    """Whether it is a prompt that names a subject, or a plan under a heading."""
    text = message.text.strip()
    if message.role != "user":
        return bool(_HEADING.match(text))
    if len(text) > _LONGEST_FILLER:
        return True
    return not (_BARE_COMMAND.fullmatch(text) or _FILLER.issuperset(_WORD.findall(text.lower())))


def opening_of(messages: Sequence[Item]) -> Item | None:
    """Which of a conversation's first prompts and answers says best what it is about."""
    if messages and is_telling(messages[0]):
        return messages[0]
    prompts = [message for message in messages if message.role == "user"]
    answers = [message for message in messages if message.role != "user"]
    return next(iter([*filter(is_telling, prompts), *answers, *prompts]), None)


def title_from(opening: str) -> str:
    text = opening.lstrip()[:_CHARACTERS_READ]
    if heading := _HEADING.match(text):
        return _cut(one_line(heading[1]))
    line = one_line(" ".join(_MARKUP.sub(" ", text).split()) or text)
    if courtesy := _COURTESY.match(line):
        line = line[courtesy.end() :]
    if "://" in line:
        line = _LINK.sub(r"\1", _ISSUE_LINK.sub(r"\1#\2", line))
    if "/" in line[:LONGEST_TITLE]:
        line = _PATH.sub(_end_of_path, line)
    end = _SENTENCE_END.search(line, _SHORTEST_SENTENCE, LONGEST_TITLE)
    if end and not line.lower().startswith(_ONLY_POINTS):
        line = line[: end.end()]
    # Without its "can you", a request is no question.
    return _cut(line.rstrip(".:, ?" if courtesy and "you" in courtesy[0] else ".:, ") or line)


def _end_of_path(path: re.Match[str]) -> str:
    if len(path[0]) <= _LONGEST_WHOLE_PATH:
        return path[0]
    return "/".join(path[0].rstrip("/").split("/")[-2:])


def _cut(line: str) -> str:
    if len(line) <= LONGEST_TITLE:
        return line
    space = line.rfind(" ", LONGEST_TITLE * 3 // 4, LONGEST_TITLE)
    return line[: space if space > 0 else LONGEST_TITLE - 1].rstrip(".:, ") + "…"
