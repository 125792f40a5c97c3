"""JOLT on JSON Lines: lake-pipeline beside jolt-py and Java."""
