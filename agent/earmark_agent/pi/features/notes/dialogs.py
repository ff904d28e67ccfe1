"""The notes menu as dialogs, for an RPC client."""

from earmark.errors import Cancelled, EarmarkError, explain
from earmark.present.notes_menu.steps import Ask, Back, Confirm, Content, Page, Paste, Row, Step
from earmark_agent.pi.host import Host


def run_dialogs(host: Host, page: Page) -> bool:
    """Until the page is left. Says whether something went into the draft, which ends the whole menu."""
    while True:
        content = page.read()
        if not content.rows:
            host.notify(as_text(content))
            return False
        chosen = host.select("\n".join([content.title, *content.remarks]), [*map(_option, content.rows)])
        try:
            step = (
                content.rows[chosen].choose()
                if chosen is not None
                else Back(page.save() if page.save else "")
            )
            step = answered(host, step)
            if isinstance(step, Page) and run_dialogs(host, step):
                return True
        except Cancelled:
            raise
        except (EarmarkError, OSError) as error:
            host.notify(explain(error), "error")
            step = Back() if chosen is None else ""
        if isinstance(step, Paste):
            host.paste(step.text)
            return True
        notice = step.notice if isinstance(step, Back) else step
        if notice and isinstance(notice, str):
            host.notify(notice)
        if isinstance(step, Back):
            return False


def answered(host: Host, step: Step) -> Step:
    """What a question leads to; nothing if it is declined."""
    if isinstance(step, Ask):
        text = host.input(step.title, step.text)
        return step.submit(text) if text and text.strip() else ""
    if isinstance(step, Confirm):
        return step.accept() if host.confirm(step.question, step.consequence) else ""
    return step


def as_text(content: Content) -> str:
    facts = [f"{label}: {value}" for label, value in content.facts]
    return "\n".join([*facts, *map(_option, content.rows), *content.remarks])


def _option(row: Row) -> str:
    label = f"{row.label}: {row.value}" if row.value else row.label
    return " · ".join([f"{row.emoji} {label}".strip(), *row.details])
