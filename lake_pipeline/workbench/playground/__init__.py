"""A local page for trying specs.

`server` serves `static` and the `menu` of the project's specs. Each edit comes back as a `trial`, which runs in a
`worker` process. Documents travel as text both ways, because a browser would round their numbers.
"""
