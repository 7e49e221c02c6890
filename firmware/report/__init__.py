"""One offline page of results, fit to be forwarded."""
