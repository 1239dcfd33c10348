"""Exit statuses. The last two are what a shell reports for SIGINT and SIGPIPE."""

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141
