"""Model engines and the client that talks to them."""
