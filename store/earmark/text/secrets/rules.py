"""The table of secrets: tokens of a known form, and the places where passwords and other tokens stand.

To stay linear in the text, a repetition is bounded, or ends its pattern, or is possessive and cannot run
past the next place where the same pattern could start.
"""

from collections.abc import Callable
from typing import NamedTuple

from earmark.text.secrets import values


class Rule(NamedTuple):
    name: str
    # In lower case, separated by "|". The pattern is not even compiled until one of them occurs.
    keywords: str
    # What follows a keyword. The secret is the group `value` if there is one, else the whole match.
    pattern: str
    # A text that the rule matches once its slot is filled, with digits or with a password.
    sample: str
    is_real: Callable[[values.Match], bool] = values.is_filled_in
    # The secret starts at the keyword or before it, so the pattern is looked for in the whole text.
    anywhere: bool = False


def _token(name: str, keywords: str, pattern: str, sample: str) -> Rule:
    return Rule(name, keywords, pattern, sample, anywhere=True)


def _command(programs: str, flag: str, sample: str) -> Rule:
    """A password after a flag that means something else to other programs."""
    pattern = rf"[\w-]{{0,9}}(?= -| [^\s-]\S{{0,99}} -| \\\n){_ARGUMENTS}(?:{flag})(?!-){_VALUE}"
    return Rule("password", programs, pattern, sample, values.is_argument)


_START = r"(?<![A-Za-z0-9_-])"
_TOKEN = r"[A-Za-z0-9_+/.~=-]"
# Up to a flag of the same command, whose lines a backslash may join.
_ARGUMENTS = r"(?:(?:[ \t]++|(?<=\\)\n)[^\s|;]{0,200}+(?<!&&)){0,30}?(?:[ \t]++|(?<=\\)\n)"
_QUOTE = r"""(?P<quote>\\?["'`]|[“「«„‘] ?)"""
_IN_QUOTES = r"(?:(?!(?P=quote)| »)(?:\\.|[^”“」»’\n]))+"
# Not the punctuation that ends a sentence or a call, nor the next field of a query or a connection string.
_UNQUOTED = (
    r"(?:(?!&&|</|[&,;][A-Za-z][\w.]{1,30}=|; ?[A-Za-z]{1,12} [A-Za-z]{1,12}=)"
    r"[.,:;)}\]]{0,3}[!#-&(*+\-/-9<-\[^_a-|~À-žА-яё])+"
)
_VALUE = rf"{_QUOTE}?(?P<value>(?(quote){_IN_QUOTES}|{_UNQUOTED}))"
_QUOTED_VALUE = rf"{_QUOTE}(?P<value>{_IN_QUOTES})(?=(?P=quote))"

_CLOSE = r"""\\?["'`*\]]{0,2}"""
# `=`, `:` and their kin, a type before `=`, the start of a YAML block, or the second half of a pair.
_ASSIGNED = (
    rf"{_CLOSE}(?P<link>:? ?[\w&\[\]]{{3,16}}(?<=[rg\]]) = (?=[\"'])|: [|>][-+]?\r?\n[ \t]{{1,40}}"
    r"|[ \t]{0,20}(?::=|\?=|=>|[:=：])(?![=:])(?:\*\*)?[ \t]{0,20}"
    r"""|(?:,|</\w{3,4}>)?\s{0,40}["<]?[Vv]alue"? ?[:=>] ?)"""
    # The default of a variable, or a call that only wraps a string.
    r"""(?:\$\{\w{1,60}:-|(?:String::from|\[\]byte|SecretStr)\((?=["']))?"""
)
# "... for the staging database is ..."
_OWNER = (
    r"(?P<owner> (?:for|of|to|on|de|du|des|del|della|für|vom|von|der|di|per|do|da|para|pour|для|от|к|пользователя)"
    r"(?: [^\s:=]{1,30}(?<![.,;])){1,6}?| (?:admin|root|actual|actuel|attuale|atual|[а-я]{2,20})"
    r"| dell['’]\w{1,20}| \([^()\n]{1,40}\))??"
)
_SAID = (
    r"(?P<link>['’]s |,? (?:is|was|will be|should be|es|era|será|est|c['’]est|était|sera|ist|war|lautet|heißt|è|sarà|é"
    r"|[—–](?: это)?|это|будет|был|теперь)"
    r"(?: now| still| just| currently| set to| ahora| maintenant| jetzt| ora| agora)?(?: ?:)? "
    r"|(?: is| was| has been)? (?:set|changed|reset) to | ?[:：] ?"
    r"| ?(?:は|が|就?是|[为為]|(?:已经?|已經)?被?(?:设置?|設[置定]?|修?改|更改|重置)[为為成])[:：、]? ?)(?:\*\*)?"
)
# "Log in with password ...", "change the password to ...".
_IMPLIED = r"(?: (?:-|->|→|\||to|wurde auf|a|à|en|sur|par|por|auf|zu|in|su|para|на))? | ?を ?|(?<![ -~])"

