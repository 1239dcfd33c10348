"""The cheap baselines. They learn no weights, and read the counts as of each request."""
