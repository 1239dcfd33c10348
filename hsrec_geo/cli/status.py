"""Exit statuses. The last three are what a shell reports for SIGINT, SIGPIPE and SIGTERM."""

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141
TERMINATED = 143
