"""Times every feature through every interface, beside its baseline in the same run."""
