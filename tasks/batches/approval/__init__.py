"""Approval in advance: which of a batch's questions are answered without a person.

`terms` says what may be approved, and by whom. `deciding` holds each question against the terms, and keeps the
`ledger` of what is spent. `sums` reads money, and `offer` approves the rest of a batch from one row's question.
"""
