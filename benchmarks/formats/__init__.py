"""Each format to its lake file, and each view export, beside the usual tool."""
