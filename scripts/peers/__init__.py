"""mtrain beside Eole, JoeyNMT and Sockeye. `make bench` runs it."""
