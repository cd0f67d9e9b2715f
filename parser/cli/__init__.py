"""The `arcbeam` command, one module a subcommand. Flags are read here and nowhere else."""
