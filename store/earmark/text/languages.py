"""The nine languages, and telling which of them a person writes in."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

# Each in English, for the model, and in itself, for menus.
NAMES = {
    "en": ("English", "English"),
    "es": ("Spanish", "Español"),
    "fr": ("French", "Français"),
    "de": ("German", "Deutsch"),
    "it": ("Italian", "Italiano"),
    "pt": ("Portuguese", "Português"),
    "ja": ("Japanese", "日本語"),
    "zh": ("Chinese", "中文"),
    "ru": ("Russian", "Русский"),
}

SAMPLE_LENGTH = 20_000
_MIN_LENGTH = 80
_MIN_SCORE = 3
_MIN_LEAD = 0.55

# A word or letter that several languages share counts for a fraction in each.
_WORDS = {
    "en": "the and is are was be been to of in it that this with for not no you we i a an on can do does have has "
    "what why how when where which should would will please from but or if as at by all there my our me so",
    "es": "el la los las un una de del al y en que qué es son está están no se con por para pero como cómo más muy "
    "este esta esto lo su mi me hay cuando donde dónde porque puedes quiero también ahora sin ya si todo todos a o",
    "fr": "le la les un une des du de et est sont en que qui ne pas je tu il nous vous ce cette ces dans pour avec "
    "sur mais ou où au aux plus être peux faut pourquoi quand aussi mon se si on a à l d c qu n j tous tout par",
    "de": "der die das den dem des ein eine einen und ist sind nicht ich du wir sie es mit für auf von zu im in aus "
    "bei auch aber oder wenn wie was warum dass bitte kann kannst soll wird werden noch nur nach haben hat an so",
    "it": "il lo la i gli le un una di del della dei delle e è sono che non per con su nel nella ma come più questo "
    "questa anche quando dove perché puoi voglio ho ha si se in da al alla mi ci tutti tutto essere a o l dell",
    "pt": "o a os as um uma de do da dos das e é são está estão que não em no na nos nas com por para mas como mais "
    "muito este esta isso você eu também quando onde porque pode quero ao à se já sem foi ser tem todos ou meu",
}
_LETTERS = {"es": "ñ¿¡áíóú", "fr": "çèêëîôùûœ", "de": "äöüß", "it": "àèìòù", "pt": "ãõçêôáíóú"}

# Code, addresses and paths are in English whoever writes them.
_NOT_PROSE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|(?<![!-~])[!-~]*?(?:[/\\_=]|\w\.\w)[!-~]*"
_KANA = "[\u3041-\u30fa\uff66-\uff9d]"
_HAN = "[\u3400-\u4dbf\u4e00-\u9fff]"


def detect_language(text: str) -> str | None:
    """None when the text is too short or too mixed to say, so that the language stays as it was."""
    prose = re.sub(_NOT_PROSE, " ", text[:SAMPLE_LENGTH]).lower()
    kana = len(re.findall(_KANA, prose))
    han = len(re.findall(_HAN, prose))
    # One such sign says as much as two or three letters.
    if len("".join(prose.split())) + kana + han < _MIN_LENGTH:
        return None
    scores = _latin_scores(prose)
    scores["ru"] = len(re.findall("[а-яё]+", prose)) / 2
    # Japanese cannot be written without kana, and Chinese has none but for a quoted name.
    han_language = "ja" if kana * 6 > han else "zh"
    scores[han_language] = (kana + han) / 4
    best, second = sorted(scores, key=lambda language: scores[language], reverse=True)[:2]
    if scores[best] < _MIN_SCORE or scores[best] / (scores[best] + scores[second]) < _MIN_LEAD:
        return None
    return best


def system_language(environ: Mapping[str, str]) -> str:
    """That of the user's locale if we have it, else English."""
    for variable in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if locale := environ.get(variable):
            return known_language(locale) or "en"
    return "en"


def known_language(tag: str) -> str | None:
    """`pt` for the likes of pt, PT, pt-BR and pt_BR.UTF-8."""
    code = tag[:2].lower()
    if code in NAMES and not tag[2:3].isalpha():
        return code
    return None


def _latin_scores(prose: str) -> dict[str, float]:
    """A point for each common word of a language, and half a point for each of its special letters."""
    words = Counter(re.findall("[a-zß-ÿœ]+", prose))
    scores = _shared_scores(words, {language: common.split() for language, common in _WORDS.items()})
    for language, score in _shared_scores(Counter(prose), _LETTERS).items():
        scores[language] += score / 2
    return scores


def _shared_scores(counts: Counter[str], clues: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Each count is divided among the languages that have that word or letter as a clue."""
    sharers = Counter(clue for own in clues.values() for clue in own)
    return {language: sum(counts[clue] / sharers[clue] for clue in own) for language, own in clues.items()}
