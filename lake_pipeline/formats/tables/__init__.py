"""Tables, from a file's cells to the lake.

`delimited` and `workbook` give a file as a `Grid` of text. `layout` finds the table in it, `body` cuts its records
into Arrow batches, `declared` reads the columns that have a type, and `writers` writes the result.
"""
