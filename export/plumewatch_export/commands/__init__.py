"""Commands that run off the node. Each imports its work late, so that `--help` is quick."""
