"""Links between items."""

from functools import partial

from earmark.item import Item
from earmark.present.menus import Choice, one_of
from earmark.text import _
from earmark_tui.display_kinds import DIAGRAM
from earmark_tui.state.dialogs import ask_and_store, show
from earmark_tui.state.picker import Failed, Picker
from earmark_tui.state.reader import Reader
from earmark_tui.state.side_lists import LinkTarget, LinkTree


def link(picker: Picker, source: Item) -> None:
    from earmark.arguments import RELATIONS

    def make(target: Item, relation: str, failed: Failed | None = None) -> None:
        picker.change(
            lambda: picker.memory.links.link(source, target, relation),
            lambda made: picker.tell(_("Linked.")),
            failed,
        )

    def make_worded(target: Item, words: str, failed: Failed) -> None:
        make(target, "_".join(words.split()), failed)

    def ask_relation(target: Item) -> None:
        choices = [
            Choice(relation.replace("_", " "), partial(make, target, relation)) for relation in RELATIONS
        ]
        question = _("How are they related?")
        ask_other = partial(ask_and_store, picker, question, partial(make_worded, target))
        show(picker, one_of(question, [*choices, Choice("…", ask_other)]))

    picker.open(LinkTarget(picker, source, ask_relation))


def show_tree(picker: Picker, item: Item) -> None:
    screen = picker.screen
    if not (isinstance(screen, LinkTree) and screen.index == 0):
        picker.open(LinkTree(picker, item))


def selected_link(picker: Picker) -> Item | None:
    screen = picker.screen
    return screen.rows[screen.index].link if isinstance(screen, LinkTree) and screen.rows else None


def unlink(picker: Picker) -> None:
    if edge := selected_link(picker):
        picker.change(
            lambda: picker.memory.removal.forget(edge),
            lambda nothing: picker.tell(_("Unlinked.")),
            is_deletion=True,
        )


def show_mermaid(picker: Picker) -> None:
    screen = picker.screen
    assert isinstance(screen, LinkTree)
    picker.work(
        lambda: screen.tree().mermaid(),
        lambda text: picker.open(
            Reader(picker, Item("diagram", DIAGRAM, text), is_live=False, title="Mermaid")
        ),
    )
