"""Whether the value that a rule matched is a secret, or a word, a name or a stand-in in a secret's place.

The more a place says "password", the less the value has to look like one.
"""

import math
import re
from collections import Counter

Match = re.Match[str]

_BLANKED_TAIL = r"(?i)x{12}|0{12}|(?:token|key)[_-]here"
# A variable, a template, a path, a mask or a placeholder: it points at a secret without being one.
_STAND_IN = (
    r"(?i)^(?:[<\[{(](?!.*\d[a-z]+\d)|[~.]*/|(?:[a-z]:)?\\|\$[{(]|\{\{|#\{|%[(\w]\w*[%)]|%\w$|\w+://|op:|env:)"
    r"|^\$(?:(?-i:[A-Z_][A-Z\d_]*)(?!\w)|[a-z_]+(?:$|[.:(\[]|->)|\d$|2[aby]\$|argon2|apr1\$|[156y]\$)"
    r"|^(?:your|my)[_ -]\D*$|^[x*•.…#_?|>-]+$|\*\*\*|\.\.\.|…|xxxx|redacted|placeholder|change_?me|[_-]here$"
    r"|^(?:your|my|new|the|user)?[_-]?(?:pass(?:word|wd)?|pwd?|token)$|^(?-i:[A-Z]+(?:_[A-Z0-9]+)+)$"
)
_CODE = (
    r"^[A-Za-z_][\w.:]*!?[(\[<]|^[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|^&|^[*!][A-Za-z_.]+$"
    r"|^[A-Za-z]+(?:\|[A-Za-z]+)+$|^[a-z]+[)}\]]"
)
# A branch, a path, a ticket, a file, an address, a version, a date, an amount, a variable or a commit.
_NAME = (
    r"(?i)^(?:(?-i:[a-z][a-z-]+)/[\w./-]+|(?:feat|feature|fix|bugfix|hotfix|release|chore|issue|bug|pr)-[\w.-]+"
    r"|(?-i:[A-Z]{2,8})-\d+(?:-[a-z-]+)?|#\d+|[\w.-]+\.(?-i:[a-z]{2,4})(?::\d+)*|[\w.+-]+@[\w-]+(?:\.[a-z]+)+"
    r"|(?:localhost|port)[:=-]\d+|[<>=~^v]*\d+(?:[-./:]\d+)+\+?"
    r"|[<>=~]*\d{1,4}(?:(?:-[^\W\d]+)+|[+%]|[a-z]{1,2}|min|ish|(?:bit|byte|char|day)s?)?"
    r"|http\d{3}|(?-i:[a-z]+(?:_[a-z]+)+)\d?|(?=.*\d[a-f]+\d)[\da-f]{7})$"
)
# Their digits are no sign of a password.
_TERM = (
    r"(?i)(?:aes|rsa|sha|secp|chacha|poly|utf|base|u?int|float|argon|pbkdf|blake|oauth|ipv|pkcs|fido|rfc|iso)-?\d+"
    r"|ed25519|x509|1password|auth0|(?<![a-z\d])(?:[hre]s\d{3}|md5|k8s|s3|ec2|e2e|i18n|2fa|[uv]\d)(?-i:(?![a-z\d]))"
    r"|(?-i:(?<=[a-z])V\d$)"
)
# What code has in the place of a password: a type, a variable or a constant.
_CODE_WORD = (
    r"(?i)(?:pass(?:word|wd|phrase)?s?|pwd|secrets?|str|string|bytes|text|value|input|hash|field|type)$"
    r"|^(?:bool|boolean|char|varchar|true|false|none|null|undefined|unknown|number|integer|object|buffer"
    r"|await|async|function|lambda|required|optional|hidden|empty|default)$"
)
# What people say of a password.
_ORDINARY_WORD = (
    r"(?i)(?:^|[-_ ])(?:[a-z]{2,}(?:ed|ing|ble|ive|ly|al|ory|ary|ent|ous|less|ful|ic|[st]ion|ori[ao]|nte)"
    r"|\w*case|\w{3,}i[sz]e|\w{3,}ify|side|user|obsolete|overkill|(?:in)?complete|rotate|update|remove|refactor"
    r"|blank|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|long|short|same|known|unset|reset|sent|kept"
    r"|shown|given|fine|good|(?:un)?safe|(?:in)?secure|random|private|public|here|there|below|above|gone|lost"
    r"|stale|only|time|unique|plain|elsewhere|[bs]crypt|vault|keychain|keyring|bitwarden|chars|characters"
    r"|okay|enough|mine|yours|that|this|what|\w*written|forgotten|chosen|stolen|broken|taken|simple|complex"
    r"|(?:ir)?relevant|important|redundant|constant|better|longer|shorter|weaker|stronger|unclear|always|never"
    r"|flags?|switch|instead|parameter|prompts?|errors?|fails|failure|mismatch|timeout|expires|expiry|policy"
    r"|works|errata|sbagliata|scaduta|richiesta)$"
)
# `showPassword`, "Wrong password", `fix/password`: a feature or a message, which holds no password.
_ABOUT_PASSWORDS = (
    r"(?i)(?:\b(?:show|hide|forgot|reset|change|confirm|enter|invalid|wrong|has|use|requires?|fix)[ _-]?|/[\w-]*)"
    r"passw(?:or)?d$"
)
_ABOUT_A_BRANCH = r"(?:/[\w-]*|\b(?:reset|forgot|change|fix)-)password$"
# Variables that tell about a secret, and keys that open nothing.
_NO_SECRET_VARIABLE = (
    r"_(?:FILE|PATH|DIR|URL|URI|(?<!SECRET_)ID|NAME|ARN|REF|ADDRESS|HASH|SHA\d*|FINGERPRINT|MODEL|COMMIT)$"
    r"|(?:^|_)(?:PUBLIC|PUB|PUBLISHABLE|TOKENIZER|(?:PAGE|NEXT|CONTINUATION)_TOKEN"
    r"|(?:CACHE|SORT|PARTITION|PRIMARY|FOREIGN|IDEMPOTENCY|DEDUPE?|OBJECT|ROW|HASH|GPG|HOST|SITE)_KEY)"
)
_PASSWORD_VARIABLE = r"PASSW(?:OR)?D_?(?:\d*|PROD|PRODUCTION|DEV|STAGE|STAGING|TEST|CI|LOCAL|OLD|NEW)$"
_SHORT_FOR_PASSWORD = (
    r"(?i:(?:db|root|admin|user|smtp|mail|ftp|sql|ssh|default|become)_?(?:pass|pwd?)|; ?pwd)$"
)
_MIXED = r"\d[A-Za-z]+\d"
_GENERATED = rf"{_MIXED}|\d[(<]\D*\d|^(?=.*\d)[^$]*[@#%^]"
_NUMBERED_NAME = r"[a-z]+(?:[-_][a-z]+){2,}[-_]?\d+"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_END_OF_STATEMENT = r"""[.!]?[ \t]*(?:[\r\n#]|$)|\. |\\n|["'`。，]|です"""
# No judgement needs more of a value.
_LONGEST = 200


