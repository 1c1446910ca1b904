from tests.support.pages import visit  # noqa: F401
