"""What is made off the node: datasets, learners, training, evaluation, releases and the console."""