def is_filled_in(match: Match) -> bool:
    """A token of a known form, unless it was blanked out for a manual."""
    return not re.search(_BLANKED_TAIL, match[0][-12:])


def is_long_key(match: Match) -> bool:
    """`sk-` also starts names, such as sk-learn-compatible-estimator."""
    return is_filled_in(match) and bool(re.search(r"[\dA-Z]|[a-z]{20}", match[0]))


def is_key_block(match: Match) -> bool:
    body = match["body"]
    return bool(re.search(r"[A-Za-z0-9+/]{16}", body) or ("\n" in body and body.strip().isalnum()))


def is_literal(match: Match) -> bool:
    """For a place that holds nothing but a password, such as a URL's."""
    value = _value(match)
    return len(value) >= 3 and not re.search(_STAND_IN, value)


def is_argument(match: Match) -> bool:
    """After a flag, which a sentence may also just mention: "mysql -p prompts for it"."""
    value = _value(match)
    if not is_literal(match) or re.fullmatch(r"\d{1,5}|[\d.]+:[\d:]+(?:/\w+)?", value):
        return False
    if match["quote"]:
        return _is_quoted_password(match)
    if not value.isalpha():
        return not re.fullmatch(r"[\W_]+", value)
    if len(value) < 4 or _is_word(value):
        return False
    is_attached = not match.string[match.start("value") - 1].isspace()
    is_among_flags = len(re.findall(r"\s-", _before(match) + match[0] + _after(match))) > 1
    return is_attached or (len(value) >= 6 and (is_among_flags or _ends_statement(match) or " -" in match[0]))


def is_flagged(match: Match) -> bool:
    """After `--password` or `--db-password`, but not after a name such as `reset-password`."""
    return _variable(match).startswith("-") and is_argument(match)


def is_flagged_token(match: Match) -> bool:
    """After `--token` or `--api-key`, but not after a name such as `design-token`."""
    return re.search(r"(?<!\S)--[\w-]+ \Z", _before(match)) is not None and is_token(match)


