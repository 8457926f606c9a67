"""An actor and a critic on the CPU, without the work on zeros and on illegal actions."""
