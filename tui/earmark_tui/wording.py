"""An age and a size, as the picker words them. `present.describe` words the item itself."""

from earmark import clock
from earmark.text.translate import _


def ago(time: int) -> str:
    age = clock.age(time)
    return _("now") if age == "now" else _("{age} ago", age=age)


def size_of(*texts: str) -> str:
    # The first frame shows no size, and so need not wait for this part of the library.
    from earmark.context.block import approximate_tokens

    return _("~{count} tokens", count=f"{sum(map(approximate_tokens, texts)):,}")