def is_last_field(match: Match) -> bool:
    """Of a line of .pgpass, which has five."""
    line = re.split(r"""[\s"'`]""", _before(match))[-1] + match[0]
    return len(re.findall(r"(?<!\\):", line)) == 4 and is_literal(match)


def is_in_statement(match: Match) -> bool:
    """In quotes after the word, as SQL has it. A sentence may quote anything there."""
    is_sql = re.search(
        r"PASSWORD$|(?i:\b(?:with|encrypted|login|(?:user|role) \S+) password$)", _before(match)
    )
    return bool(is_sql) and is_literal(match) and _is_quoted_password(match)


def is_in_directive(match: Match) -> bool:
    """After a space alone, as in a Dockerfile or .netrc."""
    lead = match.string[max(match.start() - 120, 0) : match.start()]
    if not re.search(
        r"(?:(?:require|smtp)[Pp]ass|\b(?:ENV|ARG|setx?|setenv) +[A-Z_\d]+|\b(?:machine|login)\s+\S+\s+password)$",
        lead,
    ):
        return False
    if lead.endswith("password") and not re.search(
        r"\b(?:machine\s+\S+|default)\s+(?:login|password$)", lead
    ):
        return False
    return is_literal(match) and len(match["value"]) >= 4 and not _is_word(_value(match))


def is_element(match: Match) -> bool:
    """Of XML. A page's `<label for="password">` holds a caption."""
    if match[0].startswith(">"):
        return "</" not in _before(match)[-12:] and is_literal(match)
    return is_chosen(match)


def is_chosen(match: Match) -> bool:
    """For a place that mostly holds other things: the value must mix letters with digits or signs."""
    value = _value(match)
    if len(value) < 6 or " " in value or not is_literal(match) or re.search(_ABOUT_A_BRANCH, _before(match)):
        return False
    return bool(re.search(r"[^\W\d]", value)) and _has_digits_or_signs(value) and not _is_name(value)


def is_assigned(match: Match) -> bool:
    """After `password =` or `password:`. It takes all that a sentence does, and more plain words."""
    if is_stated(match):
        return True
    value = _value(match)
    if len(value) < 4 or not is_literal(match) or re.search(_ABOUT_PASSWORDS, _before(match)):
        return False
    if match["quote"]:
        return _is_quoted_password(match)
    link = match["link"]
    if _variable(match).isupper() and link.strip() != ":=" and " =" not in link:
        # An environment has neither types nor prose.
        is_value = not re.search(_CODE, value) and not (value.isalpha() and re.search(_CODE_WORD, value))
        if is_value and (link == "=" or (_ends_statement(match) and not _is_word(value))):
            return True
    if link == "=" and re.fullmatch("[a-z-]+|[A-Z][A-Za-z-]+", value):
        # A keyword argument is followed by the next, or by the end of the call.
        return not _is_word(value) and not re.match(r",\s|,$|\)", _after(match))
    return False


def is_stated(match: Match) -> bool:
    """After "the password is"."""
    value = _value(match)
    if len(value) < 4 or not is_literal(match):
        return False
    if re.search(_ABOUT_PASSWORDS, _before(match)):
        return is_chosen(match)
    if match["quote"]:
        return _is_quoted_password(match) and not (value.isalpha() and _is_word(value))
    if value.isdecimal():
        return len(value) >= 6 or (_ends_statement(match) and not match.groupdict().get("owner"))
    if _is_name(value):
        return False
    if _has_digits_or_signs(value):
        return True
    # A plain word counts only where it ends the statement: "the password is on the wiki" goes on.
    word = value.rstrip("!?*")
    is_plain = re.fullmatch("[A-Za-z][a-z-]{5,}", word) and not _is_word(word)
    return bool(is_plain) and _ends_statement(match) and not _may_be_foreign_word(match)


def is_weakly_named(match: Match) -> bool:
    """`pass`, `pw` and `secret` also name counts, results and other things."""
    if re.search(_SHORT_FOR_PASSWORD, _before(match)):
        return is_assigned(match)
    is_result = (
        re.search(r"(?i)(?<!db)(?<!root)(?<!admin)(?:^|\s)pass$", _before(match)) and ":" in match["link"]
    )
    if (is_result and not match["quote"]) or _variable(match).lower().endswith(("bypass", "compass")):
        return False
    return is_chosen(match) and not re.fullmatch(_NUMBERED_NAME, _value(match))


