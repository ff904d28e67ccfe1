"""What an agent's instruction files tell it already, so that it is not told twice."""

import re
from collections.abc import Sequence

from earmark.backend import Backend
from earmark.history.agents import loadings
from earmark.item import Item
from earmark.stores.instructions.finder import Finder
from earmark.system.files import decode


def instructed_ids(backend: Backend, records: Sequence[Item]) -> set[str]:
    """Those that the session's agent loads whole when it starts. Outside an agent, none."""
    if backend.session is None:
        return set()
    agent = backend.session.agent
    of_agent = loadings(backend.paths, backend.project.checkout, only=agent)
    finder = Finder(backend.paths, backend.project, backend.cwd, backend.policy)
    files = [file for loading in of_agent.values() for file in finder.files(loading) if file.when == "start"]
    loaded = "\n".join(decode(finder.content(file.real)) for file in files).casefold()

    def has_words_of(record: Item) -> bool:
        return all(word in loaded for word in re.findall(r"\w+", record.text.casefold()))

    likely = list(filter(has_words_of, records))
    if not likely:
        return set()
    # Slow to load and to run, and most prompts never come this far.
    from earmark.stores.instructions.survey import is_said_in, sentences_at_start, survey, with_key

    sentences = sentences_at_start(survey(finder, of_agent), agent)
    return {
        record.id
        for record in likely
        if is_said_in(sentences, record.text) or is_said_in(sentences, with_key(record, record.text))
    }
