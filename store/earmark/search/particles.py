"""Languages that join particles to a word: Korean after it, Arabic and Hebrew before it."""

from typing import NamedTuple

from earmark.search.selection import any_of, phrase

# Particles, then the commonest forms of the two verbs that make a verb of a noun. The longest that fits is cut.
_KOREAN_ENDINGS = """
    은 는 이 가 을 를 의 에 도 만 와 과 로 으로 에서 에게 에는 에도 에서는 에서도 로는 으로는 부터 까지
    보다 처럼 마다 이나 이랑 랑 들 들은 들이 들을 이다 이야 입니다 인가요 예요 이에요
    한 할 해 함 하고 하기 하는 하다 하면 하려면 하지 하세요 하나요 한다 합니다 해서 해야 해요 해줘
    해주세요 했다 했어 했는데 된 될 돼 되고 되는 되면 되지 되나요 된다 됩니다 됐어
"""
# The article, and "and", "in", "to" and the like, alone or with it.
_ARABIC_STARTS = "ال وال بال فال كال لل و ب ل"
_HEBREW_STARTS = "ה ב ל מ ו ש וה שה מה וב ול שב"
_SHORTEST_SEMITIC_STEM = 3


class Forms(NamedTuple):
    stem: str
    # The FTS5 expression that finds it with any particle or none.
    match: str


def forms_with_particles(word: str) -> Forms | None:
    """None for a word of another script."""
    if "가" <= word[0] <= "힣":
        return _korean(word)
    if "ء" <= word[0] <= "ي":
        return _semitic(word, _ARABIC_STARTS.split())
    if "א" <= word[0] <= "ת":
        return _semitic(word, _HEBREW_STARTS.split())
    return None


def _korean(word: str) -> Forms:
    endings = _KOREAN_ENDINGS.split()
    stem = min([word, *filter(None, map(word.removesuffix, endings))], key=len)
    if len(stem) > 1:
        return Forms(stem, phrase([stem]) + "*")
    # One syllable begins too many words, and what was cut may be no particle, as in 경로, "path".
    forms = [phrase([stem + ending]) for ending in ("", *endings)]
    return Forms(word, any_of([phrase([word]) + "*", *forms] if len(word) > 1 else forms))


def _semitic(word: str, starts: list[str]) -> Forms:
    """A first letter may be a particle or the word's own, so each reading is looked for."""
    stems = {stem for stem in map(word.removeprefix, starts) if len(stem) >= _SHORTEST_SEMITIC_STEM} | {word}
    forms = sorted({start + stem for stem in stems for start in ("", *starts)})
    return Forms(word, any_of(phrase([form]) for form in forms))
