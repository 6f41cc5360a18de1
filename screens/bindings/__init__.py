"""The Bindings tab."""
