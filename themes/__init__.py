"""Palettes and the styles that views draw with."""
