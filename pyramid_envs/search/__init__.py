"""The compiled tree searches. The bots that use them are in `bots`."""
