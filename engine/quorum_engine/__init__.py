"""The evaluation engine behind every face of quorum."""
