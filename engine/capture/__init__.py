"""From a file to a probe: linear pixels, the ball, its polar samples."""
