import re
import runpy

import pytest

from earmark.item import Item
from earmark.options import OPTIONS
from earmark_cli.table import COMMANDS
from support.world import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_reference_is_current():
    script = runpy.run_path(str(REPOSITORY / "scripts/reference.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_what_exists(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
    assert set(re.findall(r"`earmark ([a-z]+)", text)) <= {*COMMANDS, "hook", "bridge", "screen", "help"}
    assert set(re.findall(r"earmark config (\w+\.\w+)", text)) <= set(OPTIONS)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_field_of_an_item_is_documented():
    page = (REPOSITORY / "docs/interface.md").read_text()
    assert [field for field in Item._fields if f"`{field}`" not in page] == []


def test_the_python_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/interface.md").read_text(), re.DOTALL)
    exec(example, {})
    assert '<recalled_memory kind="fact"' in capsys.readouterr().out


def test_the_manual_can_be_read_in_an_evening():
    assert sum(len(page.read_text().split()) for page in PAGES if page.name != "reference.md") <= 12_000
