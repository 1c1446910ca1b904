"""Plain code between plan and act, which decides whether a person must be asked."""

from devices.agent.guard.rules import Guard, Verdict
from devices.agent.guard.vocabulary import BadVocabulary, Vocabulary

__all__ = ["BadVocabulary", "Guard", "Verdict", "Vocabulary"]
