"""The REPL tab."""
