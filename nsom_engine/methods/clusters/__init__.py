"""The methods that fill a row from the clusters that it belongs to."""
