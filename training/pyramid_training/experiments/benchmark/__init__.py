"""One method, trained and scored at each table of the protocol."""
