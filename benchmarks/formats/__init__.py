"""Each format to its lake file, beside the usual tool."""
