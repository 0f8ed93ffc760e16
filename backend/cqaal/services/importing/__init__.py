"""Importing notes and their answers, looking ahead at that, and undoing it."""

from cqaal.services.importing.adding import ImportChoices, import_notes

__all__ = ["ImportChoices", "import_notes"]
