"""Cards for nodes, and the broker's files that go with them. docs/flashing.md is the manual."""
