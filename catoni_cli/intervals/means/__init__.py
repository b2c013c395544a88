"""The methods for one sample's mean."""
