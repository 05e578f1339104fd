"""The host for Python kernels. It is built into the program, which runs it in the user's Python."""
