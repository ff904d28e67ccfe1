"""Every feature, in the order in which they hear of an event."""

from earmark_agent.pi.feature import Feature
from earmark_agent.pi.features.context.feature import ContextFeature
from earmark_agent.pi.features.notes.feature import ProjectNotes
from earmark_agent.pi.features.recall import Recall
from earmark_agent.pi.features.workspace.feature import WorkspaceCommands

FEATURES: tuple[type[Feature], ...] = (Recall, WorkspaceCommands, ContextFeature, ProjectNotes)
