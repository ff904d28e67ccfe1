"""One module per family of commands; `earmark_cli.table` says what a module must offer."""
