"""From labelled footage to a model bundle."""
