LINE_CHARS = 400


def clip(text: str, limit: int = LINE_CHARS) -> str:
    return text if len(text) <= limit else text[: max(0, limit - 1)] + "…"
