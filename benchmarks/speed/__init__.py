"""The time and memory that this library takes."""
