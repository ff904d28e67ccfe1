"""What pi's model is told unasked, and the handoff that a pi session leaves."""
