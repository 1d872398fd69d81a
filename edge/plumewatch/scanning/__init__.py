"""`plumewatch scan`: the node's detector over files."""
