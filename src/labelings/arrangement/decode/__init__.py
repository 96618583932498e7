"""From an NBC set to its chamber."""
