"""The whole product through its interfaces, with Dagster, hashing and durable writes included."""
