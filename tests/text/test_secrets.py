import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import Refused
from earmark.text.secrets import find_secrets, redact, redact_json, refuse_secrets
from earmark.text.secrets.rules import RULES
from support.secrets import HEX, PASSWORD_FORMS, UPPER, github_token, noise, passwords, private_key

# The name of the kind, the text with a slot, and the secret that goes in the slot.
SECRETS = [
    ("private key", "key:\n{}\nend", private_key()),
    ("private key", "{}", private_key("OPENSSH PRIVATE KEY").replace("\n", "\\n")),
    ("private key", "{} and the paste was cut", private_key().partition("\n-----END")[0]),
    ("private key", "@@\n-{}\n+gone", private_key().replace("\n", "\n-")),
    (
        "private key",
        "-{} and the diff was cut",
        private_key().partition("\n-----END")[0].replace("\n", "\n-"),
    ),
    ("token", "vercel deploy --token {} --prod", noise(24)),
    ("token", "upload --api-key '{}'", noise(32, HEX)),
    ("age key", "{}", "AGE-SECRET-" + "KEY-1" + noise(58, UPPER)),
    ("AWS access key", "id {}.", "AK" + "IA" + noise(16, UPPER)),
    ("GitHub token", "push with {} today", github_token()),
    ("GitHub token", "トークンは{}です", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "{}", "glpat" + "-" + noise(20)),
    ("Slack token", "{}", "xoxb" + "-1234567890-" + noise(24)),
    ("webhook address", "https://{}", "hooks.slack.com/" + "services/T0AB12/B0CD34/" + noise(24)),
    ("Stripe key", "{}", "sk_" + "live_" + noise(24)),
    ("Google key", "?key={}&q=1", "AI" + "za" + noise(35)),
    ("npm token", "{}", "npm" + "_" + noise(36)),
    ("PyPI token", "{}", "pypi-" + "AgE" + noise(80)),
    ("Hugging Face token", "{}", "hf" + "_" + noise(34)),
    ("Docker token", "{}", "dckr_" + "pat_" + noise(27)),
    ("SendGrid key", "{}", "SG." + noise(22) + "." + noise(43)),
    ("DigitalOcean token", "{}", "dop_" + "v1_" + noise(64, HEX)),
    ("Shopify token", "{}", "shpat" + "_" + noise(32, HEX)),
    ("Vault token", "{}", "hvs" + "." + noise(90)),
    ("Telegram bot token", "bot{}/getMe", "123456789:" + "AA" + noise(33)),
    ("API key", "{}", "gsk" + "_" + noise(52)),
    ("API key", "export OPENAI_API_KEY={}", "sk-" + "proj-" + noise(48)),
    ("JSON Web Token", "cookie {};", ".".join(["eyJ" + noise(30), "eyJ" + noise(50), noise(43)])),
    ("bearer token", "Authorization: Bearer {}", noise(32)),
    ("authorization header", "-H 'Authorization: Basic {}'", noise(22) + "=="),
    ("password", "postgres://app:{}@db.internal:5432/app", "plum@42"),
    ("password", "redis://:{}@cache", "swordfish"),
    ("password", "curl -u admin:{} localhost", "plum-42"),
    ("password", "mysql --password {} app", "plum-42"),
    ("password", "mysqldump -u root -p{} app", "swordfish"),
    ("password", "sshpass -p {} ssh build", "plum-42"),
    ("password", "client_secret: {}", "plum-42-x"),
    ("password", "SECRET_KEY = '{}'", "k8#Lp2!vQz@Wx4$"),
    ("password", "db pass: {}", "plum-42"),
    ("password", "db password is {}", "plum-42"),
    ("password", "log in with password {} for now", "plum-42"),
    ("password", "The password is {}. Keep it safe", "swordfish"),
    ("password", "the password for the staging db is {}, I think", "Tr0ub4dor&3"),
    ("password", "DB_PASSWORD={} make run", "swordfish"),
    ("password", "PGPASSWORD={}", "a.b,c-42!"),
    ("password", '{{"password": "{}"}}', "correct horse battery staple"),
    ("password", "**Password:** {}", "plum-42"),
    ("password", "connect(password='{}')", "plum"),
    ("password", "la contraseña es {}", "ciruela-42"),
    ("password", "le mot de passe est {}", "prune-42"),
    ("password", "Das Passwort lautet {}", "Pflaume42"),
    ("password", "Пароль: {}", "sliva-42"),
    ("password", "パスワードは{}です", "ume-4242"),
    ("password", "数据库密码是{}。", "lizi-42"),
    ("token", "aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("token", 'apiKey: "{}"', noise(32, HEX)),
    ("token", "the deploy token is {}", noise(24)),
    ("token", "AccountKey={};Suffix=x", noise(86) + "=="),
    ("secret variable", "DB_PASSWORD_PROD={} make run", noise(14)),
    ("secret variable", '"DB_PASSWORD_PROD": "{}"', noise(32)),
    ("secret variable", "WEBSITE_KEY = '{}'", noise(32)),
    ("password", "DB_PASSWORD={}", "sunny-days"),
    ("secret variable", "PASSWORD2={}", "swordfish"),
    ("secret variable", "DB_PASSWORD={}", "Xk93d84<f55e62"),
    ("secret variable", "DB_PASSWORD={}", "&Xk93d84(f55e62"),
    ("secret variable", "STRIPE_KEY={}\nNEXT=1", noise(32, HEX)),
    ("token", "  secret_key_base: {}", noise(64, HEX)),
    ("secret variable", "SEARCH_APIKEY_PROD={}", noise(32)),
    ("secret variable", 'export GITHUB_TOKEN_CI="{}"', noise(30)),
    ("secret variable", "APP_KEY={}", f"base64:{noise(43)}="),
    ("secret variable", "AWS_SECRET_ACCESS_KEY={}", f"/{noise(39)}"),
    ("password", "<server><password>{}</password></server>", "plum-42"),
    ("token", "https://{}@example.invalid/app.git", noise(40, HEX)),
    ("secret variable", "stripe_key_prod={}", noise(32)),
    ("secret variable", "VAULT_SECRET_ID={}", "-".join(noise(length, HEX) for length in (8, 4, 4, 4, 12))),
    ("secret variable", "APPROLE_SECRET_ID={}", noise(32)),
    ("password", "İİİ \ud83d password: {}", "plum-42"),
    ("password", 'password = "{}" # quoted', "plum\\\"s'42"),
    ("password", "CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
    ("password", "ENV DB_PASSWORD {}", "swordfish"),
    ("password", "POSTGRES_PASSWORD: {}", "swordfish"),
    ("password", "machine example.invalid login ci password {}", "swordfish"),
    ("password", "redis-cli -a {} ping", "swordfish"),
    ("password", "the password is {}", "$wordf1sh"),
    ("password", "Server=db;Uid=sa;Pwd={};Encrypt=yes", "BlueOtterRiver"),
    ("password", "MYSQL_PWD={} mysql", "swordfish"),
    ("secret variable", "password: {}", "xK9(mQ2vL"),
    ("password", "Пароль: {}", "слива-2042"),
]

HARMLESS = [
    f"fixed in commit {noise(40, HEX)}",
    "deploy --token $DEPLOY_TOKEN --secret production-database",
    f"rename the design-token {noise(24)}",
    "we use risk-based-authentication-for-all-the-logins",
    "a task-queue-with-exponential-backoff-2",
    "sk-learn-compatible-estimator-wrapper",
    'cache_key = "3f2b8c1e-9d4a-4c6b-8e2f-1a5d7c9b0e34"',
    f"sha256:{noise(64, HEX)}",
    "The password is stored in Vault.",
    "The password is required.",
    "Maybe the password is wrong?",
    "The password is **required**",
    "the password reset flow uses sha256",
    "the password is case-sensitive",
    "the password is base64-encoded",
    "the password is in 1Password",
    "the password is at least 12 characters",
    "La contraseña es obligatoria.",
    "password: str",
    "password: Optional[str] = None",
    "login(user=user, password=password)",
    'password = os.environ["DB_PASSWORD"]',
    "password = config.db.password",
    "if password == other1:",
    "DB_PASSWORD=$DB_PASSWORD",
    "DB_PASSWORD=${DB_PASSWORD}",
    "password: <your password>",
    "password=********",
    "The password is `DB_PASSWORD` in .env",
    'password: "Enter your password"',
    "PWD=/home/dev/app",
    "postgres://user:password@localhost/app",
    "postgres://app:${PASS}@db/app",
    "http://localhost:8080/users/@me",
    "ssh://git@example.invalid:22/app.git",
    "Authorization: Bearer $TOKEN",
    "use bearer authentication everywhere",
    "max_tokens=4096000000",
    "token = lexer.next_token()",
    "the token is refreshed every 15 minutes",
    "api_key: YOUR_API_KEY_HERE",
    "mysql -u root -p app",
    "mysql -u root -p$DB_PASSWORD",
    "MySQL dumps are found with find -print",
    "The secret is rotated every 90 days",
    "secret: k8s-dashboard-certs",
    "The encryption key is AES-256-GCM",
    "The signing key is RSA-2048.",
    "The token is HS256-signed",
    "The private key is id_ed25519",
    "The design token is color-primary-500",
    "Wrong password: HTTP401",
    "Fix bug: password was overwritten.",
    "Reset password: 15-minute expiry",
    "DB_PASSWORD_FILE=/run/secrets/db_password",
    "DB_PASSWORD_PROD=${VAULT_2024_PASSWORD}",
    "PASSWORD_MIN_LENGTH=12",
    "JIRA_PROJECT_KEY=PLAT-1234",
    "TLS_KEY=certs/server2048.key",
    "SSH_KEY=$HOME/.ssh/id_ed25519",
    "API_KEY=import.meta.env.VITE_AUTH0_API_KEY",
    "PASSWORD_MISMATCH: 'Passwords do not match'",
    "PASSWORD_HASHER=PBKDF2PasswordHasher",
    "PASSWORD_RESET_TIMEOUT=259200000",
    "https://theplatformbuildaccount@example.invalid/app.git",
    "PASSWORD_HASHER=argon2id",
    "TOKEN_TTL=36000000",
    "MAX_TOKENS=100000000",
    f"CACHE_KEY={noise(32, HEX)}",
    f"STRIPE_PUBLIC_KEY={noise(32)}",
    "SSH_KEY=/home/dev/.ssh/id_rsa4096",
    'SECRET_KEY=os.environ["SECRET_KEY"]',
    "API_KEY_PROD=<your key here>",
    "<password>${env.MAVEN_PASSWORD}</password>",
    "ghp_" + "x" * 36,
    "A key file starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
    # Branches, commits and tickets.
    "git checkout -b fix/password-reset-2041",
    "git push origin fix/password:release2",
    "git branch -m reset-password reset-password2",
    "Reset password: fix/login-404",
    "The token is feature/PROJ-1234-refresh",
    "The branch for the password is feat-4512-login",
    "Forgot password: PROJ-1234",
    "The password was changed in 3f9a1c2",
    "the password 3f9a1c2 commit",
    "Reset password: 404s on staging",
    "--- PASS: TestLogin404 (0.01s)",
    # Types and code.
    "password: string",
    "password: Option<String>,",
    "password: SecretBox",
    "password: Argon2Hash",
    "password: &'a str",
    "password: Vec<u8>",
    "password VARCHAR(255) NOT NULL",
    "token: Uint8Array",
    "private_key: Ed25519PrivateKey",
    "accessToken: OAuth2AccessToken",
    "connect(password=candidate, port=5432)",
    "user.password = await hash(plain)",
    'input("Password:").strip()',
    'fields = ["password", "address2"]',
    '<label for="password">Passwort</label>',
    '"password": "Mot de passe"',
    '"showPassword": "Afficher"',
    "password:\n  type: string",
    "password = new_password1",
    "Pwd: `\\home\\dev2`",
    "bypass=cache2024",
    "secret: my-app-tls-2024",
    # Ports and flags.
    "cargo test login -p auth-server",
    "docker://alpine:3.19@sha256:abcdef",
    "mkdir -p build/out2",
    "ssh -p 2222 build",
    "docker run -p 8080:80 -u 1000:1000 app",
    "docker run --name mysql -p3306:3306 mysql:8",
    "docker run --name mongo -p 27017:27017 mongo",
    "mysql -h db -P3306 -p",
    "curl localhost && docker run -u 1000:1000 app",
    "curl localhost && date -u +%H:%M:%S",
    "docker login -u ci --password-stdin example.invalid",
    "cd login && mkdir -p build2/out",
    "http://localhost:3000?email=a@b.com",
    "http://localhost:3000,admin@example.invalid",
    "ports: 127.0.0.1:5432:5432",
    "Port for the password service: 8443",
    "The password for the service on port: 5432",
    # Variables and placeholders.
    "ENV DB_PASSWORD $DB_PASSWORD",
    "ARG DB_PASSWORD\nRUN make",
    "CREATE USER app IDENTIFIED BY '<password>';",
    "ALTER ROLE app PASSWORD '%s'",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password: !vault |",
    'tool --password "$1"',
    "AWS_SECRET_ID=prod/db/main",
    "htpasswd -c .htpasswd admin",
    # Prose.
    "Pass the --password option, or --password and --user together.",
    "Rows are identified by 'uuid' alone, and users are identified by email.",
    "The login page password field is hidden.",
    "Send the password to ops2@example.invalid",
    "Move the password to config2.yaml",
    "The password is 8-64 characters long.",
    "La contraseña es incorrecta. La clave es reintentar.",
    "Contraseña: obligatoria",
    "Le mot de passe est obligatoire.",
    "Mot de passe : 12 caractères minimum",
    "Das Passwort ist SHA-256-gehasht.",
    "Passwort: erforderlich",
    "La password è scaduta.",
    "A senha é obrigatória.",
    "パスワードは8文字以上です。パスワードはbcryptでハッシュ化する。",
    "パスワードをArgon2idで保存する",
    "密码是必填项，密码为SHA256哈希。",
    "Пароль: обязателен. Пароль — 8-значный.",
]


@pytest.mark.parametrize("name, template, secret", SECRETS, ids=[row[0] for row in SECRETS])
def test_a_secret_is_redacted_whole_and_refused_without_an_echo(name, template, secret):
    text = template.format(secret)
    assert redact(text) == template.format(f"[redacted: {name}]")
    assert find_secrets(redact(text)) == []
    with pytest.raises(Refused, match=name) as refusal:
        refuse_secrets("harmless", None, text)
    assert secret not in str(refusal.value)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.sample)
def test_every_rule_finds_its_sample(rule):
    filling = noise(24) if "{}" in rule.sample else noise(64, "123456789")
    text = rule.sample.format(filling)
    assert [finding.name for finding in find_secrets(text)] == [rule.name]
    assert filling[:9] not in redact(text)


@pytest.mark.parametrize("form", PASSWORD_FORMS)
def test_a_password_is_redacted_and_nothing_else(form):
    for password in passwords(form).values():
        assert redact(form.format(password)) == form.format("[redacted: password]")


@pytest.mark.parametrize("text", HARMLESS)
def test_a_lookalike_is_kept(text):
    assert redact(text) == text


def test_nested_values_are_redacted():
    nested = {"files": [f"use {github_token()}"], "count": 3}
    assert redact_json(nested) == {"files": ["use [redacted: GitHub token]"], "count": 3}


@given(st.text(), st.text())
def test_a_token_is_found_whatever_surrounds_it(before, after):
    assert noise(36) not in redact(before + github_token() + after)


# Quadratic time on this much would take many minutes, and so meet the test runner's timeout.
@pytest.mark.parametrize(
    "unit",
    [
        "-----BEGIN PRIVATE KEY-----",
        "eyJ",
        "sk-",
        "://a:",
        "password=",
        "token=",
        "bearer ",
        "1:aa",
        "pw:",
        "mysql -",
        "A_KEY",
        "A_KEY=",
        "SECRET: ",
        "curl -u ",
        "htpasswd -b ",
        "the password for ",
        ":*:",
        "@tcp(",
        "password>",
    ],
)
def test_repeated_openings_do_not_stall_the_search(unit):
    text = unit * (400_000 // len(unit)) + "( " + github_token()
    assert redact(text).endswith("[redacted: GitHub token]")
