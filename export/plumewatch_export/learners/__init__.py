"""Small estimators in scikit-learn's style. None needs PyTorch, so a site can be refitted without it."""
