"""What the generated code calls where writing it out in place would gain nothing."""
