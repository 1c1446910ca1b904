"""OAuth 2.1, for connectors that cannot send a key."""
