"""JSON, JSON Lines and XML, record by record. Each reader yields batches of records as compact JSON."""
