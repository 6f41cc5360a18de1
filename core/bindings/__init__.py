"""Python helpers that every session can use, and the drafts that await the person."""
