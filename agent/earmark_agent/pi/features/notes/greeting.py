"""What a session starts with: the banner, and the offer of the last session. Neither takes the keyboard."""

from earmark.item import Item
from earmark.present.menus import Choice, Notice, Paste, one_of
from earmark.present.notes import local_time, session_for_draft
from earmark.present.notes_status import read_status
from earmark.text import _, preview
from earmark_agent.pi.dialogs import run_menu
from earmark_agent.pi.host import Host

_BANNER_SECONDS = 1.8
_OFFER_KEY = "notes-recall"
_OFFER_SECONDS = 120
_VALUE_LENGTH = 40


def show_banner(host: Host) -> None:
    if host.mode != "tui" or not host.memory.settings["notes.showBanner"]:
        return
    status = read_status(host.memory.notes)
    facts = [row for row in status.rows if row[1] != status.path and row not in status.counts]
    lines = [f"{label}: {preview(value, _VALUE_LENGTH)}" for label, value in facts]
    counts = [f"{label}: {value}" for label, value in status.counts]
    lines += [" · ".join(counts[:2]), " · ".join(counts[2:])]
    host.widget("notes-banner", _boxed(f"🪡 {_('Project notes')}", lines), _BANNER_SECONDS)


def warn_if_exposed(host: Host) -> None:
    """The session has added its rule by now, but another rule may overrule that."""
    path = host.memory.notes.required_path()
    if host.memory.notes.is_exposed():
        host.notify_once(_("git does not ignore {path}.", path=path))


def offer_last_session(host: Host) -> bool:
    """Says whether the offer is still on show."""
    session = last_session(host) if host.memory.settings["notes.promptRecall"] else None
    if session is None:
        return False
    about = preview(session.details["title"] or session.text, 60)
    title = _("Last session: {title} ({time})", title=about, time=local_time(session.details["started"]))
    if host.mode == "tui":
        # A dialog would swallow the first words of someone who has begun to type.
        keys = _("/punched last loads it · just type to skip · /punched never stops asking")
        host.widget(_OFFER_KEY, [f"🪡 {title}", keys], _OFFER_SECONDS)
        return True
    choices = [
        Choice(_("Load it"), lambda: Paste(session_for_draft(session))),
        Choice(_("Skip"), lambda: None),
        Choice(_("Never ask in this project"), lambda: Notice(stop_offering(host))),
    ]
    run_menu(host, one_of(title, choices))
    return False


def withdraw_offer(host: Host) -> None:
    host.widget(_OFFER_KEY, [], 0)


def last_session(host: Host) -> Item | None:
    own = host.memory.session.id if host.memory.session else None
    return host.memory.notes.log.previous(own)


def stop_offering(host: Host) -> str:
    path = host.memory.configure("notes.promptRecall", False, for_project=True)
    return _("The last session will not be offered here again. Saved in {path}.", path=path)


def _boxed(title: str, lines: list[str]) -> list[str]:
    width = max(map(_width, [f"{title} ─", *lines]))
    body = [f"│ {line}{' ' * (width - _width(line))} │" for line in lines]
    return [f"╭─ {title} {'─' * (width - _width(title) - 1)}╮", *body, f"╰{'─' * (width + 2)}╯"]


def _width(text: str) -> int:
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
