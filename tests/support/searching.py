"""What a search of an open memory lists."""

from earmark.search.query import Query


def items(memory, text="", **options):
    return memory.search.find(Query(text, **options)).items


def texts(memory, text="", **options):
    return [item.text for item in items(memory, text, **options)]
