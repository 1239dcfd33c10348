"""This library beside others, on equal terms."""
