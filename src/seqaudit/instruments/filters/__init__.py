"""What the filters of a convolutional classifier detect (Jacovi, Sar Shalom and Goldberg 2018)."""
