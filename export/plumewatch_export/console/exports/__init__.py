"""The history as files. Each export yields its bytes piece by piece, so the console keeps listening."""
