from earmark_agent.connect.installer import connections as connections
