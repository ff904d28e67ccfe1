from earmark_agent.connect.plan import apply as apply
