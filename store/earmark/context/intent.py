"""What a prompt wants: to take up earlier work, to talk about a subject, or neither. In all nine languages."""

import re
from functools import cache
from typing import Literal, NamedTuple

from earmark.item import DIGEST_MARK, without_our_text
from earmark.search.sentence import keywords, shortened
from earmark.search.wordlists import SMALL_TALK, STOP_WORDS
from earmark.text.attached import as_typed
from earmark.text.clean import without_colours
from earmark.text.words import words

# Latin letters are written without accents, so that a plain prompt needs no Unicode tables.
# These ask for earlier work wherever they stand.
_QUESTIONS = """
    where were we|where was i|where we were|where did we leave|where did i leave|where'd we leave
    where did we stop|where did i stop|where did we get to|where had we got|where we stopped|where i stopped
    we left off|i left off|you left off|what were we doing|what was i doing|what were we working on
    what was i working on|what we were doing|what we were working on|what did we do last|what did we do yesterday
    what did we do last time|what did we work on|what happened last session
    catch me up|bring me up to speed|last handoff|latest handoff
    donde estabamos|donde nos quedamos|donde quedamos|donde lo dejamos|donde ibamos|donde me quede
    en que estabamos|en que quedamos|que estabamos haciendo|ponme al dia
    ou en etions-nous|ou en etais-je|ou en sommes-nous|ou on en etait|on en etait ou|ou en etait-on|ou nous en etions
    ou nous nous sommes arretes|ou on s'est arrete|ou on s'etait arrete|que faisions-nous|on faisait quoi
    wo waren wir|wo war ich|wo sind wir stehen geblieben|wo sind wir stehengeblieben|wo wir aufgehort
    wo haben wir aufgehort|woran haben wir gearbeitet|was haben wir zuletzt
    dove eravamo|dove ero rimasto|dove ero rimasta|dove siamo rimasti|a che punto eravamo|dove ci siamo fermati
    dove avevamo lasciato|cosa stavamo facendo
    onde estavamos|onde paramos|onde parei|onde ficamos|onde a gente parou|o que estavamos fazendo
    на чём мы остановились|на чём остановились|где мы остановились|где остановились|на чём я остановился
    на чём я остановилась|что мы делали|над чем мы работали
    どこまでやった|どこまでやりました|どこまで進ん|どこまで進み|どこまででした|どこまでだった|どこまで話し|前回の続き|昨日の続き|続きから
    何をしていた|何をしてた|何してた
    上次做到|上次说到|上次进行到|我们做到哪|我们说到哪|我们进行到哪|我们到哪了|做到哪了|说到哪了|进行到哪了|刚才说到哪|上次做了什么
"""
# With a subject, these are about that: "where did you leave the log?"
_BARE_QUESTIONS = (
    "where did you leave|where did you stop|where were you|what were you doing|what were you working on"
)
# These do so only when they open the prompt, and "continue" in mid-conversation just means "go on".
_VERBS = """
    resume|continue|carry on|keep going|keep working|pick up|pick it up|pick this up|pick back up|get back to
    back to work|what's next|what is next|what's left|recap
    continua|continuar|continuemos|sigamos|sigue|seguimos|retoma|retomar|retomemos|reanudar|reanuda
    continuons|continuer|continuez|reprends|reprenons|reprendre|reprend
    weitermachen|mach weiter|machen wir weiter|fortsetzen|fortfahren|weiter
    continuiamo|continuare|riprendi|riprendiamo|riprendere|retome|prossiga
    продолжим|продолжи|продолжай|продолжить|продолжаем|возобнови
    続けて|続けよう|続けましょう|続き|再開|继续|接着
"""
_EARLIER = """
    yesterday|last time|last night|last week|last session|previous session|earlier session|from before|from earlier
    handoff|ayer|ultima vez|sesion anterior|ultima sesion|hier|derniere fois|derniere session|session precedente
    gestern|letztes mal|letzten mal|letzte sitzung|letzten sitzung|ieri|ultima volta|ultima sessione
    sessione precedente|ontem|sessao anterior|ultima sessao|вчера|вчерашнего|прошлый раз|прошлой сессии
    前回|昨日|上次|昨天|之前
"""
# With a word of _EARLIER and no subject, they ask what was done then.
_ASKING = """
    what|summarize|summarise|summary|read|show|do|did|done|happened|hicimos|hice|paso|resumen|fait|haben|gemacht
    passiert|fatto|fizemos|fiz|делали|сделали|было|напомни|やった|やりました|何|做了|什么
"""
# They go with a request to resume without naming a subject.
_PADDING = """
    lets|work|working|task|plan|things|remind|tell|back|today|session|last|off|vamos|trabajo|travail|on|la|lass|arbeit
    die|stehen|geblieben|stehengeblieben|rimasti|lavoro|trabalho|давай|давайте|работу|作業|工作|お願い|里|儿
"""
# So do these, but in any other prompt they are its subject.
_MORE_PADDING = "project|repo|remember|recall|know"
# "Where were we importing it from?" is about the code.
_ABOUT_CODE = r"(?i)\bwhere (?:were|was) \w+ (?!going|heading|regarding|concerning|during)\w+ing\b"
_NEGATIONS = frozenset(("not", "t", "never", "ignore", "forget", "pas", "nicht", "non", "nao", "не"))

