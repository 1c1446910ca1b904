"""The JSON routines of earlier versions, which a migration and imported files turn into programs."""

from devices.routines.released.conversion import as_program
from devices.routines.released.definition import read_definition

__all__ = ["as_program", "read_definition"]
