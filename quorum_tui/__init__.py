"""The faces of quorum: command line, cockpit and web pages."""
