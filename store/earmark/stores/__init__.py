"""The places where memory is kept, one package or module each."""
