"""An age and a size, as the picker words them. `present.describe` words the item itself."""

from earmark import clock
from earmark.text import _, approximate_tokens


def ago(time: int) -> str:
    age = clock.age(time)
    return _("now") if age == "now" else _("{age} ago", age=age)


def size_of(*texts: str) -> str:
    return _("~{count} tokens", count=f"{sum(map(approximate_tokens, texts)):,}")
