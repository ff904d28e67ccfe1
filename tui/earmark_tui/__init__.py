"""The full-screen picker."""
