"""The model SDKs. They take seconds to import, so only `dialogue` is imported from outside, and off the event loop."""