# "I don't remember where we were" denies the remembering, not the request.
_AT_A_LOSS = r" (?:i (?:\w+ )?(?:t|not|cannot) (?:remember|recall|know)|i forget)(?= )"
_PUSHES_BACK = (
    r"(?i)\W*(?:no+(?:pe)?\s*[,.!:;-]|no+(?:pe)?$|(?:please )?(?:don['’]?t|do not|stop|undo|revert)\b|wait\s*[,.!]"
    r"|(?:that|this|it)(?:['’]s| is) (?:wrong|not)\b|not (?:like )?th(?:at|is)\b)"
)

Resume = Literal["no", "yes", "if the subject matches"]


class Intent(NamedTuple):
    resume: Resume
    # The prompt without its request to resume. Empty if nothing else is left but small talk.
    subject: str


def read_intent(prompt: str, *, is_opening: bool) -> Intent:
    """`is_opening` says that the conversation has nothing of its own to continue."""
    if DIGEST_MARK in prompt:
        # It brings the conversation to take up, and no word of that is the person's.
        own = without_our_text(prompt).replace(DIGEST_MARK, "")
        return Intent("no", read_intent(own, is_opening=False).subject)
    prompt = without_our_text(without_colours(as_typed(prompt)))
    text = whole = re.sub(_AT_A_LOSS, "", f" {' '.join(words(shortened(prompt)))} ")
    before_question, text = _cut(_QUESTIONS, text)
    before_bare, text = _cut(_BARE_QUESTIONS, text)
    before_verb, text = _cut(_VERBS, text)
    before_earlier, text = _cut(_EARLIER, text)
    rest = _cut(_PADDING, text)[1]
    unpadded = _cut(_MORE_PADDING, rest)[1]
    has_subject = _has_subject(unpadded)
    resume: Resume = "no"
    if before_question is not None and _NEGATIONS.isdisjoint(before_question[-2:]):
        resume = "no" if has_subject and re.search(_ABOUT_CODE, shortened(prompt)) else "yes"
    elif before_bare is not None and not has_subject:
        resume = "yes"
    elif before_verb is not None and _NEGATIONS.isdisjoint(before_verb):
        lead_in = _cut(_PADDING, f" {' '.join(before_verb)} ")[1].split()
        opens = all(word in STOP_WORDS or word in SMALL_TALK for word in lead_in)
        names_earlier_work = before_earlier is not None and (opens or not has_subject)
        if names_earlier_work or (not has_subject and (is_opening or " resume " in whole)):
            resume = "yes"
        elif opens and is_opening:
            resume = "if the subject matches"
    elif before_earlier is not None and _NEGATIONS.isdisjoint(before_earlier):
        before_asking, unasked = _cut(_ASKING, unpadded)
        if before_asking is not None and not _has_subject(unasked):
            return Intent("yes", "")
    if resume == "no":
        return Intent(resume, prompt if _has_subject(rest) else "")
    return Intent(resume, rest.strip() if has_subject else "")


def pushes_back(prompt: str) -> bool:
    """Whether it opens by objecting to what the agent did."""
    return re.match(_PUSHES_BACK, prompt) is not None


def _has_subject(text: str) -> bool:
    return any(keyword.word not in SMALL_TALK for keyword in keywords(text))


def _cut(table: str, text: str) -> tuple[list[str] | None, str]:
    """The words before the first of the table's phrases (None if there is none), and the text without any."""
    found = [phrase for phrase in _phrases(table, text.isascii()) if phrase in text]
    if not found:
        return None, text
    before = text[: min(map(text.index, found))].split()
    for phrase in found:
        text = text.replace(phrase, " ")
    return before, text


@cache
def _phrases(table: str, ascii_only: bool) -> list[str]:
    """Longest first, and spelt as the index spells words."""
    written = [phrase for line in table.strip().split("\n") for phrase in line.split("|")]
    spelt = (f" {' '.join(words(phrase))} " for phrase in written if phrase.isascii() or not ascii_only)
    return sorted(spelt, key=len, reverse=True)
