"""The Capabilities tab."""
