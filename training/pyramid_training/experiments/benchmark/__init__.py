"""One method, trained and scored at each task of the protocol."""
