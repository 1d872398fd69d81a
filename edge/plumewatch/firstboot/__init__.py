"""How a node takes its settings from a card, at boot or over SSH. Run as `python -m plumewatch.firstboot`."""
