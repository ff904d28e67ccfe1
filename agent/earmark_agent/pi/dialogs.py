"""Shows any menu of `present.menus` as pi's dialogs, for an RPC client, or as text where there are none."""

from earmark.errors import Cancelled, EarmarkError, explain
from earmark.present import describe
from earmark.present.menus import Back, Choice, Confirm, Content, Menu, Notice, Paste, Prompt, Step
from earmark_agent.pi.host import Host


def run_menu(host: Host, menu: Menu) -> None:
    """Returns when the menu is left, or something has gone into the draft."""
    stack = [menu]
    while stack:
        try:
            _follow(host, stack, _show_top(host, stack))
        except Cancelled:
            raise
        except (EarmarkError, OSError) as error:
            host.notify(explain(error), "error")


def as_text(content: Content) -> str:
    facts = [f"{label}: {value}" for label, value in content.facts]
    listed = [_option(choice) for choice in content.choices if not choice.is_button]
    return "\n".join([*facts, *listed, *content.remarks])


def _show_top(host: Host, stack: list[Menu]) -> Step:
    """The menu is off the stack meanwhile, so that one which cannot be read or saved is left."""
    menu = stack.pop()
    content = menu.read()
    if not content.choices:
        return Notice(as_text(content))
    title = "\n".join([content.title, *content.remarks])
    chosen = host.select(title, [_option(choice) for choice in content.choices])
    if chosen is None:
        return menu.save() if menu.save else None
    if menu.stays_open:
        stack.append(menu)
    return content.choices[chosen].run()


def _follow(host: Host, stack: list[Menu], step: Step) -> None:
    match step:
        case Menu():
            stack.append(step)
        case Prompt():
            text = host.input(step.title, step.text or step.placeholder)
            if text is not None and (text.strip() or step.allows_blank):
                _follow(host, stack, step.submit(text))
        case Confirm():
            about = [f"{describe.provenance(item)}\n\n{item.text}" for item in step.items]
            if host.confirm(step.question, "\n\n".join([*about, step.consequence])):
                _follow(host, stack, step.accept())
        case Notice() if step.text:
            host.notify(step.text, "warning" if step.is_warning else "info")
        case Back():
            del stack[-step.levels :]
            _follow(host, stack, step.notice)
        case Paste():
            stack.clear()
            host.paste(step.text)


def _option(choice: Choice) -> str:
    label = f"{choice.label}: {choice.value}" if choice.value else choice.label
    return " · ".join([f"{choice.emoji} {label}".strip(), *choice.details])
