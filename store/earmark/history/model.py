"""What an agent's module offers. The rest of the library knows agents only through these types."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from earmark.item import derived_id, message_id
from earmark.system.paths import Paths

# Ids are derived from these names.
CLAUDE, CODEX, GEMINI, OH_MY_PI, OPENCODE, PI = "claude", "codex", "gemini", "omp", "opencode", "pi"


class Transcript(NamedTuple):
    """One conversation's place on disk, as found without opening it."""

    # Unique among all agents: the file's path, plus `#` and an id where a file holds many conversations.
    key: str
    # Changes whenever the content may have changed.
    stamp: str
    modified: int
    size: int


class Conversation(NamedTuple):
    agent: str
    session: str
    cwd: str | None
    # The name that the person or the agent gave it, if any.
    name: str | None = None
    branch: str | None = None

    @property
    def parent(self) -> str | None:
        """Some agents' subagents have the id `PARENT/NAME`. For the others, see `Reading.parent`."""
        parent, is_nested, _ = self.session.partition("/")
        return parent if is_nested else None


# What a message is to someone who looks for it later.
#   prompt      the person typed it
#   answer      the assistant ended a turn with it, or put it to the person, as it does a plan
#   narration   the assistant said it, in a few sentences at most, on its way to a tool call
#   subagent    it was said by or to a subagent
Part = Literal["prompt", "answer", "narration", "subagent"]


# In a message's entry: what starts that of a proposed plan; and what ends that of the assistant's question, of what
# the person typed in response to a call, and of a slash command.
PLAN_PREFIX = "plan-"
QUESTION_SUFFIX, RESPONSE_SUFFIX, COMMAND_SUFFIX = "#question", "#answer", "#command"


class Released(NamedTuple):
    """A message as the first release read it. Its id was derived from these, and still is."""

    role: str
    time: int
    text: str


class Message(NamedTuple):
    """What the person or the assistant said, without the agent's wrappers. It is never blank."""

    # Its id in the transcript, unique within the conversation.
    entry: str
    role: str
    time: int
    text: str
    abandoned: bool = False
    # Where it was said, if the transcript tells; else the conversation's hold.
    cwd: str | None = None
    branch: str | None = None
    # None where it is not known: then the role decides between prompt and answer.
    part: Part | None = None
    # Set if the first release read it differently.
    released: Released | None = None

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Message":
        """From the list that JSON makes of one, which in the first release had five fields."""
        message = cls(*fields)
        return message._replace(released=Released(*message.released)) if message.released else message

    def id(self, agent: str) -> str:
        """Hides, purges, saves and links are kept by this, so a better reader must never change it."""
        return message_id(agent, *(self.released or (self.role, self.time, self.text)))

    @property
    def is_plan(self) -> bool:
        return self.is_carried_plan or (self.role == "assistant" and self.entry.startswith(PLAN_PREFIX))

    @property
    def is_carried_plan(self) -> bool:
        """An approved plan may open a conversation, in the place of a prompt."""
        return self.role == "assistant" and self.released is not None and self.released.role == "user"

    @property
    def is_question(self) -> bool:
        return self.entry.endswith(QUESTION_SUFFIX)

    @property
    def is_response(self) -> bool:
        return self.entry.endswith(RESPONSE_SUFFIX)

    @property
    def is_command(self) -> bool:
        return self.entry.endswith(COMMAND_SUFFIX)


class Action(NamedTuple):
    """A command that the agent ran, or its edit of one file."""

    # Unique within the conversation. `Reader.whole_actions` finds it by this.
    entry: str
    kind: Literal["command", "edit"]
    time: int
    # The command line, or the edited file's absolute path.
    subject: str
    # Bounded: the part of a failed command's output that holds the error, or the lines that an edit added.
    excerpt: str = ""
    # Of a command: "ok", "failed" or "unknown".
    status: str | None = None
    abandoned: bool = False
    cwd: str | None = None
    branch: str | None = None
    # A command that only reads, lists or searches.
    only_looks: bool = False
    by_subagent: bool = False
    # The subject is only the start of the command line.
    is_cut: bool = False

    def id(self, agent: str) -> str:
        """It leaves out the result, which may come later, and the session, so that a fork's copy is the same."""
        return derived_id(agent, self.kind, self.time, self.entry)


