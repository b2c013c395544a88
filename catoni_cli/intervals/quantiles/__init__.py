"""The methods for a quantile, of independent values or of clustered rows."""
