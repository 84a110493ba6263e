"""The parts of bench/peers: what is run, who runs it, and how it is timed."""
