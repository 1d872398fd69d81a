"""The whole chain in one process: a camera, a node, a broker and a subscriber."""
