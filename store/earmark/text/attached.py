"""The skills and files that pi attaches to a prompt."""

import re

# What pi puts before the typed words for `/skill:name` and `@file`.
_ATTACHED = r'(?s)<(skill|file) name="([^"\n]{1,4096})"[^>\n]{0,4200}>(.*?)</\1>\s*'
# A file that opens so was attached by earmark, and not by the person.
_DIGEST = '\n<memory digest="'


def as_typed(prompt: str) -> str:
    """With only the names of the skill and the files that were put before it."""
    names, start = [], 0
    while prompt.startswith("<", start) and (block := re.compile(_ATTACHED).match(prompt, start)):
        if block[1] == "skill":
            names.append(f"/skill:{block[2]}")
        elif not block[3].startswith(_DIGEST):
            names.append(f"@{block[2].rpartition('/')[2]}")
        start = block.end()
    return " ".join([*names, prompt[start:]])
