def quoted(text: str) -> str:
    """Text from a file, short and without control characters, for a message."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")
