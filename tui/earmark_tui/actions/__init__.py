"""What the keys do: each action changes the state or asks the library for something."""
