"""The review console: server-rendered pages over the lifecycle, kept current through a socket."""
