"""The Python kernel: cells, recovery and the sandbox."""
