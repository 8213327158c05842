"""Keeping the server's copy of a plan's diff current.

A *look* finds the files that changed since the last one, and gives each change to the plans whose work it is. A
plan's *ledger* holds, for each file of its diff, the file as it would be without the plan and as it is.

`tracking` is the way in. It and `calls` start no git, so that an event which needs no look does not pay for one.
"""
