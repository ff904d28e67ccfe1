"""Colours for code. pygments is slow to import and to run, so this is called off the drawing thread."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

from earmark_tui.shell.cells import Line

_STYLES = {
    Comment: "dim italic",
    Keyword: "purple",
    Keyword.Constant: "accent",
    Operator.Word: "purple",
    String: "good",
    Number: "accent",
    Name.Function: "blue",
    Name.Class: "blue",
    Name.Tag: "blue",
    Name.Builtin: "cyan",
    Name.Decorator: "cyan",
    Name.Attribute: "cyan",
    Name.Variable: "cyan",
    Generic.Inserted: "good",
    Generic.Deleted: "error",
    Generic.Subheading: "cyan",
    Generic.Prompt: "dim",
}


def highlighted(lines: list[str], language: str) -> list[Line]:
    """As many lines as were given, with the same text."""
    coloured: list[Line] = [[]]
    if lexer := _lexer(language.lower()):
        for token, text in lexer.get_tokens("\n".join(lines) + "\n"):
            first, *others = text.split("\n")
            coloured[-1].append((_style(token), first))
            coloured += [[(_style(token), other)] for other in others]
    is_faithful = ["".join(text for _, text in line) for line in coloured[:-1]] == lines
    return coloured[:-1] if is_faithful else [[("", line)] for line in lines]


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


@lru_cache(maxsize=256)
def _style(token: _TokenType) -> str:
    return _STYLES.get(token) or (_style(token.parent) if token.parent else "")
