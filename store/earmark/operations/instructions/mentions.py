"""The lines of an instruction file that name something as being there, or as the thing to do."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from earmark.stores.instructions.passages import lines_of_code
from earmark.stores.instructions.survey import Surveyed

# From one of these to its sentence's end, what is named is not asked for.
_WARNING = (
    r"\b(?:never|not|no|\w+n['’]t|avoid|instead of|rather than|without|wrong|bad)\b(?:`[^`]*`|[^`.;]|\.\S)*"
)
_OF_THE_PAST = r"(?i)\b(?:removed|deleted|renamed|moved|replaced|formerly|deprecated|no longer|used to)\b"


class Mention(NamedTuple):
    file: Surveyed
    line: int
    whole: str
    # The line without what it warns against.
    meant: str
    is_code: bool


def mentions_in(file: Surveyed) -> Iterator[Mention]:
    for passage in file.passages:
        lines = passage.text.split("\n")
        code = lines_of_code(lines)
        is_counterexample = False
        for at, line in enumerate(lines):
            if at in code and (not line.strip() or line.lstrip().startswith("#")):
                is_counterexample = bool(re.search(_WARNING, line, re.IGNORECASE))
            elif at in code and not is_counterexample:
                yield Mention(file, passage.line + at, line.strip(), meant=line.strip(), is_code=True)
            elif at not in code and not re.search(_OF_THE_PAST, re.sub("`[^`]*`", "", line)):
                meant = re.sub(f"(?i)(`[^`]*`)|{_WARNING}", r"\1", line)
                yield Mention(file, passage.line + at, line.strip(), meant=meant, is_code=False)
