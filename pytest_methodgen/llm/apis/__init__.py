"""One module for each API: how a request is written, and how a reply or a piece of a stream is read."""
