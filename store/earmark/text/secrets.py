"""Finding credentials in text, to refuse or redact them. Best effort, offline, and linear in the text.

A rule is compiled only once one of its keywords occurs. To stay linear, every repetition in a pattern is
bounded, or possessive and unable to run past the next place where the same pattern could start.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from earmark.errors import Refused


class Rule(NamedTuple):
    name: str
    # In lower case, separated by "|".
    keywords: str
    # The secret is the group `value` if there is one, else the whole match.
    pattern: str
    is_real: Callable[[re.Match[str]], bool] = lambda match: not re.search(_BLANKED_TAIL, match[0][-12:])


class Finding(NamedTuple):
    start: int
    end: int
    name: str


_BLANKED_TAIL = r"(?i)x{12}|0{12}|(?:token|key)[_-]here"
# A variable, a template, a path, a mask or a stand-in word: it points at a secret without being one.
_STAND_IN = (
    r"(?i)^(?:[<\[{(/~]|\.+/|\$[{(]|\$(?-i:[A-Z_]\w*|[a-z_]+)$|%[(\w]\w*[%)]|%s$|#\{|\w+://)"
    r"|^(?:your|my)[_ -]\D*$|^[x*•.…#_?-]+$|\*\*\*|\.\.\.|…|xxxx|redacted|placeholder|change_?me|[_-]here$"
)
_CODE = r"^[A-Za-z_][\w.:]*[(\[<]|^[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|^[A-Z]+(?:_[A-Z0-9]+)+$|^&"
# What people say of a password, or write in its place in code.
_ORDINARY_WORD = (
    r"(?i)(?:^|[-_ ])(?:[a-z]{2,}(?:ed|ing|ble|ive|ly|al|ory|ary|ent|ant|ous|less|ful|ic|tion|ment)"
    r"|\w*pass(?:word|wd|phrase)?s?|\w*pwd|\w*secrets?|\w*(?:str|string|bytes|text|value|input|hash|field|type)"
    r"|bool|boolean|char|varchar|true|false|none|null|undefined|empty|blank|wrong|right|(?:in)?correct"
    r"|(?:in)?valid|weak|strong|long|short|same|(?:un)?known|unset|reset|sent|kept|hidden|shown|given|fine"
    r"|good|(?:un)?safe|(?:in)?secure|random|default|private|here|there|below|above|gone|lost|stale|only"
    r"|time|unique|plain|elsewhere|bcrypt|scrypt|argon2\w*|pbkdf2|sha-?\d+|base64|utf-?8|1password|vault"
    r"|keychain|bitwarden|\d+[-+]\d*|chars|characters|okay|enough|mine|yours|that|this|what)$"
    r"|^(?:\w*written|forgotten|chosen|stolen|broken|taken|\d+-(?:minute|hour|day|digit)|http\d{3})$"
)
# `AES-256-GCM`, `id_ed25519`: the kind of a key, not the key.
_ALGORITHM = (
    r"(?i)^(?:[a-z]{2,8}[-_])?(?:aes|rsa|sha|hs|rs|es|ed|secp|chacha)[-_]?\d{2,5}(?:[-_][a-z]{2,8}){0,2}\.?$"
)
# Variables that tell about a secret, and keys that open nothing.
_NO_SECRET_VARIABLE = (
    r"_(?:FILE|PATH|DIR|URL|URI|ID|NAME|ARN|REF|ADDRESS|HASH|FINGERPRINT|MODEL)$"
    r"|(?:^|_)(?:PUBLIC|PUBLISHABLE|TOKENIZER|(?:CACHE|SORT|PARTITION|PRIMARY|IDEMPOTENCY|OBJECT|GPG|SITE)_KEY)"
)
_MIXED = r"\d[A-Za-z]+\d"
_PASSWORD_VARIABLE = r"PASSW(?:OR)?D_?(?:\d*|PROD|PRODUCTION|DEV|STAGE|STAGING|TEST|CI|LOCAL|OLD|NEW)$"


def _entropy(text: str) -> float:
    return -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())


def _is_token(match: re.Match[str]) -> bool:
    """A generated string, as opposed to a name or a phrase joined by dashes."""
    value = (match.groupdict().get("value") or match[0])[:200]
    if (
        any(re.search(harmless, value) for harmless in (_STAND_IN, _CODE, _ALGORITHM))
        or _entropy(value) < 2.5
    ):
        return False
    has_digits = re.search(r"\d[A-Za-z]+\d|[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|[A-Za-z][-_]?\d{3}", value)
    is_dense = len(value) >= 24 and _entropy(value) > 4.3
    return bool(has_digits or is_dense or re.search(r"[a-z]{16}|\d{16}|(?:[a-z][A-Z]{1,3}[a-z]?){4}", value))


def _is_secret_variable(match: re.Match[str]) -> bool:
    """In an environment file, a generated value may start like a path or hold a bracket like code."""
    start = match.start()
    name = re.split("[^A-Z0-9_]", match.string[max(start - 40, 0) : start])[-1] + match["name"]
    value = match["value"][:200]
    if re.search(_NO_SECRET_VARIABLE, name) or value.startswith(("${", "$(", "{{")):
        return False
    is_mixed = len(value) >= 8 and re.search(_MIXED, value)
    return _has_random_run(value) or bool(
        re.search(_PASSWORD_VARIABLE, name) and (is_mixed or _is_password(match))
    )


def _has_random_run(value: str) -> bool:
    """Names, paths and ticket numbers are broken up by signs, or hold one number at most."""
    runs = re.findall("[A-Za-z0-9]{16,}", value)
    return any(re.search(_MIXED, run) or (len(run) >= 24 and _entropy(run) > 4.2) for run in runs)


def _is_long_key(match: re.Match[str]) -> bool:
    """`sk-` also starts names, such as sk-learn-compatible-estimator."""
    return not re.search(_BLANKED_TAIL, match[0][-12:]) and bool(re.search(r"[\dA-Z]|[a-z]{20}", match[0]))


def _is_key_block(match: re.Match[str]) -> bool:
    body = match["body"]
    return bool(re.search(r"[A-Za-z0-9+/]{16}", body) or ("\n" in body and body.strip().isalnum()))


def _is_url_password(match: re.Match[str]) -> bool:
    value = match["value"]
    return not re.search(_STAND_IN, value) and not re.fullmatch(
        "(?i)(?:your|my)?password|pass|pwd|token", value
    )


def _is_password(match: re.Match[str]) -> bool:
    value = match["value"][:200]
    if len(value) < 4 or re.search(_STAND_IN, value):
        return False
    if match["quote"]:
        is_sentence = value.count(" ") > 4 or re.search(r"(?i)\bpassword\b|^\s|[:\s]$", value)
        is_name = match["quote"] == "`" and re.search(_CODE, value)
        return not (is_sentence or is_name or re.search(_ORDINARY_WORD, value))
    word = value.rstrip("!?*")
    if re.search(_CODE, value) or re.search(_ORDINARY_WORD, word):
        return False
    if re.search(r"[\d!@#$%^&*+?]", word) or match["link"] == "=":
        return True
    # A plain word is a password only where it ends the statement: "the password is on the wiki" goes on.
    ends_statement = re.match(r"[.!]?[ \t]*(?:[\r\n]|$)|\. ", match.string[match.end() : match.end() + 8])
    # Only English words can be told from passwords.
    is_english = match["link"].strip().lower() not in ("es", "est", "ist", "è", "é", "")
    return bool(ends_statement) and is_english and len(value) >= 6 and "_" not in value


def _is_chosen_secret(match: re.Match[str]) -> bool:
    """These words also introduce names and counts, so the value must mix letters with digits or signs."""
    value = match["value"][:200]
    is_mixed = re.search("[A-Za-z]", value) and re.search(r"\d\d|\d[!@#$%^&*]|[!@#$%^&*]\w+\d", value)
    return len(value) >= 6 and bool(is_mixed) and _is_password(match)


def _is_bare_password(match: re.Match[str]) -> bool:
    """With no "is" or "=" before it, only a word that ends in digits is taken for one."""
    return bool(re.fullmatch(r"[A-Za-z][\w-]{2,40}\d\d[!?#]?", match["value"])) and _is_password(match)


_START = r"(?<![A-Za-z0-9_-])"
_TOKEN = r"[A-Za-z0-9_+/.~=-]"
_PASSWORD_WORDS = (
    "password|passwd|passphrase|passcode|pwd|_pass|contraseña|mot de passe|passwort|kennwort|senha"
    "|пароль|Пароль|パスワード|密码|密碼"
)
_TOKEN_WORDS = (
    r"secret|(?<!design )token|credentials?"
    r"|(?:api|access|secret|private|account|auth|signing|encryption)[ _-]?key(?:_base)?"
)
# "... for the staging database is ..."
_OWNER = r"(?: (?:for|of|to|on|de|du|für|di|do|da|для|от)(?: [^\s:=]{1,30}){1,4}?)?"
_ASSIGNED = r"""\\?["'`*\]]{0,2}(?P<link>[ \t]{0,20}(?::=|=>|[:=：])(?![=:])[ \t]{0,20}"""
_SAID = r"| (?:is|was|es|est|ist|lautet|è|é|—)(?: now| still| set to)?:? | (?:set|changed) to | ?[は是为] ?)"
# Up to the closing quote, or else printable ASCII without the punctuation that ends a sentence or a call.
_PASSWORD = (
    r"""(?:\*\* ?)?(?:\\?(?P<quote>["'`“「]))?(?P<value>(?(quote)[^"'`”」\\\n]++"""
    r"""|(?:[.,:;)}]{0,3}+(?!["'`\\.,:;)}])[!-~])++))"""
)

RULES = (
    Rule(
        "private key",
        "private key",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?P<body>"
        r"(?:[^-]++|-(?!----))*+(?=-----END )|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)++)"
        r"(?:-----END [A-Z0-9 ]{0,40}-----)?",
        _is_key_block,
    ),
    Rule("age key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    Rule("AWS access key", "akia|asia", r"(?:AKIA|ASIA)(?<![A-Z0-9]{5})[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Rule(
        "GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    ),
    Rule("GitLab token", "glpat-|gldt-|glrt-|glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    Rule("Slack token", "xox|xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    Rule(
        "webhook address",
        "hooks.slack.com|/api/webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/[\w/-]{24,}",
    ),
    Rule("Stripe key", "k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    Rule("Google key", "aiza|gocspx-|ya29.", r"AIza[\w-]{30,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}"),
    Rule("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    Rule("PyPI token", "pypi-age", r"pypi-AgE[\w-]{40,}"),
    Rule("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    Rule("Docker token", "dckr_", r"dckr_[po]at_[\w-]{24,}"),
    Rule("SendGrid key", "sg.", r"SG\.[\w-]{20,24}\.[\w-]{40,}"),
    Rule("DigitalOcean token", "_v1_", r"do[por]_v1_[0-9a-f]{60,}"),
    Rule("Shopify token", "shpat_|shpca_|shppa_|shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    Rule("Vault token", "hvs.|hvb.", r"hv[sb]\.[\w-]{24,}"),
    Rule("Telegram bot token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),
    Rule("API key", "gsk_|xai-|lin_api_|sbp_", r"(?:gsk_|xai-|lin_api_|sbp_)[A-Za-z0-9]{36,}"),
    Rule("API key", "sk-", rf"(?:{_START}|(?<=\\n))sk-[\w-]{{20,}}", _is_long_key),
    Rule("JSON Web Token", "eyj", rf"{_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+(?:\.[\w-]++){{1,3}}"),
    Rule("password", "://", r"://[^\s:/@]{0,100}+:(?P<value>[^\s/]{1,200})@(?=[\w\[])", _is_url_password),
    Rule("bearer token", "bearer ", rf"(?i)bearer {{1,4}}(?P<value>{_TOKEN}{{12,}}+)", _is_token),
    Rule(
        "authorization header",
        "authorization",
        rf"""(?i)authorization["']?[:=, ]{{1,4}}["']?(?:basic|token) (?P<value>{_TOKEN}{{8,}}+)""",
        lambda match: match["value"].endswith("=") or _is_token(match),
    ),
    Rule(
        "password",
        "curl ",
        r"""(?<=\s)(?:-u ?|--user[ =])["']?[\w.@-]{1,100}+:(?P<value>[^\s"']{4,}+)""",
        _is_url_password,
    ),
    Rule("password", "password ", rf"(?i)password(?P<link> ){_PASSWORD}", _is_bare_password),
    Rule("password", "--pass", rf"--pass(?:word|phrase)(?P<link> )(?!-){_PASSWORD}", _is_password),
    Rule(
        "password",
        _PASSWORD_WORDS.lower(),
        rf"(?i)(?:{_PASSWORD_WORDS}){_OWNER}{_ASSIGNED}{_SAID}{_PASSWORD}",
        _is_password,
    ),
    Rule(
        "password",
        "mysql|mariadb|sshpass",
        rf"(?:(?:mysql|mariadb)[\w-]{{0,9}}(?= -)[^\n|;&]{{0,200}}? -p|sshpass -p ?)(?P<link>)(?!-){_PASSWORD}",
        lambda match: len(match["value"]) > 3 and not re.search(rf"{_STAND_IN}|^\d+:|^pass", match["value"]),
    ),
    Rule(
        "token",
        "secret|token|credential|key",
        rf"""(?i)(?:{_TOKEN_WORDS}){_OWNER}{_ASSIGNED}{_SAID}\\?["'`]?(?P<value>{_TOKEN}{{8,}}+[(\[]?)""",
        _is_token,
    ),
    Rule(
        "password",
        "secret|pw| pass",
        rf"(?i)(?:secret(?:[ _-]?key)?|\bpw|\b(?:db|root|admin) pass){_ASSIGNED}{_SAID}{_PASSWORD}",
        _is_chosen_secret,
    ),
    Rule(
        "secret variable",
        "passw|secret|token|key",
        rf"(?P<name>(?:PASSW(?:OR)?D|SECRET|TOKEN|(?:_|API)KEYS?(?![A-Z]))[A-Z0-9_]{{0,40}}+){_ASSIGNED}){_PASSWORD}",
        _is_secret_variable,
    ),
    Rule("password", "<password>", r"(?i)<password>(?P<value>[^<\s]{4,200}+)</password>", _is_url_password),
    Rule(
        "token",
        "://",
        r"https?://(?P<value>[A-Za-z0-9_-]{20,200}+)@(?=\w)",
        lambda match: _has_random_run(match["value"]),
    ),
)


def find_secrets(text: str) -> list[Finding]:
    """In the order of the text, without overlaps."""
    merged: list[Finding] = []
    for finding in sorted(_findings(text), key=lambda found: found.start):
        if merged and finding.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(finding.end, merged[-1].end))
        else:
            merged.append(finding)
    return merged


def _findings(text: str) -> Iterator[Finding]:
    lowered = text.lower()
    for rule in RULES:
        if any(keyword in lowered for keyword in rule.keywords.split("|")):
            for match in filter(rule.is_real, re.finditer(rule.pattern, text, re.ASCII)):
                yield Finding(*match.span("value" if "value" in match.re.groupindex else 0), rule.name)


def redact(text: str) -> str:
    """Replaces each secret by a mark such as `[redacted: password]`."""
    pieces, position = [], 0
    for start, end, name in find_secrets(text):
        pieces += [text[position:start], f"[redacted: {name}]"]
        position = end
    return "".join(pieces) + text[position:]


def redact_json(value: Any) -> Any:
    """Redacts every string among nested JSON values."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {key: redact_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(inner) for inner in value]
    return value


def refuse_secrets(*texts: str | None) -> None:
    """Guards an explicit write. The message names the kind of secret, never the secret."""
    for text in texts:
        for finding in _findings(text or ""):
            raise Refused(
                f"This seems to hold a secret ({finding.name}), so nothing was stored. "
                "Leave the value out and say where it is kept instead."
            )
