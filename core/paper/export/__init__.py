"""Changes as tracked changes, for co-authors and journals."""
