"""Reading tables. Nothing heavy is imported until it is used.

`files` picks a reader for each format. That, like `frames`, opens a `Table`, in which `columns`
finds the roles, and from which `points` or `lines` takes `Rows`. `rows.group` makes paths of them.
"""
