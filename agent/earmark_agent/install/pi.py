from functools import partial

from earmark_agent.connect.installer import plan
from earmark_agent.connect.pi import WAIT_SECONDS as WAIT_SECONDS
from earmark_agent.connect.program import earmark_command as earmark_command

install = partial(plan, agent="pi", adding=True)
