"""`earmark bridge`: the process behind the pi extension."""

from earmark_agent.pi.bridge import Bridge
from earmark_agent.pi.channel import Channel


def raw_bridge(arguments: list[str]) -> int:
    Bridge(Channel.take_standard_streams()).serve()
    return 0
