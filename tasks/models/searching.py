"""`icontains` that ignores case in every alphabet. SQLite, and PostgreSQL with no locale, do so only for A to Z."""

import re
from typing import Any

from django.db.models import CharField, TextField, Value, lookups
from django.db.models.functions import Replace

_TURKISH_IS = "İı"  # each is the other case of an ASCII letter


@CharField.register_lookup
@TextField.register_lookup
class ContainsInAnyCase(lookups.IContains):
    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if not isinstance(self.rhs, str):
            return super().as_sql(compiler, connection)
        text, word = self.lhs, self.rhs
        if set(word) & {"i", "I", *_TURKISH_IS}:
            for letter in _TURKISH_IS:
                text = Replace(text, Value(letter), Value("i"), output_field=TextField())
                word = word.replace(letter, "i")
        if word.isascii():
            return lookups.IContains(text, word).as_sql(compiler, connection)
        cases = (sorted({letter, letter.lower(), letter.upper(), letter.upper().lower()}) for letter in word)
        pattern = "".join(f"(?:{'|'.join(map(re.escape, forms))})" for forms in cases)
        return lookups.Regex(text, pattern).as_sql(compiler, connection)
