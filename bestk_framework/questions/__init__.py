"""What is asked of the arms, by what measure, and from what layout of samples."""
