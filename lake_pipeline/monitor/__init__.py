"""What an operator needs to be told, worked out without Dagster."""
