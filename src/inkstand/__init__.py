"""Inkstand: a local model computes, edits and drafts, and a person decides."""

__version__ = "0.1.0"
