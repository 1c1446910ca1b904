from config.settings.core import *  # noqa: F403
from config.settings.pages import *  # noqa: F403
from config.settings.signin import *  # noqa: F403
from config.settings.stores import *  # noqa: F403
