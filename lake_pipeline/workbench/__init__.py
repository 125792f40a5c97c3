"""Tools for writing JOLT specs.

`project` finds the specs and their lookups, `examples` and `diff` test them, `report` words an explanation, and
`playground` shows all of it on a local web page.
"""
