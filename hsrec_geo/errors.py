"""The one exception that bad input raises."""


class InputError(ValueError):
    """A file, table or option cannot be used. The message says where, why and what to do."""
