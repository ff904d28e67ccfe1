"""One scenario, run in each real agent by `scripts/test-agents`. pytest collects nothing here."""