class LiveSession(NamedTuple):
    """The conversation of the agent that earmark runs in."""

    agent: str
    id: str
    name: str | None = None
    # Its active branch, which may be in no file; None if the agent does not tell.
    messages: Sequence[Message] | None = None
    # Its transcript, if the agent keeps one.
    file: str | None = None
    # That file's stamp when the agent gave the messages, if they are used only later.
    file_stamp: str | None = None


class Step(NamedTuple):
    """One line of the list of things to do that an agent keeps for itself."""

    text: str
    # In the agent's words: "pending", "in_progress", "completed" and the like.
    status: str


class Extras(NamedTuple):
    """What only a digest needs. It is never indexed, and is complete only after a read without a cursor."""

    # The agent's last summary when compacting, and its last reminder for a person who was away.
    summary: Message | None = None
    recap: Message | None = None
    steps: Sequence[Step] = ()
    # When it last changed those, if the transcript tells.
    steps_time: int | None = None
    # By entry, the whole command line and the output of each command that may have made a commit.
    committing: Mapping[str, tuple[str, str]] = {}
    # A program started it, as `claude -p` and `codex exec` tell.
    is_scripted: bool = False
    # The slash commands without arguments that the model answered.
    bare_commands: Sequence[Message] = ()


class Reading(NamedTuple):
    # None when the file is no transcript, or only a copy of one that is read elsewhere.
    conversation: Conversation | None
    # In the order said.
    messages: Sequence[Message] = ()
    # True if these follow the messages read up to the cursor that was given; False if they replace them.
    appended: bool = False
    # Handed back with the next read of this transcript, so that only new bytes need reading.
    cursor: str = ""
    # What `status` should say about it, such as the number of unreadable lines.
    problem: str | None = None
    # In the order done. With `appended`, one that was given before replaces that, as when its result has come.
    actions: Sequence[Action] = ()
    # How many records were lost to being cut, huge, unknown or unpaired; with `appended`, how many more.
    skipped: int = 0
    # By entry, for the actions that were asked for: a command's whole output, or an edit's unified diff.
    whole: Mapping[str, str] = MappingProxyType({})
    # The commit at which the conversation began, if the transcript tells.
    commit: str | None = None
    extras: Extras = Extras()
    # Of a subagent whose id does not tell: the session that started it, or "" if that is not known.
    parent: str | None = None


class Reader(Protocol):
    """One agent's transcripts. It never writes to them. A reader inherits the methods that have a body."""

    agent: str

    def discover(self) -> Iterator[Transcript]:
        """Runs on every start, so it only lists and stats. Missing folders yield nothing."""

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        """Skips what it cannot understand. May raise OSError.

        The cursor is empty on a first read. `whole` names the entries that `Reading.whole` is to hold.
        """

    def whole_actions(self, key: str, entries: Collection[str]) -> Mapping[str, str]:
        """By entry, in one pass: commands' whole output and edits' unified diffs, neither redacted nor cleaned.

        Those that the transcript does not hold are left out. `diffs.added_lines` reads a diff.
        """
        try:
            return self.read(key, "", entries).whole
        except OSError:
            return {}

    def subagent_keys(self, key: str) -> list[str]:
        """The transcripts of the subagents that this conversation started, where they can be told."""
        return []

    def is_of_subagent(self, key: str) -> bool:
        """Whether the transcript is a subagent's, as far as that can be told quickly."""
        return False

    def earlier_keys(self, key: str) -> list[str]:
        """The transcripts that hold this conversation's start, if it spans several. The oldest first."""
        return []

    def key_of(self, session: str) -> str | None:
        """For an agent whose hooks name only the session. None for a subagent's, which leaves no handoff."""
        return None

    def began_in(self, key: str) -> str | None:
        """The conversation's directory, for a transcript that does not open with a `cwd`. It must be quick."""
        return None

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        """The arguments that continue the conversation in its agent, when run in its directory."""


