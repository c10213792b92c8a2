"""The parts of the array class that need not be native."""
