"""Takes signed models over the air, and never leaves the node without a working one.

offer → signature → sequence → pieces → examination → swap → probation

`updater.Updater` is the way in. The rules are in `ledger` and `probation`, which do no I/O.
"""
