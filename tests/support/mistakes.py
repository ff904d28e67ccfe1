"""Conversations in which a command is called wrongly, and then rightly."""

from earmark import clock
from support.sessions import START
from support.transcripts import ClaudeSession

ERROR = "error: unrecognized subcommand 'bun'\n\nUsage: wrap <COMMAND>"
LESSON = "`wrap bun test` failed with \"error: unrecognized subcommand 'bun'\", and `bun test` worked."


def slip(folder, day, wrong="wrap bun test", error=ERROR, right="bun test", agent=ClaudeSession):
    session = agent(folder, time=START + day * clock.DAY)
    session.user(f"Run the tests of day {day}")
    session.run(wrong, error, exit_code=2)
    session.run(right, "3 pass")
    return session
