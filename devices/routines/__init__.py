"""Routines as programs: the library that they call, locators over a page, and drafting one from recorded jobs."""
