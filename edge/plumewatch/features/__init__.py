"""Descriptors, a tracker and the learners' decision rules, shared by training and the node."""
