from earmark.history.agents import all_readers as all_readers
