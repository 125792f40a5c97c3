"""Where the table is among a file's rows, and what its columns are called."""
