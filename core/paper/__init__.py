"""Manuscripts: blocks, revisions and proposals."""
