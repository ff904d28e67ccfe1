"""One module per family of commands; `earmark_cli.main` says what a module must offer."""
