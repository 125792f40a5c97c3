"""Analysis: what the references in a spec point to, what a shift reads, and where its writes can meet."""
