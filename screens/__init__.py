"""The main screen, its tabs and its dialogs."""
