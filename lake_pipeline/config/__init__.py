"""lake.yaml: `file` finds and parses it, `model` says what it may hold, `patterns` matches file names."""