class Home(NamedTuple):
    """The folder in which an agent keeps its files."""

    # Below the user's home.
    default: str
    # The variable that moves it, and what the agent adds to that variable's value.
    variable: str
    suffix: str = ""

    def all(self, paths: Paths) -> list[str]:
        """The folder in use, then the default one if that differs: it may hold earlier conversations."""
        folders = [f"{paths.home}/{self.default}"]
        if moved := paths.from_variable(self.variable):
            folders.insert(0, f"{moved}{self.suffix}")
        return list(dict.fromkeys(folders))

    def in_use(self, paths: Paths) -> Path:
        return Path(self.all(paths)[0])


class Folders(NamedTuple):
    """Where a reader is to look."""

    paths: Paths
    # The agent's own, the one in use first.
    homes: Sequence[str]
    # More folders with sessions in pi's format, which settings or variables name.
    extra: Sequence[str | Path]


class Commands(NamedTuple):
    """Where the templates of an agent's custom commands lie."""

    # Its folder in the working directory, and the user's.
    in_project: str
    home: Home
    # Below both.
    names: Sequence[str]

    def folders(self, paths: Paths, cwd: str | None) -> list[str]:
        owners = [f"{cwd}/{self.in_project}"] if cwd else []
        owners.append(self.home.all(paths)[0])
        return [f"{owner}/{name}" for owner in owners for name in self.names]


class Expiry(NamedTuple):
    """How an agent deletes its old transcripts."""

    default_days: int
    # Given the agent's folder: whether it is in use and set to delete them.
    is_on: Callable[[Path], bool]


class OwnMemory(NamedTuple):
    """Markdown files that an agent writes for itself."""

    # Given a project's root.
    folder: Callable[[str], str | None]
    # The one that it loads; it reads the others when it wants them. Empty while its memory is off.
    loaded: str = "MEMORY.md"
    most_lines: int | None = None
    # More of them, from the agent's home.
    others: Sequence[str] = ()


# Groups of paths. Only the first group of which any file exists is loaded.
Choices = Sequence[Sequence[str]]


class Loading(NamedTuple):
    """Which instruction files an agent loads. A path may hold `*` and `**`."""

    # The folder of the user's own files. A project's settings must have no say in which those are.
    home: str
    of_user: Choices = ()
    # In each folder from the project's top down to the working directory.
    in_folder: Choices = ()
    # From the project's top, and from `home`. Front matter may tie one to some paths, and then it comes with those.
    rules: Sequence[str] = ()
    user_rules: Sequence[str] = ()
    # It also looks in the folders above the project; and in any other subfolder, once it reads a file there.
    looks_above: bool = False
    looks_below: bool = False
    # How deep it follows `@path`, and the names of the files in which it does not.
    import_depth: int = 0
    without_imports: Sequence[str] = ()
    # For the project's files together, so that the deepest is cut first.
    most_bytes: int | None = None
    memory: OwnMemory | None = None


class Agent(NamedTuple):
    # The name of its command. Message ids are derived from it, so it never changes.
    name: str
    title: str
    home: Home
    reader: Callable[[Folders], Reader]
    # Those beside the home's that move its transcripts.
    other_variables: Sequence[str] = ()
    # None if it keeps its transcripts for good.
    expiry: Expiry | None = None
    # Given a prompt and a file that it names: the arguments that start a conversation in which the model gets both.
    # None if the prompt is the one argument, and the model may read the file itself.
    start_command: Callable[[str, str], list[str]] | None = None
    # Given the user's paths, its folder and a checkout, whose settings may change the answer.
    loading: Callable[[Paths, str, str], Loading] | None = None
    # None if its transcripts and its hooks tell which command was typed.
    commands: Commands | None = None
