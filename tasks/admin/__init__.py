"""The operators' pages. Importing a module registers its pages."""

from tasks.admin import devices, history, keys, notifications, people, site

__all__ = ["devices", "history", "keys", "notifications", "people", "site"]
