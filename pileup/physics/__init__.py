"""Classical pileup mitigation, jets and missing momentum."""
