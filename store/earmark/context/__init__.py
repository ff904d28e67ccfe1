"""What the model is told unasked, and the handoffs that one session leaves for the next."""
