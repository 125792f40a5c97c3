"""Columns with a declared type. Each type's reader turns a column into that type's standard spelling."""
