"""Reading, searching and editing files by anchors that cannot land on the wrong line."""
