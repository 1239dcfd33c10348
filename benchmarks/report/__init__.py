"""The tables and plots of the manual, from the recorded results."""