_PASSWORD_WORDS = (
    "password|passwd|passphrase|passcode|contraseña|contrasena|mot de passe|passwort|kennwort|senha|palavra-passe"
    "|parola d'ordine|пароль|паролем|パスワード|暗証番号|密码|密碼|口令"
)
_KINDS_OF_KEY = ("api", "access", "secret", "private", "account", "auth", "signing", "encryption")
_TOKEN_WORDS = "secret|token|credential|credentials|secret_key_base|" + "|".join(
    f"{kind}{joint}key" for kind in _KINDS_OF_KEY for joint in ("", " ", "_", "-")
)
_LONG_VALUE = rf"""\\?["'`]?(?P<value>{_TOKEN}{{8,}}+[(\[]?)"""

# Where two rules find the same secret, the earlier names it.
RULES = (
    _token("age key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}", "AGE-SECRET-KEY-1{:.58}"),
    _token(
        "AWS access key", "akia|asia", r"A[KS]IA(?<![A-Z0-9]{5})[A-Z0-9]{16}(?![A-Za-z0-9])", "AKIA{:.16}"
    ),
    _token(
        "GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
        "ghp_{:.36}",
    ),
    _token(
        "GitLab token",
        "glpat-|gldt-|glrt-|glptt-",
        r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
        "glpat-{:.20}",
    ),
    _token("Slack token", "xox|xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}", "xoxb-{:.30}"),
    _token(
        "Stripe key",
        "k_live_|k_test_|whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
        "sk_live_{:.24}",
    ),
    _token(
        "Google key", "aiza|gocspx-|ya29.", r"AIza[\w-]{30,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}", "AIza{:.35}"
    ),
    _token("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}", "npm_{:.36}"),
    _token("PyPI token", "pypi-age", r"pypi-AgE[\w-]{40,}", "pypi-AgE{:.60}"),
    _token("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}", "hf_{:.34}"),
    _token("Docker token", "dckr_", r"dckr_[po]at_[\w-]{24,}", "dckr_pat_{:.27}"),
    _token("SendGrid key", "sg.", r"SG\.[\w-]{20,24}\.[\w-]{40,}", "SG.{0:.22}.{0:.43}"),
    _token("DigitalOcean token", "_v1_", r"do[por]_v1_[0-9a-f]{60,}", "dop_v1_{:.64}"),
    _token(
        "Shopify token", "shpat_|shpca_|shppa_|shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}", "shpat_{:.32}"
    ),
    _token("Vault token", "hvs.|hvb.", r"hv[sb]\.[\w-]{24,}", "hvs.{:.60}"),
    _token("Telegram bot token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}", "{0:.9}:AA{0:.33}"),
    _token(
        "API key", "gsk_|xai-|lin_api_|sbp_", r"(?:gsk_|xai-|lin_api_|sbp_)[A-Za-z0-9]{36,}", "gsk_{:.52}"
    ),
    Rule(
        "API key",
        "sk-",
        r"sk-(?:(?<![A-Za-z0-9_-]sk-)|(?<=\\nsk-))[\w-]{20,}",
        "sk-{:.48}",
        values.is_long_key,
        anywhere=True,
    ),
    _token(
        "JSON Web Token",
        "eyj",
        rf"{_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+(?:\.[\w-]++){{1,3}}",
        "eyJ{0:.30}.{0:.50}.{0:.43}",
    ),
    _token(
        "webhook address",
        "hooks.slack.com|/api/webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/[\w/-]{24,}",
        "hooks.slack.com/services/{:.40}",
    ),
    _command("mysql|mariadb", "-p", "mysqldump -u root -p{} app"),
    _command("sshpass", r"(?<=sshpass )-p ?", "sshpass -p {} ssh build"),
    _command(
        "docker login|podman login|registry login|az login|oc login|cf login",
        "-p[ =]",
        "docker login -u ci -p {} registry.invalid",
    ),
    _command("smbclient", r"-U [\"']?[\w.\\/-]{1,99}%", "smbclient //files/share -U me%{}"),
    _command("mongo", r"-p (?![\d.]+:)", "mongosh -u admin -p {} app"),
    _command("redis-cli|valkey-cli", "-a |--pass ", "redis-cli -h cache -a {} ping"),
    _command("sqlcmd|mosquitto_|ipmitool", "-P ?", "sqlcmd -S db -U sa -P {} -Q go"),
    _command("lftp", r"-u [\"']?[\w.@-]{1,99},", "lftp -u me,{} example.invalid"),
    _command("ldap", "-w ", "ldapsearch -x -D cn=admin -w {} -b dc=app"),
    _command("zip", "-P ", "unzip -P {} dump.zip"),
    _command(
        "htpasswd",
        r"-(?:\w{0,3}(?:nb|bn)\w{0,3}|\w{0,3}b\w{0,3}(?: -\w)? [^\s-]\S{0,99}) \S{1,99} ",
        "htpasswd -bc users admin {}",
    ),
    Rule(
        "password",
        "curl|http -a",
        rf"""(?:(?<=-a) |{_ARGUMENTS}(?:-[a-zA-Z]{{0,3}}[uU] ?|--(?:proxy-)?user[ =]))"""
        rf"""{_QUOTE}?[\w.@+-]{{1,100}}+:(?P<value>(?(quote){_IN_QUOTES}|[^\s"'`]+))""",
        "curl -su admin:{} localhost",
        values.is_argument,
    ),
    Rule(
        "password",
        "-pass|storepass|keypass",
        rf"(?:word|wd|phrase|in|out)?(?:(?<=-pass)|(?<!-no-password)) (?:pass:)?(?!-){_VALUE}",
        "pg_tool --password {} --host db",
        values.is_flagged,
    ),
    Rule(
        "token",
        "-token |-api-key |-apikey |-secret |-secret-key |-access-key ",
        rf"(?!-){_LONG_VALUE}",
        "deploy --token {} --prod",
        values.is_flagged_token,
    ),
    Rule(
        "private key",
        "private key",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?P<body>"
        # A diff puts one more dash before each line that it removes.
        r"(?:[^-]++|-(?!----[^-]))*+(?=-----END )|(?:(?:\s|\\[rn])*+-?[A-Za-z0-9+/=]{16,}+)++)"
        r"(?:-----END [A-Z0-9 ]{0,40}-----)?",
        "-----BEGIN PRIVATE KEY-----\n{:.64}",
        values.is_key_block,
        anywhere=True,
    ),
    # A host and its port come before a path, a query or the next address of a list.
    Rule(
        "password",
        "://",
        r"""[^\s:/?#"']{0,100}+:(?!\d{1,5}[?#,;"'`)\]])(?P<value>[^\s/"]{1,200})@(?!sha256:)(?=[\w\[$<{/])""",
        "amqp://app:{}@queue:5672/jobs",
        values.is_literal,
    ),
    Rule(
        "password",
        "@tcp(|:thin:",
        r"(?:(?<=:thin:)\w{1,40}/|\b\w{1,40}:(?=[^\s:]{1,100}@tcp\())(?P<value>[^\s:]{1,100})@",
        "app:{}@tcp(db:3306)/app",
        values.is_literal,
        anywhere=True,
    ),
    Rule(
        "password",
        ":5432:|:5433:|:6432:|:*:",
        r"(?:[\w*.@-]{1,63}:){1,3}(?P<value>(?:\\.|[^\s:\"'`\\])+)",
        "db:5432:app:admin:{}",
        values.is_last_field,
    ),
    Rule("bearer token", "bearer ", rf" {{0,3}}(?P<value>{_TOKEN}{{12,}})", "Bearer {}", values.is_token),
    Rule(
        "authorization header",
        "authorization",
        r"""\\?["']?\]?[:=, ]{1,4}\\?["']?(?i:basic |token |api-?key |bot |(?=\w{20}))"""
        rf"(?P<value>{_TOKEN}{{8,}})",
        "Authorization: Basic {}",
        values.is_encoded,
    ),
    Rule(
        "password",
        "identified ",
        rf"(?i:(?:with \w{{1,40}} )?by) (?:(?<=BY )|(?=\S{{1,99}}(?:;|\"|$)|\S{{0,99}}\d)){_VALUE}",
        "CREATE USER app IDENTIFIED BY '{}';",
        values.is_argument,
    ),
    Rule(
        "password",
        "password",
        rf"(?: FOR \S{{1,99}} = | [EN]?| ?= ?N|(?<=PASSWORD)\(){_QUOTED_VALUE}",
        "ALTER ROLE app WITH PASSWORD '{}';",
        values.is_in_statement,
    ),
    Rule(
        "password",
        "password|passwd|_pass|pwd|requirepass|smtppass",
        rf"[ \t]{{1,20}}{_VALUE}",
        "machine example.invalid login ci password {}",
        values.is_in_directive,
    ),
    Rule(
        "password",
        "password|passwd|passphrase",
        r"""(?:"?>)\s{0,40}(?:<!\[CDATA\[)?(?P<value>[^<\s]{4,200}?)(?:\]\]>)?\s{0,40}</""",
        "<db><password>{}</password></db>",
        values.is_element,
    ),
    Rule("password", _PASSWORD_WORDS, _ASSIGNED + _VALUE, "db.password = {}", values.is_assigned),
    Rule(
        "password",
        _PASSWORD_WORDS,
        rf"{_CLOSE}{_OWNER}{_SAID}{_VALUE}",
        "The password for staging is {}, I think",
        values.is_stated,
    ),
    Rule(
        "password",
        _PASSWORD_WORDS,
        # An argument of a call, the next line, or the next word.
        r"""(?:(?:\(|(?:(?<=PASSWORD)|(?<=\(.password))["'], ?)(?=["'])"""
        rf"""|:\r?\n[ \t]{{0,40}}(?=\S{{1,99}}(?<!:)(?:\r?\n|$))"""
        rf"|{_OWNER}(?= (?:to|a|auf|на) )(?:{_IMPLIED})| (?:к|от|для) [а-я]{{2,20}} |{_IMPLIED}){_VALUE}",
        "Log in with password {} for now",
        values.is_chosen,
    ),
    Rule(
        "password",
        "the password|as password|chpasswd|password-stdin|sudo -s",
        r"""(?:echo (?:-n )?["']?(?:\w{1,32}:)?|(?<![^\s`"'])(?=\S{6,99} [ai]s (?:the )?password\b))["'`]?"""
        r"""(?P<value>[^\s"'`]{1,99})["'`]?"""
        r"(?: [ai]s (?:the )?password| ?\|[^\n|]{0,99}(?:chpasswd|--password-stdin|sudo -S))",
        "Use {} as the password",
        values.is_chosen,
        anywhere=True,
    ),
    Rule(
        "password",
        "credential|creds|login|log in",
        rf"s?(?: with| as| is| are|:) (?:(?:admin|root)[:/]|[\w.@-]{{1,60}} / ){_VALUE}",
        "Log in as admin/{}",
        values.is_chosen,
    ),
    Rule(
        "password",
        "auth=(|basicauth(|.login(|securestring",
        rf"""(?:["'][\w.@-]{{1,60}}["'], ?| (?:-String )?){_QUOTED_VALUE}""",
        "requests.get(url, auth=('admin', '{}'))",
        values.is_argument,
    ),
    Rule(
        "token",
        _TOKEN_WORDS,
        rf"(?<!esign token)(?:{_ASSIGNED}|(?: (?:for|of)(?: \w{{1,30}}){{1,4}}?)? (?:is|was|es|est|ist|lautet|è|é|—):? "
        rf"| (?:is )?(?:set|changed) to | ?[は是为] ?){_LONG_VALUE}",
        "api_key = {}",
        values.is_token,
    ),
    Rule(
        "password",
        "secret|secret_key|secret key|secretkey|pass|pw|pwd|clave|mdp",
        rf"(?:{_ASSIGNED}|(?: de [\w ]{{1,30}}?)? (?:is|es|est) (?<!pass is )){_VALUE}",
        "smtp_pass: {}",
        values.is_weakly_named,
    ),
    Rule(
        "secret variable",
        "passw|secret|token|_key|-key|apikey",
        rf"(?P<suffix>[\w-]{{0,40}}+){_ASSIGNED}{_VALUE}",
        "maps_key_prod={}",
        values.is_secret_variable,
    ),
    Rule("token", "://", r"(?P<value>[\w-]{20,200}+)@(?=\w)", "https://{}@example.invalid", values.is_random),
)