def is_token(match: Match) -> bool:
    """A generated string, as opposed to a name or a phrase joined by dashes."""
    value = _value(match)
    if re.search(_STAND_IN, value) or re.search(_CODE, value) or _entropy(value) < 2.5:
        return False
    if _has_random_run(value):
        return True
    if _is_name(value) or re.fullmatch(_NUMBERED_NAME, value):
        return False
    value = re.sub(_TERM, "_", value)
    has_digits = re.search(r"\d[A-Za-z]+\d|[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|[A-Za-z][-_]?\d{3}", value)
    is_dense = len(value) >= 24 and _entropy(value) > 4.3
    return bool(has_digits or is_dense or re.search(r"[a-z]{16}|\d{16}|(?:[a-z][A-Z]{1,3}[a-z]?){4}", value))


def is_encoded(match: Match) -> bool:
    """Base64 of a short password need not look random."""
    return match["value"].endswith("=") or is_token(match)


def is_random(match: Match) -> bool:
    return _has_random_run(_value(match))


def is_secret_variable(match: Match) -> bool:
    """In an environment file, a generated value may start like a path or hold a bracket like code."""
    name = re.sub(r"[-.]|(?<=[a-z])(?=[A-Z])", "_", _variable(match) + match["suffix"]).upper()
    value = _value(match)
    if re.search(_NO_SECRET_VARIABLE, name) or value.startswith(("${", "$(", "{{", "$2", "$argon")):
        return False
    if re.search(_PASSWORD_VARIABLE, name):
        is_mixed = len(value) >= 8 and re.search(_GENERATED, re.sub(_TERM, "_", value))
        if is_mixed and not re.search(r" |://", value) and not re.search(_NAME, value):
            return True
        return bool(re.search(r"_|\d", match["suffix"])) and is_assigned(match)
    if name.endswith("SECRET_ID") and re.fullmatch(_UUID, value):
        return True
    is_call = not match["quote"] and re.match(r"[\w.]+\(", value)
    return _has_random_run(value) and " " not in value and not is_call


def _is_quoted_password(match: Match) -> bool:
    value = _value(match)
    # The quote may be the end of a string, as in `input("Password:").strip()`.
    if re.search(r"^[\s),;\]}>|]|^[+.]\D*$|[:\s]$", value):
        return False
    if " " in value:
        is_sentence = re.search(
            r"(?i)passw|mot de passe|senha|\b(?:is|be|not|the|a|to|of|in|at|for|or)\b", value
        )
        return (
            bool(re.fullmatch(r"[a-z]+(?: [a-z\d]+){1,5}", value)) and not is_sentence and not _is_word(value)
        )
    if match["quote"] == "`" and _is_name(value):
        return False
    if _has_digits_or_signs(value):
        return "${" not in value
    is_label = not value.isascii() or re.fullmatch("Passwort|Kennwort|Senha", value)
    return not (
        is_label or re.search(_CODE_WORD, value) or re.search(_CODE, value) or re.search(_TERM, value)
    )


def _is_name(value: str) -> bool:
    return bool(re.search(_CODE, value) or re.search(_NAME, value))


def _is_word(value: str) -> bool:
    if _has_digits_or_signs(value):
        return False
    return bool(re.search(_CODE_WORD, value) or re.search(_ORDINARY_WORD, value))


def _has_digits_or_signs(value: str) -> bool:
    return bool(re.search(r"[\d!@#$%^&*+?]", re.sub(_TERM, "_", value.rstrip("!?*"))))


def _may_be_foreign_word(match: Match) -> bool:
    """Only English words can be told from passwords, so other languages in Latin script need more."""
    lead = _before(match)[-12:] + match.string[match.start() : match.start("value")]
    return bool(
        re.search(r"(?i)wort|senha|\b(?:contrase|clave|passe\b|mdp|es\b|est\b|ist\b|era\b|è|é)", lead)
    )


def _has_random_run(value: str) -> bool:
    """Names, paths and ticket numbers are broken up by signs, or hold one number at most."""
    runs = re.findall("[A-Za-z0-9]{16,}", value)
    return any(re.search(_MIXED, run) or (len(run) >= 24 and _entropy(run) > 4.2) for run in runs)


def _entropy(text: str) -> float:
    return -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())


def _value(match: Match) -> str:
    return match["value"][:_LONGEST]


def _before(match: Match) -> str:
    """The end of the line so far, which includes the rule's keyword."""
    return match.string[max(match.start() - 60, 0) : match.start()].rpartition("\n")[2]


def _after(match: Match) -> str:
    return match.string[match.end() : match.end() + 40]


def _variable(match: Match) -> str:
    return re.split(r"[^A-Za-z0-9_.-]", _before(match))[-1]


def _ends_statement(match: Match) -> bool:
    return bool(re.match(_END_OF_STATEMENT, _after(match)))
