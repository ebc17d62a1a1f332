"""DeLight-Net (Georgoulis et al. 2016), as published: the yardstick for the default method."""
