"""Parsing: from a spec to checked steps and rules. Every mistake that the text shows is raised here."""
