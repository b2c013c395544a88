"""What several formats share: reading PyArrow's arrays, and working on other cores."""
