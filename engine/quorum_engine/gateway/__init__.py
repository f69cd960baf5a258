"""The loopback model endpoint: key custody, metering, caps, and the scripted model."""
