"""Training samples: short episodes of real and rendered footage, seen through the node's own `Scene`."""
