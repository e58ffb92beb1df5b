"""From files and frames to plain values. Nothing heavy is imported until it is used.

1. `names` finds the files, and `files` picks a reader for each format. `frames` takes the others.
2. A reader opens a `Table`, in which the crate finds each column's role (`columns`).
3. `points` or `lines` takes `Rows` from the table, and `files` joins those of all files.
4. `finish` leaves out what is no position, checks the ids and the order, and gives `Found`.
"""
