"""The Manuscript tab."""
