"""Commands that run on a node. Each imports its work late, so that `--help` is quick."""
