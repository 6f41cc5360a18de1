"""The tool definition and the one pipeline that every call takes."""
