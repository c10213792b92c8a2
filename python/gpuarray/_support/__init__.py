"""What the other modules share: arguments, errors and transfers."""
