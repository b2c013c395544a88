"""Questions about parameters, which a named inequality answers with no sample."""
