"""Made-up secrets, put together at run time so that no scanner finds one in the repository."""

import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + "234567"
HEX = "0123456789abcdef"


def noise(length, alphabet=ALPHANUMERIC):
    return "".join(random.Random(length).choices(alphabet, k=length))


def github_token():
    return "ghp" + "_" + noise(36)


def private_key(label="RSA PRIVATE KEY"):
    return f"-----BEGIN {label}-----\n{noise(64)}\n{noise(63)}=\n-----END {label}-----"
