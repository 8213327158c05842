"""Working out from the events what every row should be, and comparing that with what is stored.

`tables` says what is compared. The other modules replay the events of one subject each into a `Ledger`. They
describe the record's format, old and new, so they use none of the rules that wrote it.
"""
